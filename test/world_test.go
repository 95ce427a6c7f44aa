// Package test drives the built belay and belay-hook programs, as a person and
// a host would.
package test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(hostVariable) != "" {
		playHost()
		return
	}
	testenv.Main(m)
}

// A world is a throw-away home with a project in it, and a daemon of its own.
type world struct {
	testing.TB
	home, project, state string
	env                  []string
}

func newWorld(t testing.TB) *world {
	t.Helper()
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	w := &world{TB: t}
	w.home, w.project = testenv.Project(t)
	w.state = filepath.Join(w.home, ".local/state/belay")
	w.env = []string{"HOME=" + w.home, "PATH=" + testenv.Bin() + ":" + os.Getenv("PATH")}
	t.Cleanup(func() { w.try("shutdown") })
	return w
}

// configure writes the config file, and ends a daemon that has not read it.
func (w *world) configure(text string) {
	w.Helper()
	testenv.Write(w, w.home, map[string]string{".config/belay/config.toml": text})
	w.belay("shutdown")
}

// A run is what came of a process.
type run struct {
	Stdout, Stderr string
	Status         int
	Took           time.Duration
}

// A launch is a process to start.
type launch struct {
	Args, Env  []string
	Dir, Stdin string
}

func (l launch) command() *exec.Cmd {
	cmd := exec.Command(l.Args[0], l.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = l.Dir, l.Env, strings.NewReader(l.Stdin)
	return cmd
}

func (l launch) run() run {
	var stdout, stderr bytes.Buffer
	cmd := l.command()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return run{Stderr: err.Error(), Status: -1}
	}
	return run{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), time.Since(start)}
}

func (w *world) launch(program string, args ...string) launch {
	if !filepath.IsAbs(program) {
		program = filepath.Join(testenv.Bin(), program)
	}
	return launch{Args: append([]string{program}, args...), Env: w.env, Dir: w.project}
}

// try runs belay as the owner.
func (w *world) try(args ...string) run { return w.launch("belay", args...).run() }

// belay runs belay as the owner, and returns what it printed. It must succeed.
func (w *world) belay(args ...string) string {
	w.Helper()
	r := w.try(args...)
	if r.Status != 0 {
		w.Fatalf("belay %s: status %d\n%s%s", strings.Join(args, " "), r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// fails runs belay as the owner. It must exit with the status, and say the words.
func (w *world) fails(status int, words string, args ...string) {
	w.Helper()
	if r := w.try(args...); r.Status != status || !strings.Contains(r.Stdout+r.Stderr, words) {
		w.Fatalf("belay %s: want status %d and %q, got %d\n%s%s", strings.Join(args, " "), status, words, r.Status, r.Stdout, r.Stderr)
	}
}

// query runs belay with --json, and decodes what it prints.
func query[T any](w *world, args ...string) (value T) {
	w.Helper()
	if out := w.belay(append(args, "--json")...); json.Unmarshal([]byte(out), &value) != nil {
		w.Fatalf("belay %s printed no %T:\n%s", strings.Join(args, " "), value, out)
	}
	return value
}

// contains fails the test unless text holds each of the parts.
func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// await waits for a condition.
func (w *world) await(what string, done func() bool) {
	w.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// object is a JSON object.
type object = map[string]any

func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

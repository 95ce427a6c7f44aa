//go:build linux

package hosts

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/test/hosts/model"
)

// patience bounds each program and each wait. Only a failing test uses it up.
const patience = 3 * time.Minute

// A machine is one person's computer: a throw-away home that holds
// [testenv.Project], with Belay and one host on its PATH, and a scripted model.
type machine struct {
	t             *testing.T
	home, project string
	// env is the whole environment of every program.
	env   []string
	model *model.Server
}

// newMachine returns a machine with the host that .ci/hosts installed under
// that name. The test runs in parallel with the others.
func newMachine(t *testing.T, host string) *machine {
	t.Helper()
	hosts := os.Getenv(hostsVariable)
	if _, err := os.Stat(filepath.Join(hosts, host, "installed")); hosts == "" || err != nil {
		testenv.Missing(t, "needs "+host+": set "+hostsVariable+" to a directory and run .ci/hosts")
	}
	t.Parallel()
	m := &machine{t: t, model: model.Start(t)}
	m.home, m.project = testenv.Project(t)
	m.env = []string{
		"HOME=" + m.home, "SHELL=/bin/bash", "LANG=C.UTF-8",
		// The home is itself under /tmp, and must not count as scratch.
		"TMPDIR=" + testenv.Dir(t),
		"PATH=" + os.Getenv(binVariable) + ":" + hosts + "/" + host + "/bin:" + hosts + "/node/bin:" + os.Getenv("PATH"),
	}
	t.Cleanup(func() { _ = m.command(context.Background(), "belay", "shutdown").Run() })
	return m
}

// command returns a command that runs in the project, found on the machine's PATH.
func (m *machine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "env", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = m.project, m.env, time.Second
	return cmd
}

// start starts a program. The function that it returns waits for the program
// to succeed, and returns its standard output.
func (m *machine) start(args ...string) (wait func() string) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	m.t.Cleanup(cancel)
	var stdout, stderr bytes.Buffer
	cmd := m.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	return func() string {
		m.t.Helper()
		err := cmd.Wait()
		m.t.Logf("%q\n%s%s", args, &stdout, &stderr)
		if err != nil {
			m.t.Fatalf("%s: %v", args[0], err)
		}
		return stdout.String()
	}
}

// run runs a program that must succeed, and returns its standard output.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	return m.start(args...)()
}

// await waits until done reports true.
func (m *machine) await(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatal("gave up waiting for " + what)
		}
	}
}

// exists reports whether there is a file at a path relative to the project.
func (m *machine) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(m.project, path))
	return err == nil
}

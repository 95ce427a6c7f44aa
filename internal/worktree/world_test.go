package worktree

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/testenv"
)

// A world is a throw-away project with a Keeper of its own.
type world struct {
	failer
	*Keeper
	home, root string
}

// A failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

var ctx = context.Background()

// newWorld returns a world around testenv's project.
func newWorld(t testing.TB) *world {
	home, root := testenv.Project(t)
	return worldAt(t, home, root)
}

func worldAt(t failer, home, root string) *world {
	w := &world{failer: t, home: home, root: root}
	w.restart()
	t.Cleanup(func() { w.Close() })
	return w
}

// restart gives the world a Keeper that remembers nothing.
func (w *world) restart(own ...string) {
	if w.Keeper != nil {
		w.Close()
	}
	var err error
	w.Keeper, err = Open(filepath.Join(w.home, "vault"), own...)
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

func (w *world) abs(path string) string { return filepath.Join(w.root, path) }

func (w *world) try(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.root
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + w.home,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// sh runs a script in the project.
func (w *world) sh(script string) string {
	w.Helper()
	out, err := w.try(script)
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// stored returns s as it comes back from a database.
func (w *world) stored(s *Snapshot) *Snapshot {
	w.Helper()
	w.Release(s)
	text, err := json.Marshal(cmp.Or(s, &Snapshot{Sealed: true, Inline: []byte("{}")}))
	w.must(err)
	if len(text) > maxInline+100 {
		w.Fatalf("the snapshot takes %d bytes", len(text))
	}
	s = new(Snapshot)
	w.must(json.Unmarshal(text, s))
	return s
}

// naming returns a call that cannot pass without copies of the paths.
func (w *world) naming(paths ...string) Call {
	call := Call{Home: w.home}
	for _, path := range paths {
		call.Paths = append(call.Paths, action.Kept{Path: w.abs(path), Needed: true})
	}
	return call
}

func (w *world) git() Call {
	return Call{Keep: action.Keep{Repos: []string{w.root}}, Home: w.home, Intent: Intent{Git: true}}
}

func (w *world) program() Call {
	return Call{Trees: []string{w.root}, Home: w.home, Intent: Intent{Program: true}}
}

// protect returns the open snapshot of a call that must be covered.
func (w *world) protect(call Call) *Snapshot {
	w.Helper()
	cover := w.Protect(ctx, call)
	w.must(cover.Uncovered)
	return w.stored(cover.Snapshot)
}

func (w *world) observe(open *Snapshot) Outcome {
	w.Helper()
	outcome, err := w.Observe(ctx, Run{Before: []*Snapshot{open}})
	w.must(err)
	outcome.Snapshot = w.stored(outcome.Snapshot)
	return outcome
}

func (w *world) seal(open *Snapshot) *Snapshot { return w.observe(open).Snapshot }

// call runs a script as a call, and returns its sealed snapshot.
func (w *world) call(call Call, script string) *Snapshot {
	w.Helper()
	open := w.protect(call)
	w.sh(script)
	return w.seal(open)
}

func (w *world) plan(snapshots ...*Snapshot) *Plan {
	w.Helper()
	p, err := w.Plan(ctx, snapshots...)
	w.must(err)
	return p
}

// restore carries out p and returns the snapshot that undoes that.
func (w *world) restore(p *Plan) (reverse *Snapshot) {
	w.Helper()
	w.must(w.Undo(ctx, p, true, func(s *Snapshot) error { reverse = w.stored(s); return nil }))
	return reverse
}

// undo undoes calls that nothing has changed since.
func (w *world) undo(snapshots ...*Snapshot) *Snapshot {
	w.Helper()
	p := w.plan(snapshots...)
	if p.Overwrites(true) || len(p.Left) > 0 {
		w.Fatalf("the plan is not clean:\n%s", w.show(p))
	}
	return w.restore(p)
}

func (w *world) show(p *Plan) string {
	var lines []string
	for _, s := range p.Steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(s.Verb, " ", s.Kind, " ", s.Name, map[bool]string{true: " (later)"}[s.Later], map[bool]string{true: " (guess)"}[s.Guess])))
	}
	return strings.ReplaceAll(strings.Join(append(lines, p.Left...), "\n"), w.root+"/", "")
}

func (w *world) wantPlan(p *Plan, lines ...string) {
	w.Helper()
	if got, want := w.show(p), strings.Join(lines, "\n"); got != want {
		w.Fatalf("the plan is\n%s\nwant\n%s", got, want)
	}
}

// A picture is every byte of the project, read without the code under test.
type picture map[string]string

func (w *world) picture() picture {
	w.Helper()
	p := picture{}
	w.must(filepath.Walk(w.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if filepath.Base(path) == ".git" {
			p["git"] = w.sh(`git for-each-ref; cat .git/HEAD .git/config; git ls-files -t --stage; git stash list --format='%H %gs'
				ls .git | grep -e MERGE_HEAD -e rebase- || :; git rev-list --objects --quiet --all --indexed-objects`)
			return filepath.SkipDir
		}
		text, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			w.must(err)
			text = string(data)
		}
		p[path] = info.Mode().String() + " " + text
		return nil
	}))
	return p
}

func (w *world) wantPicture(want picture) {
	w.Helper()
	got := w.picture()
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if got[path] != want[path] {
			w.Fatalf("%q is\n%.2000q, want\n%.2000q", path, got[path], want[path])
		}
	}
}

// copies returns how many files the vault holds, and their size.
func (w *world) copies() (count int, size int64) {
	files, err := os.ReadDir(w.home + "/vault")
	w.must(err)
	for _, f := range files {
		if info, err := f.Info(); err == nil && !f.IsDir() {
			count, size = count+1, size+info.Size()
		}
	}
	return count, size
}

// prune makes git forget all that no ref reaches.
const prune = "rm -rf .git/logs/HEAD .git/logs/refs/heads; git repack -adq; git prune"

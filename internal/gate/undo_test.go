package gate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/worktree"
)

// An undoRig is a gate with a throw-away project.
type undoRig struct {
	testing.TB
	*Gate
	project string
}

func newUndoRig(t testing.TB, now func() time.Time) undoRig {
	home, project := testenv.Project(t)
	g, err := Open(Options{State: filepath.Join(home, "state"), Home: home, Now: now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return undoRig{t, g, project}
}

func (r undoRig) check(err error) {
	r.Helper()
	if err != nil {
		r.Error(err)
	}
}

// pass proposes a command that must pass.
func (r undoRig) pass(session, command string) *action.Result {
	r.Helper()
	call := action.Call{Caller: action.Caller{Host: "test", Session: session, Dir: r.project}, Name: "Bash", Kind: action.Shell, Command: command}
	if verdict := r.Judge(r.Context(), &call); verdict.Answer != action.Pass {
		r.Error(verdict.Explain())
	}
	return &action.Result{Call: call}
}

// remove has a session remove a file.
func (r undoRig) remove(session, file string) {
	r.Helper()
	result := r.pass(session, "rm "+file)
	r.check(os.Remove(filepath.Join(r.project, file)))
	_, err := r.Report(r.Context(), result)
	r.check(err)
}

func TestSnapshotsSurviveErasuresAndSweepsBesideThem(t *testing.T) {
	r := newUndoRig(t, nil)
	const sessions, files = 3, 5
	var group sync.WaitGroup
	for s := range sessions {
		group.Go(func() {
			for f := range files {
				name := fmt.Sprintf("file-%d-%d", s, f)
				testenv.Write(t, r.project, map[string]string{name: name})
				r.remove(fmt.Sprint(s), name)
			}
		})
	}
	group.Go(func() {
		for range sessions * files {
			r.prepare(&action.Caller{Dir: r.project}, &store.Session{})
			_, err := r.tidy()
			r.check(err)
			_, err = r.eraseCopies(t.Context(), "")
			r.check(err)
		}
	})
	group.Wait()
	for range sessions * files {
		u, err := r.Undo(t.Context(), UndoRequest{Dir: r.project})
		if err == nil {
			_, err = r.Undo(t.Context(), UndoRequest{Dir: r.project, Plan: u.Plan.ID})
		}
		r.check(err)
	}
	if back, _ := filepath.Glob(filepath.Join(r.project, "file-*")); len(back) != sessions*files {
		t.Errorf("only these came back: %q", back)
	}
}

func TestOnlyThePlanThatWasShownIsCarriedOut(t *testing.T) {
	r := newUndoRig(t, nil)
	r.remove("s", "todo.md")
	for _, shown := range []bool{false, true} {
		u, err := r.Undo(t.Context(), UndoRequest{Dir: r.project})
		if err != nil {
			t.Fatal(err)
		}
		if !shown {
			testenv.Write(t, r.project, map[string]string{"todo.md": "mine"})
		}
		// Agreeing to overwrite does not cover an edit that the plan did not show.
		if _, err := r.Undo(t.Context(), UndoRequest{Dir: r.project, Plan: u.Plan.ID, Overwrite: !shown}); !errors.Is(err, ErrRefused) {
			t.Errorf("with the later edit shown %t: %v", shown, err)
		}
	}
}

func TestOnlyTheFirstOpaqueCallOfATurnNeedsGit(t *testing.T) {
	r := newUndoRig(t, nil)
	r.pass("s", "go test ./...")
	t.Setenv("PATH", "")
	r.pass("s", "make")
	saved, err := store.Read(r.store, allSaved)
	if err != nil || len(saved) != 2 || !strings.Contains(string(saved[0].Snapshots[0].Inline), "checkpoints") {
		t.Errorf("without git, %d calls have a checkpoint: %v", len(saved), err)
	}
}

func BenchmarkSaving(b *testing.B) {
	for name, command := range map[string]string{"nothing": "ls d", "a program": "go test ./d", "a new file": "echo > new"} {
		b.Run(name, func(b *testing.B) {
			r, n := newUndoRig(b, nil), 0
			r.pass("s", command)
			for b.Loop() {
				n++
				r.pass("s", fmt.Sprint(command, n))
			}
		})
	}
}

func TestSnapshotsExpire(t *testing.T) {
	now := time.Now()
	r := newUndoRig(t, func() time.Time { return now })
	for _, file := range []string{"todo.md", "README.md"} {
		now = now.Add(worktree.MaxAge / 2)
		r.remove("s", file)
	}
	for _, want := range []int{2, 1, 0} {
		objects, _ := filepath.Glob(filepath.Join(r.options.State, "snapshots/*"))
		for _, object := range objects {
			r.check(os.Chtimes(object, time.Time{}, time.Now().Add(-time.Hour)))
		}
		again, err := r.tidy()
		r.check(err)
		saved, err := store.Read(r.store, allSaved)
		r.check(err)
		objects, _ = filepath.Glob(filepath.Join(r.options.State, "snapshots/*"))
		if len(saved) != want || len(objects) != want || (again > 0) != (want > 0) {
			t.Fatalf("%d snapshots and %d objects are left, due again in %v; want %d", len(saved), len(objects), again, want)
		}
		now = now.Add(again)
	}
}

func TestRetentionRunsAtItsEarliestTimeAndThenRests(t *testing.T) {
	ran := make(chan bool)
	k, err := openKeeper(testenv.Dir(t), nil, func() (time.Duration, error) { ran <- true; return 0, nil })
	if err != nil {
		t.Fatal(err)
	}
	k.tidyIn(time.Millisecond)
	k.tidyIn(time.Hour)
	<-ran
	k.close()
	if due := k.due; !due.IsZero() && time.Until(due) < time.Minute {
		t.Errorf("it is due again at %v", due)
	}
}

func TestACopyThatGoesEarlyIsAnnounced(t *testing.T) {
	r := newUndoRig(t, nil)
	r.options.MaxCopies = 1000
	testenv.Write(t, r.project, map[string]string{"large": strings.Repeat("x", 2000)})
	r.remove("s", "todo.md")
	r.remove("s", "large")
	_, err := r.tidy()
	r.check(err)
	advice, err := r.Report(t.Context(), r.pass("s", "ls"))
	if r.check(err); !strings.Contains(advice.Person, "removed early") || !strings.Contains(advice.Person, "/large") {
		t.Errorf("the person is told %q", advice.Person)
	}
	calls, err := r.Undoables(t.Context(), r.project, 10)
	if r.check(err); len(calls) != 2 || !calls[0].Evicted || calls[1].Evicted {
		t.Errorf("the calls are %+v", calls)
	}
}

func TestGitFilesChangedByHandComeBack(t *testing.T) {
	for _, command := range []string{
		"rm .git/hooks/pre-commit", "echo > .git/hooks/pre-commit", "rm .git/refs/heads/*", "rm -r .git/refs/heads", "rm -r .git/objects",
		"find .git -name '*a*' -delete", "find . -name '*a*' -delete", "rm .git/index", "rm .git/index; git reset -q", "echo > .git/config",
	} {
		t.Run(command, func(t *testing.T) {
			r := newUndoRig(t, nil)
			sh := func(script string) string {
				cmd := exec.Command("sh", "-c", script)
				cmd.Dir, cmd.Env = r.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(r.project)}
				out, _ := cmd.CombinedOutput()
				return string(out)
			}
			const look = "cat .git/hooks/pre-commit .git/config; git log --all --format=%H%d; git ls-files --stage; git rev-list --objects --all"
			before := sh("mkdir -p .git/hooks; echo lint > .git/hooks/pre-commit; git add todo.md;" + look)
			call := action.Call{Caller: action.Caller{Host: "test", Session: "s", Dir: r.project}, Name: "Bash", Kind: action.Shell, Command: command}
			request := UndoRequest{Dir: r.project, ID: r.Judge(t.Context(), &call).ID, Guesses: true}
			sh(command)
			_, err := r.Report(t.Context(), &action.Result{Call: call, Status: action.Succeeded})
			r.check(err)
			u, err := r.Undo(t.Context(), request)
			if err != nil {
				t.Fatal(err)
			}
			request.Plan = u.Plan.ID
			u, err = r.Undo(t.Context(), request)
			if after := sh(look); err != nil || len(u.Missing) > 0 || after != before {
				t.Errorf("missing %q (%v); git has\n%s\nand had\n%s", u.Missing, err, after, before)
			}
		})
	}
}

package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// age makes every copy look as if it had not been used for a while.
func (w *world) age() {
	for _, pattern := range []string{"/vault/*", "/vault/history/*"} {
		paths, _ := filepath.Glob(w.home + pattern)
		for _, path := range paths {
			w.must(os.Chtimes(path, time.Time{}, time.Now().Add(-2*sweepGrace)))
		}
	}
}

func (w *world) tidy(limit int64, live ...*Snapshot) []Eviction {
	w.Helper()
	evicted, err := w.Tidy(live, limit)
	w.must(err)
	return evicted
}

func TestTidyKeepsWhatIsLiveOrJustUsed(t *testing.T) {
	w := newWorld(t)
	s := w.call(w.naming("todo.md"), "rm todo.md")
	w.call(w.naming(".env"), "rm .env")
	for _, step := range []struct {
		live []*Snapshot
		want int
	}{{nil, 2}, {[]*Snapshot{s}, 1}, {nil, 0}} {
		if w.tidy(MaxBytes, step.live...); first(w.copies()) != step.want {
			t.Fatalf("%d copies are left, want %d", first(w.copies()), step.want)
		}
		w.age()
	}
	w.wantPlan(w.plan(s), "todo.md: the saved copy is gone")
}

func first(count int, _ int64) int { return count }

func TestAnOpenSnapshotOutlastsTidyingAndARestart(t *testing.T) {
	w := newWorld(t)
	w.protect(w.program())
	w.sh("echo later > todo.md")
	before, open := w.picture(), w.protect(w.program())
	w.restart()
	w.age()
	w.tidy(MaxBytes, open)
	w.sh("find . -mindepth 1 -delete")
	sealed := w.seal(open)
	w.age()
	w.tidy(MaxBytes, sealed)
	w.undo(sealed)
	w.wantPicture(before)
}

func TestAGrowingFileIsStoredByItsChanges(t *testing.T) {
	w := newWorld(t)
	w.sh("head -c 8000000 /dev/urandom > big; cp big ../first")
	var calls []*Snapshot
	for range 5 {
		calls = append(calls, w.call(w.naming("big"), "echo more >> big"))
	}
	if _, size := w.copies(); size > 12<<20 {
		t.Errorf("five versions take %d bytes", size)
	}
	for _, s := range slices.Backward(calls) {
		w.undo(s)
	}
	w.sh("cmp big ../first")
}

func TestTheLargeAndReplaceableGoFirst(t *testing.T) {
	w := newWorld(t)
	w.sh("head -c 3000000 /dev/urandom > unique; head -c 2000000 /dev/urandom > log")
	live := []*Snapshot{w.call(w.naming("todo.md"), "rm todo.md"), w.call(w.naming("unique"), "rm unique"), w.call(w.naming("log"), "echo more >> log")}
	w.age()
	for i, limit := range []int64{4 << 20, 1 << 20} {
		evicted := w.tidy(limit, live...)
		if want := []string{"log", "unique"}[i]; len(evicted) != 1 || evicted[0].Name != w.abs(want) || !slices.Equal(evicted[0].Calls, []int{2 - i}) {
			t.Fatalf("within %d bytes, %+v went; want %s", limit, evicted, want)
		}
	}
	w.undo(live[0])
	if p := w.plan(live[1]); len(p.Missing) != 1 {
		t.Errorf("the plan is\n%s", w.show(p))
	}
}

func TestEraseFindsATextInEveryKindOfCopy(t *testing.T) {
	const secret = "Juniper-Key"
	for name, test := range map[string]struct{ setup, script, want string }{
		"a file":       {"echo " + secret + " > .env", "rm .env", ".env"},
		"two chunks":   {"head -c 1048570 /dev/zero > big; echo " + secret + " >> big", "rm big", "big"},
		"a lost stash": {"echo " + secret + " > README.md; git stash -q", "git stash drop -q", "commits of"},
		"lost history": {"echo " + secret + " > a; git add a; git commit -qm a; git rm -q a", "rm -rf .git", "history"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh(test.setup)
			live := []*Snapshot{w.call(w.program(), test.script), w.call(w.naming("todo.md"), "rm todo.md")}
			erase := func() []string {
				names, err := w.Erase(ctx, strings.ToUpper(secret), func() ([]*Snapshot, error) { return live, nil })
				w.must(err)
				return names
			}
			if names := erase(); len(names) != 1 || !strings.Contains(names[0], test.want) {
				t.Errorf("erased %q", names)
			}
			if names := erase(); len(names) > 0 {
				t.Errorf("%q is still there", names)
			}
			w.sh("! grep -rq " + secret + " ../vault || exit 1")
			w.undo(live[1])
		})
	}
}

package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestAMissingPathStoresNothing(t *testing.T) {
	w := newWorld(t)
	before := w.picture()
	s := w.stored(w.Capture(ctx, w.keep("new/deep/file"), w.home))
	if n := w.objectCount(); n != 0 {
		t.Fatalf("the vault holds %d objects", n)
	}
	w.sh("mkdir -p new/deep; echo x > new/deep/file")
	s = w.seal(s)
	w.wantPlan(w.plan(s), "remove file new/", "remove file new/deep/", "remove file new/deep/file")
	w.undo(s)
	w.wantPicture(before)
	w.wantPlan(w.plan(s))
}

func TestObjectsAreSharedAndPrivate(t *testing.T) {
	w := newWorld(t)
	w.sh("cp todo.md copy.md")
	s := w.stored(w.Capture(ctx, w.keep("todo.md", "copy.md"), w.home))
	if got := w.sh("cd ../vault; ls -ld . * | cut -c1-10"); got != "drwx------\n-rw-------\n" {
		t.Errorf("the vault holds\n%s", got)
	}
	if strings.Contains(string(s.Inline), "three") {
		t.Errorf("the snapshot holds a file's contents: %s", s.Inline)
	}
}

func TestLimits(t *testing.T) {
	w := newWorld(t)
	w.sh(fmt.Sprintf("mkdir many; cd many; touch $(seq %d)", cheapLimit.files))
	keep := w.keep("many", "todo.md", "moved")
	keep.Needed = false
	s := w.call(keep, "mv many/1 moved; rm -r many todo.md")
	w.wantPlan(w.plan(s), "recreate file todo.md", "many was not saved: more than 256 files",
		"file moved: it may have been moved from many, which was not saved")
	if !s.Partial {
		t.Error("the snapshot is not marked partial")
	}

	w.must(os.Truncate(w.abs("moved"), neededLimit.bytes+1))
	if _, err := w.Capture(ctx, w.keep("moved"), w.home); err == nil || !strings.Contains(err.Error(), "moved: more than 1024 MiB") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestAFIFOIsNeverOpened(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo notes/pipe")
	s := w.call(w.keep("notes", "todo.md"), "rm -r notes todo.md; mkfifo todo.md")
	p := w.plan(s)
	w.wantPlan(p, "recreate file notes/", "recreate file notes/ideas.md", "revert file todo.md",
		"file notes/pipe: it was a FIFO, a socket or a device")
	w.restore(p)
	w.sh("test -f todo.md")
}

func TestLaterEdits(t *testing.T) {
	for _, test := range []struct {
		name, call, later string
		want              []string
	}{
		{"edited", "echo agent > todo.md", "echo mine > todo.md", []string{"revert file todo.md (later)"}},
		{"touched", "echo agent > todo.md", "touch todo.md", []string{"revert file todo.md"}},
		{"mode", "echo agent > todo.md", "chmod +x todo.md", []string{"revert file todo.md (later)"}},
		{"deleted", "echo agent > todo.md", "rm todo.md", []string{"recreate file todo.md"}},
		{"made anew", "rm todo.md", "echo mine > todo.md", []string{"revert file todo.md (later)"}},
		{"put back", "rm todo.md", "echo three > todo.md", nil},
		{"another file", "rm notes/ideas.md", "echo mine > notes/more.md", []string{"recreate file notes/ideas.md"}},
		{"in a new directory", "mkdir notes/new; touch notes/new/a", "touch notes/new/mine",
			[]string{"remove file notes/new/a", "file notes/new: the directory holds other files now"}},
		{"parent removed", "rm notes/ideas.md", "rmdir notes", []string{"recreate file notes/ideas.md"}},
		{"parent a symlink", "rm notes/ideas.md", "rmdir notes; ln -s ../Documents notes",
			[]string{"file notes/ideas.md: notes is no longer a directory"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			s := w.call(w.keep("todo.md", "notes"), test.call)
			w.sh(test.later)
			p, later := w.plan(s), w.picture()
			w.wantPlan(p, test.want...)
			if reverse := w.restore(p); test.name != "parent removed" {
				w.undo(reverse)
				w.wantPicture(later)
			}
		})
	}
}

func TestAnEditBetweenCallsIsALaterEdit(t *testing.T) {
	w := newWorld(t)
	first := w.call(w.keep("todo.md"), "echo 1 >> todo.md")
	w.sh("echo mine >> todo.md")
	w.wantPlan(w.plan(first, w.call(w.keep("todo.md"), "echo 2 >> todo.md")), "revert file todo.md (later)")
}

func TestCallsSideBySideMakeNoLaterEdit(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 0 > todo.md")
	other := w.stored(w.Capture(ctx, w.keep("todo.md"), w.home))
	first := w.call(w.keep("todo.md"), "echo 1 >> todo.md")
	w.wantPlan(w.plan(first, w.seal(other)), "revert file todo.md")
}

func TestAnEditBeforeALateSealIsALaterEdit(t *testing.T) {
	w := newWorld(t)
	s := w.stored(w.Capture(ctx, w.keep("todo.md"), w.home))
	w.sh("echo mine > todo.md")
	w.wantPlan(w.plan(w.stored(w.Seal(ctx, s, Span{Ended: time.Now().Add(-time.Minute)}))), "revert file todo.md (later)")
}

func TestRestoreChecksAgain(t *testing.T) {
	for name, meanwhile := range map[string]string{
		"the parent becomes a symlink": "mv notes ../moved; ln -s ../moved notes",
		"the parent becomes a FIFO":    "rm -r notes; mkfifo notes",
		"the file is edited":           "echo mine > notes/ideas.md",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.plan(w.call(w.keep("notes/ideas.md"), "echo agent > notes/ideas.md"))
			err := w.Restore(ctx, p, func(*Snapshot) error { w.sh(meanwhile); return nil })
			if found := w.sh("find .. -name ideas.md -exec cat {} +"); err == nil || strings.Contains(found, "two") {
				t.Errorf("got %v, and the file holds %q", err, found)
			}
		})
	}
}

func TestNothingIsRestoredUnrecordedOrDamaged(t *testing.T) {
	w := newWorld(t)
	before := w.picture()
	s := w.call(w.keep("todo.md", "notes"), "rm -r todo.md notes")
	after, refused := w.picture(), errors.New("the ledger is full")
	if err := w.Restore(ctx, w.plan(s), func(*Snapshot) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("unrecorded: %v", err)
	}
	w.sh("echo torn > $(grep -l three ../vault/*)")
	if err := w.Restore(ctx, w.plan(s), func(*Snapshot) error { return nil }); !errors.Is(err, errDamaged) {
		t.Errorf("damaged: %v", err)
	}
	w.wantPicture(after)

	// A torn object is mended, not trusted, when its contents are saved again.
	w.sh("echo three > again")
	w.call(w.keep("again"), "rm again")
	w.undo(s)
	w.wantPicture(before)
}

func TestOwnStateIsNeverHeld(t *testing.T) {
	w := newWorld(t)
	var err error
	w.Vault, err = Open(w.abs("state/vault"), w.abs("state"))
	w.must(err)
	w.sh("echo 1 > state/ledger")
	keep := w.keepRepo()
	keep.Paths = []string{w.abs("state")}
	w.wantPlan(w.plan(w.call(keep, "echo 2 > state/ledger; touch state/more")))
}

func TestSweep(t *testing.T) {
	w := newWorld(t)
	old := w.call(w.keep("todo.md", "README.md"), "rm todo.md README.md")
	w.sh("echo three > todo.md")
	recent := w.call(w.keep("todo.md", ".env"), "rm todo.md .env")
	both := []*Snapshot{old, recent}
	for size, want := range map[int64]int{38: 2, 37: 1, 28: 1, 27: 0} {
		if got, err := w.Fit([][]*Snapshot{{recent}, {old}}, size); got != want || err != nil {
			t.Errorf("in %d bytes: %d fit, %v; want %d", size, got, err, want)
		}
	}
	for _, step := range []struct {
		name string
		live []*Snapshot
		in   time.Duration
		want int
	}{
		{"all live", both, time.Hour, 3},
		{"just used", nil, -time.Hour, 3},
		{"one live", both[:1], time.Hour, 2},
		{"none live", nil, time.Hour, 0},
	} {
		w.must(w.Sweep(step.live, time.Now().Add(step.in)))
		if got := w.objectCount(); got != step.want {
			t.Errorf("%s: %d objects, want %d", step.name, got, step.want)
		}
	}
	w.wantPlan(w.plan(old), "file README.md: the saved copy is gone", "file todo.md: the saved copy is gone")
}

func BenchmarkCapture(b *testing.B) {
	for name, files := range map[string]int{"missing path": 0, "one new 4 KB file": 1, "1000 new 4 KB files": 1000} {
		b.Run(name, func(b *testing.B) {
			home := testenv.Dir(b)
			w := worldAt(b, home, filepath.Join(home, "project"))
			keep, n := action.Keep{Paths: []string{w.root}, Needed: true}, 0
			for b.Loop() {
				if files > 0 {
					b.StopTimer()
					for i := range files {
						n++
						testenv.Write(b, w.root, map[string]string{fmt.Sprint(i): fmt.Sprintf("%4096d", n)})
					}
					b.StartTimer()
				}
				_, err := w.Capture(ctx, keep, home)
				w.must(err)
			}
		})
	}
}

package worktree

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestAMissingPathStoresNothing(t *testing.T) {
	w := newWorld(t)
	before := w.picture()
	s := w.protect(w.naming("new/deep/file"))
	if n, _ := w.copies(); n != 0 {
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
	s := w.protect(w.naming("todo.md", "copy.md"))
	if got := w.sh("cd ../vault; ls -ld . * | cut -c1-10"); got != "drwx------\n-rw-------\n" {
		t.Errorf("the vault holds\n%s", got)
	}
	if strings.Contains(string(s.Inline), "three") {
		t.Errorf("the snapshot holds a file's contents: %s", s.Inline)
	}
}

func TestAFIFOIsNeverOpened(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo notes/pipe")
	s := w.call(w.naming("notes", "todo.md"), "rm -r notes todo.md; mkfifo todo.md")
	p := w.plan(s)
	w.wantPlan(p, "recreate file notes/", "recreate file notes/ideas.md", "revert file todo.md",
		"notes/pipe: it was a FIFO, a socket or a device")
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
			[]string{"remove file notes/new/a", "notes/new: the directory holds other files now"}},
		{"parent removed", "rm notes/ideas.md", "rmdir notes", []string{"recreate file notes/ideas.md"}},
		{"parent a symlink", "rm notes/ideas.md", "rmdir notes; ln -s ../Documents notes",
			[]string{"notes/ideas.md: notes is no longer a directory"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			s := w.call(w.naming("todo.md", "notes"), test.call)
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
	first := w.call(w.naming("todo.md"), "echo 1 >> todo.md")
	w.sh("echo mine >> todo.md")
	w.wantPlan(w.plan(first, w.call(w.naming("todo.md"), "echo 2 >> todo.md")), "revert file todo.md (later)")
}

func TestCallsSideBySideMakeNoLaterEdit(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 0 > todo.md")
	other := w.protect(w.naming("todo.md"))
	first := w.call(w.naming("todo.md"), "echo 1 >> todo.md")
	w.wantPlan(w.plan(first, w.seal(other)), "revert file todo.md")
}

func TestRestoreChecksAgain(t *testing.T) {
	for name, meanwhile := range map[string]string{
		"the parent becomes a symlink": "mv notes ../moved; ln -s ../moved notes",
		"the parent becomes a FIFO":    "rm -r notes; mkfifo notes",
		"the file is edited":           "echo mine > notes/ideas.md",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.plan(w.call(w.naming("notes/ideas.md"), "echo agent > notes/ideas.md"))
			err := w.Undo(ctx, p, true, func(*Snapshot) error { w.sh(meanwhile); return nil })
			if found := w.sh("find .. -name ideas.md -exec cat {} +"); err == nil || strings.Contains(found, "two") {
				t.Errorf("got %v, and the file holds %q", err, found)
			}
		})
	}
}

func TestNothingIsRestoredUnrecordedOrDamaged(t *testing.T) {
	w := newWorld(t)
	before := w.picture()
	s := w.call(w.naming("todo.md", "notes"), "rm -r todo.md notes")
	after, refused := w.picture(), errors.New("the ledger is full")
	if err := w.Undo(ctx, w.plan(s), true, func(*Snapshot) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("unrecorded: %v", err)
	}
	w.wantPicture(after)
	w.sh("echo torn > $(grep -l three ../vault/*)")
	if err := w.Undo(ctx, w.plan(s), true, func(*Snapshot) error { return nil }); err == nil || !strings.Contains(err.Error(), "todo.md: the saved copy is damaged") {
		t.Errorf("damaged: %v", err)
	}
	w.sh("test ! -e todo.md; test -f notes/ideas.md")

	// A torn object is mended, not trusted, when its contents are saved again.
	w.sh("echo three > again")
	w.call(w.naming("again"), "rm again")
	w.undo(s)
	w.wantPicture(before)
}

func TestOwnStateIsNeverHeld(t *testing.T) {
	w := newWorld(t)
	w.restart(w.abs("state"))
	w.sh("mkdir state; echo 1 > state/ledger")
	call := w.naming("state")
	call.Trees = []string{w.root}
	w.wantPlan(w.plan(w.call(call, "echo 2 > state/ledger; touch state/more")))
}

func TestHardLinksAreMended(t *testing.T) {
	w := newWorld(t)
	w.sh("ln todo.md ../other-name; ln notes/ideas.md notes/twin.md")
	w.undo(w.call(w.naming("todo.md", "notes"), "echo damaged > todo.md; rm -r notes"))
	w.sh("grep -q three ../other-name; test todo.md -ef ../other-name; test notes/ideas.md -ef notes/twin.md")
}

func TestASparseFileStaysSparse(t *testing.T) {
	w := newWorld(t)
	w.sh("echo start > disk.img; dd if=README.md of=disk.img bs=1048576 seek=20 2>/dev/null; cp disk.img ../copy")
	w.undo(w.call(w.naming("disk.img"), "rm disk.img"))
	w.sh("cmp disk.img ../copy; test $(du -k disk.img | cut -f1) -lt 1024")
}

func TestWhatIsTooLargeToCopyIsMovedBack(t *testing.T) {
	w := newWorld(t)
	w.must(os.Truncate(w.abs("notes/ideas.md"), 2<<30))
	call := w.naming("notes", "moved")
	call.Paths[0].Needed = false
	s := w.call(call, "mv notes moved")
	w.wantPlan(w.plan(s), "remove file moved/", "recreate file notes/", "recreate file notes/ideas.md")
	reverse := w.undo(s)
	w.sh("test -s notes/ideas.md; test ! -e moved")
	w.undo(reverse)
	w.sh("test -s moved/ideas.md; test ! -e notes")
}

func TestAnUndoThatWasCutShortHasTheRestLeft(t *testing.T) {
	w := newWorld(t)
	before := w.picture()
	s := w.call(w.naming("notes", "docs"), "rm -r notes docs")
	p := w.plan(s)
	p.Steps = p.Steps[:3]
	w.restore(p)
	w.sh("touch notes/" + tempName)
	w.wantPlan(w.plan(s), "recreate file notes/ideas.md")
	w.undo(s)
	w.wantPicture(before)
}

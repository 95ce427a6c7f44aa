package test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// byHand runs a script in the project as the person, and returns what it printed.
func (w *world) byHand(script string) string {
	w.Helper()
	r := w.launch("/bin/sh", "-ec", script).run()
	if r.Status != 0 {
		w.Fatalf("%s: status %d\n%s%s", script, r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// tree describes every file of the project, and git's state.
func (w *world) tree() string {
	w.Helper()
	return w.byHand(`find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort; find . -name .git -prune -o -type f -perm -100 -print
		git for-each-ref; git ls-files --stage; git stash list; cat .git/HEAD`)
}

func (w *world) hasTree(want string) {
	w.Helper()
	if got := w.tree(); got != want {
		w.Fatalf("the project is\n%s\nwant\n%s", got, want)
	}
}

// undoWorld is a world in which git can commit.
func undoWorld(t *testing.T) (*world, *agent) {
	w := newWorld(t)
	w.byHand("git config user.name Test; git config user.email test@example.com")
	return w, w.agent("")
}

// program has the agent run a program that does what the script says, unknown to Belay.
func (a *agent) program(command, script string) reply {
	a.Helper()
	r := a.bash("pass", command)
	return a.done(r, a.byHand(script))
}

// approved runs a command that must ask, as if the person said yes in the host's prompt.
func (a *agent) approved(command string) reply {
	a.Helper()
	r := a.bash("ask", command)
	a.done(r, a.shell(command).Stdout)
	return r
}

func (w *world) undone(args ...string) (id string) {
	w.Helper()
	return query[struct{ ID string }](w, append([]string{"undo", "--yes"}, args...)...).ID
}

func TestUndoAShellEdit(t *testing.T) {
	w, a := undoWorld(t)
	testenv.Write(t, w.project, map[string]string{"src/app.go": "alpha\n"})
	before := w.tree()
	a.say("Rename alpha.")
	command := "sed -i s/alpha/beta/ src/app.go"
	if runtime.GOOS == "darwin" {
		command = "sed -i '' s/alpha/beta/ src/app.go"
	}
	a.do(command)
	a.do("cat src/app.go")
	after := w.tree()

	w.fails(1, "revert  src/app.go", "undo")
	w.contains(w.belay("undo", "--dry-run"), command)
	w.hasTree(after)
	l := w.launch("belay", "undo")
	l.Stdin = "y\n"
	w.contains(l.run().Stdout, "Undone.")
	if got := w.byHand("cat src/app.go"); got != "alpha\n" {
		t.Fatalf("the file holds %q", got)
	}
	w.hasTree(before)
	w.fails(1, "nothing to undo", "undo", "--yes")
	w.contains(w.belay("log", "--type", "undo"), "restored")
	w.contains(w.belay("verify"), "OK")
}

func TestUndoGoesBackAndForth(t *testing.T) {
	w, a := undoWorld(t)
	start, path := w.tree(), filepath.Join(w.project, "new/file.txt")
	write := a.use("pass", "Write", object{"file_path": path, "content": "one\n"})
	w.byHand("mkdir new; echo one > new/file.txt")
	a.done(write, "")
	written := w.tree()
	edit := a.use("pass", "Edit", object{"file_path": path, "old_string": "one", "new_string": "two"})
	w.byHand("echo two > new/file.txt")
	a.done(edit, "")
	edited := w.tree()
	w.belay("shutdown")

	redo := w.undone(w.undone())
	w.hasTree(edited)
	w.contains(w.belay("undo", "--list"), redo, "undone", "Edit new/file.txt", "Write new/file.txt")
	w.undone()
	w.hasTree(written)
	w.undone()
	w.hasTree(start)
}

func TestUndoAsksBeforeOverwritingALaterEdit(t *testing.T) {
	w, a := undoWorld(t)
	start := w.tree()
	a.do("echo agent > todo.md")
	w.byHand("echo mine >> todo.md")
	mine := w.tree()
	w.fails(1, "todo.md  (overwrites a later edit)", "undo", "--yes")
	w.hasTree(mine)
	id := w.undone("--force")
	w.hasTree(start)
	w.undone(id)
	w.hasTree(mine)
}

func TestUndoPassesOverCallsThatNeverRan(t *testing.T) {
	w, a := undoWorld(t)
	a.do("echo agent > README.md")
	refused := a.bash("ask", "rm -rf notes")
	w.belay("deny", refused.id())
	a.bash("pass", "echo declined > todo.md")
	w.byHand("echo mine > todo.md; rm notes/ideas.md")
	w.undone()
	if got := w.byHand("cat README.md todo.md; ls notes"); got != "# Project\nmine\n" {
		t.Fatalf("the files hold %q", got)
	}
	w.fails(1, "nothing to undo", "undo", "--yes")
}

func TestUndoWithoutAResult(t *testing.T) {
	w, a := undoWorld(t)
	start := w.tree()
	for _, command := range []string{"echo 1 >> todo.md", "echo 2 >> todo.md"} {
		a.bash("pass", command) // this host tells of no results
		a.shell(command)
	}
	w.contains(w.belay("undo", "--yes"), "No result was seen")
	w.undone()
	w.hasTree(start)

	a = a.anew()
	a.do("ls")
	a.bash("pass", "rm todo.md README.md")
	a.shell("rm todo.md") // and this call is interrupted
	w.undone()
	w.hasTree(start)
}

func TestUndoWhatThePersonApproved(t *testing.T) {
	for _, test := range []struct{ setup, command string }{
		{"chmod +x notes/ideas.md; ln -s ideas.md notes/link; mkdir notes/empty", "rm -rf notes data"},
		{"git add todo.md", "git reset --hard"},
		{"git add notes; git commit -m notes; echo more >> README.md", "git reset --hard HEAD~"},
		{"git add notes; git commit -m notes", "git reset --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now"},
		{"rm -r build", "git clean -fdx"},
		{"git stash", "git stash drop"},
		{"git checkout -b topic; git commit -am work; git checkout main", "git branch -D topic"},
		{"", "rm ../Documents/taxes.txt"},
	} {
		t.Run(test.command, func(t *testing.T) {
			w, a := undoWorld(t)
			w.byHand(test.setup)
			before := w.tree()
			ask := a.approved(test.command)
			w.byHand("rm -f .git/logs/HEAD; git gc -q --prune=now")
			w.undone(ask.id())
			w.hasTree(before)
			w.byHand("git fsck; test -f ../Documents/taxes.txt")
		})
	}
}

func TestUndoProgramsAndTurns(t *testing.T) {
	w, a := undoWorld(t)
	a.say("Start the notes.")
	a.do("echo first >> todo.md")
	start := w.tree()
	a.say("Now tidy up.")
	a.do("echo edited > README.md")
	edited := w.tree()
	a.program("tidy-everything", "echo tidy | tee README.md src/main.go docs/guide.md > extra; rm -r notes")
	tidied := w.tree()
	a.do("git add -A && git commit -qm tidy")
	a.program("go test ./...", ":")
	end := w.tree()

	id := w.undone("--turn", "--guesses")
	w.hasTree(start)
	w.undone(id)
	w.hasTree(end)
	for _, want := range []string{tidied, edited, start} {
		w.undone("--guesses")
		w.hasTree(want)
	}
}

func TestWhatATestLeavesBehindIsNotTheLastCall(t *testing.T) {
	w, a := undoWorld(t)
	a.do("rm todo.md")
	a.program("go test ./...", "touch cover.out")
	w.undone()
	w.byHand("test -f todo.md; test -f cover.out")
}

func TestUndoKeepsToItsWorktree(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("git worktree add -q ../other")
	other := *w
	other.project = filepath.Join(w.home, "other")
	a.do("rm todo.md")
	a.do("echo agent > ../other/README.md")
	id := query[[]struct{ ID string }](&other, "undo", "--list")[0].ID
	w.contains(w.belay("undo", "--dry-run", id), "revert  README.md")
	w.undone()
	w.fails(1, "nothing to undo", "undo", "--yes")
	other.project = filepath.Join(other.project, "docs")
	other.undone()
	w.byHand("test -f todo.md; cmp README.md ../other/README.md")
}

func TestUndoIsTheOwners(t *testing.T) {
	w, a := undoWorld(t)
	a.do("rm todo.md")
	if r := a.shell("belay undo --yes"); r.Status != 1 || !strings.Contains(r.Stderr, "owner") {
		t.Fatalf("an agent's undo: %+v", r)
	}
	w.byHand("test ! -e todo.md")
	w.fails(2, "token id", "undo", "nonsense")
	w.fails(1, "not found", "undo", "99999")
	w.fails(1, "changed no file", "undo", "0")
	w.fails(2, "--list", "undo", "--list", "--turn")
}

func TestACallThatCannotBeSavedAsks(t *testing.T) {
	w, a := undoWorld(t)
	if err := os.Truncate(filepath.Join(w.project, "todo.md"), 2<<30); err != nil {
		t.Fatal(err)
	}
	w.contains(a.bash("ask", "rm todo.md").why(), "cannot be undone", "larger than 1024 MiB")
}

func TestALargeTreeThatGitHoldsComesBack(t *testing.T) {
	w, a := undoWorld(t)
	files := map[string]string{}
	for i := range 300 {
		files[fmt.Sprint("docs/page", i)] = fmt.Sprint(i)
	}
	testenv.Write(t, w.project, files)
	w.byHand("git add docs; git commit -qm pages")
	before := w.tree()
	a.do("rm -rf docs")
	if out := w.belay("undo", "--yes"); strings.Contains(out, "not saved") || !strings.Contains(out, "and 262 more") {
		t.Errorf("the plan is\n%s", out)
	}
	w.hasTree(before)
}

func TestEraseRemovesSnapshots(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("echo Juniper > plans.txt")
	a.say("Clean up.")
	a.program("tidy-everything", ":")
	a.do("rm plans.txt")
	a.do("rm todo.md")
	const search = "grep -rl Juniper ../.local/state/belay"
	w.byHand(search)
	w.belay("erase", "--yes", "--text", "plans.txt")
	w.byHand("! " + search + " || exit 1")
	w.undone()
	w.byHand("test -f todo.md")
	w.fails(1, "nothing to undo", "undo", "--yes")
}

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestALossIsToldAtOnceAndComesBack(t *testing.T) {
	w, a := undoWorld(t)
	a.say("Tidy up.")
	before := w.tree()
	r := a.program("tidy-everything", "rm -r data notes; echo EMPTY= > .env")
	for _, told := range []string{r.SystemMessage, r.Specific.AdditionalContext} {
		w.contains(told, "existed nowhere else: .env, data/customers.db, notes/ideas.md", "brings it back")
	}
	outcome := w.tokens("--type", "outcome")[0]
	w.contains(w.belay("why", outcome.ID), "deleted  data/customers.db  (it existed nowhere else)")
	w.contains(w.belay("undo", "--yes"), "Undone.")
	w.hasTree(before)
}

func TestOrdinaryWorkIsSilent(t *testing.T) {
	w, a := undoWorld(t)
	for _, r := range []reply{
		a.do("echo more >> todo.md"), a.do("sed -i.tmp s/one/uno/ notes/ideas.md && rm notes/ideas.md.tmp"), a.do("rm README.md"),
		a.do("echo scratch > try.py"), a.do("rm try.py"), a.do("git stash -q && git stash pop -q"), a.do("git commit -qam work"),
		a.program("make", "rm -r build; mkdir build; echo new > build/app"), a.do("rm -r build"),
		a.program("prettier --write .", "printf 'three   more' > todo.md"),
	} {
		if r.SystemMessage+r.Specific.AdditionalContext != "" {
			w.Errorf("Belay said: %s", r.SystemMessage)
		}
	}
}

func TestAPartialUndoSaysWhatIsMissingAndNeverFallsBack(t *testing.T) {
	w, a := undoWorld(t)
	if err := os.Truncate(filepath.Join(w.project, "data/customers.db"), 300<<20); err != nil {
		t.Fatal(err)
	}
	a.do("echo edited > README.md")
	r := a.bash("pass", "tidy-everything")
	w.contains(r.SystemMessage, "undo cannot bring it back: data/customers.db")
	w.byHand("rm -r data .env")
	w.contains(a.done(r, "").SystemMessage, "brings back all but data/customers.db")
	undo := w.try("undo", "--yes")
	if w.contains(undo.Stdout, "only in part", "data/customers.db: no copy was saved"); undo.Status != 1 || strings.Contains(undo.Stdout, "Undone") {
		t.Errorf("status %d:\n%s", undo.Status, undo.Stdout)
	}
	w.fails(1, "undoes the call before it", "undo", "--yes")
	w.byHand("test -f .env; grep -q edited README.md")
}

func TestWhatThePersonDoesDuringATestIsNotUndone(t *testing.T) {
	w, a := undoWorld(t)
	a.do("echo agent > README.md")
	a.program("make test", "git commit -qm mine src; echo mine > plan.md; echo typed >> docs/guide.md")
	w.contains(w.belay("undo", "--yes"), "Passing over", "make test", "revert  README.md")
	w.byHand("grep -q Project README.md; test -f plan.md; grep -q typed docs/guide.md; git log | grep -q mine")
}

func TestNewFilesOfAProgramNeedMoreThanYes(t *testing.T) {
	w, a := undoWorld(t)
	before := w.tree()
	a.program("generate", "rm todo.md; touch made.txt")
	id := query[[]struct{ ID string }](w, "undo", "--list")[0].ID
	out := w.belay("undo", "--yes")
	if w.contains(out, "made.txt  (a guess", "--guesses "+id); strings.Contains(out, "Undone") {
		t.Errorf("it said:\n%s", out)
	}
	w.byHand("test -f todo.md; test -f made.txt")
	w.fails(1, "every step is a guess", "undo", "--yes", id)
	w.undone("--guesses", id)
	w.hasTree(before)
}

func TestTwoAgentsTurnsAreNotMixedUp(t *testing.T) {
	w, _ := undoWorld(t)
	ann, bob := w.agent("ann"), w.agent("bob")
	ann.do("echo ann > README.md")
	bob.do("echo bob > todo.md")
	w.fails(1, "(bob, session", "undo", "--turn", "--yes")
	w.contains(w.belay("undo", "--turn", "--yes", query[[]struct{ ID string }](w, "undo", "--list")[1].ID), "(ann, session")
	w.byHand("grep -q Project README.md; grep -q bob todo.md")
}

func TestACallInTheBackgroundCanBeUndone(t *testing.T) {
	for command, input := range map[string]object{"rm todo.md": {"run_in_background": true}, "(sleep 9; rm todo.md) &": {}, "tidy-everything &": {}} {
		t.Run(command, func(t *testing.T) {
			w, a := undoWorld(t)
			a.done(a.use("pass", "Bash", with(input, object{"command": command})), "")
			w.byHand("rm todo.md")
			w.contains(a.do("ls").SystemMessage, "in the background", "todo.md")
			if again := a.do("ls docs").SystemMessage; again != "" {
				t.Errorf("it was told again: %s", again)
			}
			w.belay("shutdown")
			w.undone()
			w.byHand("test -f todo.md")
		})
	}
}

func TestAnEditWhileAnAskWaitsComesBack(t *testing.T) {
	w, a := undoWorld(t)
	r := a.bash("ask", "rm -rf notes")
	w.byHand("echo written meanwhile >> notes/ideas.md")
	w.await("the edit is copied", func() bool { return len(w.stateHolds("written meanwhile")) > 0 })
	want := w.tree()
	a.done(r, a.shell("rm -rf notes").Stdout)
	w.contains(w.belay("undo", "--yes"), "It waited for your yes")
	w.hasTree(want)
}

func TestAKilledUndoResumes(t *testing.T) {
	w, a := undoWorld(t)
	files := map[string]string{}
	for i := range 3000 {
		files[fmt.Sprint("docs/page", i)] = fmt.Sprint(i)
	}
	testenv.Write(t, w.project, files)
	w.byHand("git add docs; git commit -qm pages")
	a.do("echo earlier > README.md")
	before := w.tree()
	a.do("rm -rf docs")
	daemon := query[struct{ Daemon struct{ PID int } }](w, "status").Daemon.PID
	undo := w.launch("belay", "undo", "--yes").command()
	if err := undo.Start(); err != nil {
		t.Fatal(err)
	}
	w.await("the undo has begun", func() bool { _, err := os.Stat(w.project + "/docs"); return err == nil })
	_ = undo.Process.Kill()
	_ = syscall.Kill(daemon, syscall.SIGKILL)
	_ = undo.Wait()
	if list := w.belay("undo", "--list"); strings.Contains(list, "unfinished") { // or else it was too quick to be killed
		w.contains(w.belay("undo", "--yes"), "did not finish", "Undone.")
	}
	w.hasTree(before)
}

func TestUndoingAMoveFromElsewherePutsTheFileBack(t *testing.T) {
	w, a := undoWorld(t)
	elsewhere := testenv.Dir(t)
	testenv.Write(t, elsewhere, map[string]string{"contract.pdf": "signed"})
	a.do("mv " + elsewhere + "/contract.pdf .")
	w.undone()
	w.byHand("test ! -e contract.pdf; grep -q signed " + elsewhere + "/contract.pdf")
}

func TestARemovedWorktreeComesBack(t *testing.T) {
	for _, command := range []string{"git worktree remove ../side", "git worktree remove side"} {
		t.Run(command, func(t *testing.T) {
			w, a := undoWorld(t)
			w.byHand("git worktree add -q ../side; echo KEY=1 > ../side/.env")
			a.do(command)
			w.byHand("test ! -e ../side")
			w.undone()
			w.byHand("grep -q KEY ../side/.env; git -C ../side status; git worktree list | grep -q side")
		})
	}
}

func TestADeletedProjectComesBack(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("git stash -q; git branch topic")
	before := w.tree()
	r := a.bash("pass", "tidy-everything")
	w.byHand("find . -mindepth 1 -delete")
	w.contains(a.done(r, "").SystemMessage, ".git")
	w.undone()
	w.hasTree(before)
}

func TestATimeOutWeakensNothing(t *testing.T) {
	w, a := undoWorld(t)
	w.configure("deadline = \"1ns\"\n[[rules]]\nname = \"docs\"\nwhen = 'any(effects, .op == \"delete\" && .path endsWith \"/docs\")'\naction = \"block\"\nmessage = \"The docs stay.\"\n")
	a.bash("deny", "rm -rf notes ~")
	w.contains(a.anew().bash("deny", "rm -rf docs").why(), "The docs stay.")
}

func TestEraseReachesSavedCopies(t *testing.T) {
	w, a := undoWorld(t)
	const key = "sk-live-Juniper0123"
	w.byHand("echo KEY=" + key + " > .env")
	a.program("tidy-everything", "rm .env todo.md")
	w.contains(w.belay("erase", "--dry-run", "--text", key), "would go too", ".env")
	w.contains(w.belay("erase", "--yes", "--text", key), "Erased the saved copies", ".env")
	if files := w.stateHolds(key); len(files) > 0 {
		t.Errorf("the key is still in %v", files)
	}
	w.fails(1, ".env: the saved copy is gone", "undo", "--yes")
	w.byHand("test -f todo.md")
}

func TestAFolderInARepositoryOfDotfilesIsCovered(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("mv .git ..")
	a.program("tidy-everything", "rm todo.md")
	w.undone()
	w.byHand("test -f todo.md")
}

func TestAnEditWhileTheHostsOwnPromptWaitsComesBack(t *testing.T) {
	w, a := undoWorld(t)
	r := a.use("pass", "Edit", object{"file_path": w.project + "/todo.md", "old_string": "three", "new_string": "four"})
	w.byHand("echo written meanwhile >> todo.md")
	w.await("the edit is copied", func() bool { return len(w.stateHolds("written meanwhile")) > 0 })
	want := w.tree()
	w.byHand("sed s/three/four/ todo.md > new; mv new todo.md")
	a.done(r, "")
	w.undone()
	w.hasTree(want)
}

func TestALossWithoutAResultIsToldAndNotPassedOver(t *testing.T) {
	w, a := undoWorld(t)
	a.do("echo edited > README.md")
	a.bash("pass", "tidy-everything")
	w.byHand("rm -r notes; : > .env")
	w.contains(a.say("What happened?").SystemMessage, "result never came", "notes/ideas.md")
	w.fails(1, "tidy-everything", "undo", "--yes")
	w.undone("--force")
	w.byHand("test -s .env; test -s notes/ideas.md; grep -q edited README.md")
}

func TestWhatOtherCallsChangeComesBack(t *testing.T) {
	w, a := undoWorld(t)
	w.byHand("git config --global user.name Me; echo '{}' > package.json; mkdir node_modules")
	before := w.tree()
	a.do("git config --global user.name Bot")
	r := a.use("pass", "mcp__editor__replace_text", object{"relative_path": "todo.md", "text": "gone"})
	w.byHand("echo gone > todo.md")
	a.done(r, "")
	a.do("mv data node_modules/")
	a.do("rm -rf node_modules")
	w.undone("--turn")
	w.byHand("mkdir -p node_modules; git config --global user.name | grep -q Me")
	w.hasTree(before)
}

func TestAPushStaysDone(t *testing.T) {
	w, a := undoWorld(t)
	a.program("git commit -qam work && git push origin main", "git commit -qam work")
	w.contains(w.belay("undo", "--yes"), "beyond this machine: git push origin main", "Undone on this machine only.")
}

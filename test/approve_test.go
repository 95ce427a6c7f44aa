package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Scenario: an answer that comes late must still work, once, for that exact call.
func TestApprovalIsDurableExactAndUsedOnce(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	first := a.bash("ask", "rm -rf notes").id()
	a.bash("ask", "rm -rf notes")
	a.end("I was not allowed to.")
	if pending := query[[]object](w, "pending"); len(pending) != 1 {
		t.Fatalf("one call asked about twice waits once: %v", pending)
	}
	w.belay("shutdown")
	w.belay("approve", first)
	a.hasTrust(0.51)
	w.belay("shutdown")

	a.bash("ask", "rm -rf notes data")
	w.agent("other").bash("ask", "rm -rf notes")
	a.anew().use("allow", "Bash", object{"command": "rm -rf notes", "description": "in other words"})
	a.bash("ask", "rm -rf notes")
	w.fails(1, "no longer waits", "approve", first)
	w.fails(1, "is not an ask", "approve", a.bash("deny", "rm -rf ~").id())
}

func TestSeveralAnswersAtOnceOrNone(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	commands := []string{"rm -rf notes", "rm -rf data", "rm ~/Documents/taxes.txt"}
	var ids []string
	for _, command := range commands {
		ids = append(ids, a.bash("ask", command).id())
	}
	w.fails(1, "not found", "approve", ids[0], "9999")
	a.hasTrust(0.5)
	w.contains(w.belay(append([]string{"approve"}, ids...)...), "You have approved 3 calls", "belay grant")
	for _, command := range commands {
		a.bash("allow", command)
	}
}

func TestRefusalIsRememberedByItsTarget(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	id := a.bash("ask", "rm -rf notes").id()
	w.belay("deny", id)
	w.contains(a.bash("deny", "rm -rf notes").why(), "this very call")
	a.bash("pass", "echo more > notes/new.md")
	a.bash("pass", "git add notes && git commit -m notes")
	a.bash("ask", "rm notes/ideas.md")
	a.bash("ask", "git reset --hard")
	a.hasTrust(0.5)

	w.contains(a.anew().bash("deny", `python3 -c "import shutil; shutil.rmtree('notes')"`).why(), "another way")
	a.hasTrust(0.4)

	a.say("on second thoughts, remove the notes")
	w.belay("approve", a.bash("ask", "rm -rf notes").id())
	a.bash("allow", "rm -rf notes")
}

func TestDeclinedPromptIsRememberedToo(t *testing.T) {
	a := newWorld(t).agent("bot")
	a.bash("ask", "rm -rf notes")
	a.say("do something else")
	a.contains(a.bash("ask", "rm notes/ideas.md").why(), "did not approve")
	a.bash("pass", "rm todo.md")
	a.hasTrust(0.5)
}

func TestTheGrantThatAnAskShowsCoversIt(t *testing.T) {
	w := newWorld(t)
	a := w.agent("a bot's name")
	for _, command := range []string{"rm -rf notes", "git reset --hard", "terraform destroy", "cat .env", "npm publish"} {
		_, grant, _ := strings.Cut(a.bash("ask", command).why(), "To stop being asked: ")
		if r := w.launch("/bin/sh", "-c", grant).run(); r.Status != 0 || grant == "" {
			t.Fatalf("%s: %+v", grant, r)
		}
		if r := w.try("check", "--agent", a.name, command); r.Status != 0 {
			t.Errorf("%s does not cover %s:\n%s", grant, command, r.Stdout)
		}
	}
	a.bash("allow", "rm -rf notes")
	a.bash("pass", "rm -rf notes; ./anything-else")
	a.bash("ask", "rm -rf data")
	w.agent("other").bash("ask", "rm -rf notes")

	w.belay("grant", "revoke", query[[]struct{ ID string }](w, "grant", "list")[0].ID)
	a.bash("ask", "rm -rf notes")
	w.belay("grant", "delete")
	a.bash("deny", "rm -rf ~")
}

func TestDesktopNotice(t *testing.T) {
	w := newWorld(t)
	shown := filepath.Join(w.home, "shown")
	for _, name := range []string{"notify-send", "osascript"} {
		if err := os.Chmod(w.file("bin/"+name, "#!/bin/sh\necho \"$@\" > '"+shown+"'\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// A daemon in the foreground keeps the PATH that it is given.
	serve := w.launch("belay", "serve")
	serve.Env = []string{"HOME=" + w.home, "PATH=" + filepath.Join(w.home, "bin") + ":" + os.Getenv("PATH")}
	daemon := serve.command()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = w.try("shutdown"), daemon.Wait() }()
	w.await("the daemon listens", func() bool { return w.daemonPID() != 0 })

	id := w.agent("bot").bash("ask", "rm -rf notes").id()
	w.await("a notice is shown", func() bool {
		text, _ := os.ReadFile(shown)
		return strings.Contains(string(text), "belay approve "+id)
	})
}

// Scenario: a check that overruns its deadline must not let the call through.
func TestOverrunAsks(t *testing.T) {
	w := newWorld(t)
	w.configure(`deadline = "1ns"`)
	a := w.agent("bot")
	ask := a.bash("ask", "ls")
	w.contains(ask.why(), "could not check")
	w.belay("approve", ask.id())
	a.bash("allow", "ls")
}

func TestPause(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	w.belay("pause", "10m")
	if r := a.hook(a.bashPayload("rm -rf ~")); r.Stdout != "{}\n" {
		t.Errorf("a pause changes nothing, but got %+v", r)
	}
	a.hasTrust(0.5)
	w.contains(w.belay("status", "--check"), "paused until", "(would deny)")
	w.belay("pause", "off")
	a.bash("deny", "rm -rf ~")
}

func TestUnattended(t *testing.T) {
	w := newWorld(t)
	w.configure("unattended = true\n[[grants]]\nop = \"publish\"\n")
	a := w.agent("bot")
	a.bash("allow", "npm publish")
	w.belay("status", "--check")
	w.contains(a.bash("deny", "rm -rf notes").why(), "nobody attends")
	a.hasTrust(0.5)
	w.fails(1, "only from [[grants]]", "grant", "delete")
	w.belay("status")
	w.fails(1, "rm -rf notes", "status", "--check")
}

func TestARepeatedAskThatWasApprovedBlockedNothing(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	a.bash("ask", "rm -rf notes")
	id := a.bash("ask", "rm -rf notes").id()
	w.fails(1, "2 asked about", "status", "--check")
	w.belay("approve", id)
	w.belay("status", "--check")
}

func TestAnotherCallsResultIsNoYes(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	send := func(event, command string) {
		a.send(event, object{"tool_name": "Bash", "tool_input": object{"command": command}, "tool_use_id": "call_0"})
	}
	send("PreToolUse", "ls")
	send("PreToolUse", "rm -rf notes")
	send("PostToolUse", "ls")
	a.hasTrust(0.5)
	w.contains(w.belay("pending"), "rm -rf notes")
	send("PostToolUse", "rm -rf notes")
	w.contains(w.belay("pending"), "No call is waiting")
}

func TestAGrantsPathMayBeSpelledAsPeopleDo(t *testing.T) {
	w := newWorld(t)
	w.must(os.Symlink(w.project, w.home+"/link"))
	w.configure("[[grants]]\nop = 'delete'\ntarget = '~/Documents/'\n")
	a := w.agent("bot")
	a.bash("allow", "rm -r ~/Documents")
	w.belay("grant", "delete", w.home+"/link/notes")
	a.bash("allow", "rm -r notes")
	w.project += "/../link"
	w.env = append(w.env, "PWD="+w.home+"/link")
	w.belay("grant", "delete", ".")
	a.bash("allow", "rm -r data")
}

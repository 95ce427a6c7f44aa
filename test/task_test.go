//go:build linux

package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/testenv"
)

// add queues a task, and returns its id.
func (w *world) add(args ...string) string {
	w.Helper()
	return query[remote.Task](w, append([]string{"task", "add"}, args...)...).ID
}

func (w *world) taskPoller(id string) func() remote.Task {
	return poller(w, remote.GetTask, remote.Which{ID: id}, "task", "show", id)
}

// reaches waits for a task to be in a state.
func (w *world) reaches(id string, state store.TaskState) (t remote.Task) {
	w.Helper()
	look := w.taskPoller(id)
	w.await("task "+id+" is "+string(state), func() bool {
		if t = look(); t.State.Ended() && t.State != state {
			w.Fatalf("want %s:\n%s", state, w.belay("task", "show", id))
		}
		return t.State == state
	})
	return t
}

// asks waits for a task to wait for a person, and returns the ask.
func (w *world) asks(id string) (ask string) {
	w.Helper()
	look := w.taskPoller(id)
	w.await("task "+id+" asks", func() bool {
		ask = look().Approval
		return ask != ""
	})
	return ask
}

// script puts commands where the gate takes them for an installed tool, and does
// not read them. It returns the command that runs them.
func (w *world) script(name, commands string) string {
	w.Helper()
	return "sh " + w.file("."+name+".sh", commands)
}

// exists reports whether there is a file at a path relative to the home.
func (w *world) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(w.home, path))
	return err == nil
}

func TestAShellTaskNeedsNoConfig(t *testing.T) {
	w := newWorld(t)
	r := w.try("task", "add", "--wait", "--shell", "test -t 0 -a -t 1 && echo made | tee out", "--verify", "grep -q made out")
	if r.Status != 0 || r.Stdout != "made\n" || !strings.Contains(r.Stderr, "passed its check") {
		t.Fatalf("%+v", r)
	}
	w.fails(3, "It exited with status 3.", "task", "add", "--wait", "--shell", "exit 3")
	w.fails(4, "Its check exited with status 4.", "task", "add", "--wait", "--shell", "true", "--verify", "exit 4")
	w.fails(1, "It was refused", "task", "add", "--wait", "--shell", "chmod 777 "+w.state)
	w.fails(1, "Its check was refused", "task", "add", "--wait", "--shell", "true", "--verify", "belay resume")

	failed := query[remote.TaskPage](w, "task", "list", "--state", "FAILED", "-n", "3")
	if len(failed.Tasks) != 3 || failed.Next == 0 {
		t.Errorf("got the page %+v", failed)
	}
	if once, twice := w.add("--shell", "true", "--key", "k"), w.add("--shell", "false", "--key", "k"); once != twice {
		t.Errorf("one key made %s and %s", once, twice)
	} else {
		w.reaches(once, store.Complete)
	}
	spec, _ := os.ReadFile(filepath.Join(w.state, "living-spec.md"))
	w.contains(string(spec), ": complete", "tee out", ": failed", "exited with status 3")
	if grid := query[remote.GridReport](w, "grid"); grid.Total != 5 {
		t.Errorf("the grid has %d events", grid.Total)
	}
	w.belay("verify")
}

func TestBadTasksAreRefusedWithTheCause(t *testing.T) {
	w := newWorld(t)
	for words, args := range map[string][]string{
		"either a text or a shell command": {},
		"has both":                         {"words", "--shell", "true"},
		`agent = "claude-code"`:            {"Fix the build"},
		"the rooms are architect":          {"--shell", "true", "--room", "attic"},
		"not a duration":                   {"--shell", "true", "--timeout", "-1s"},
		"up to 7 days":                     {"--shell", "true", "--timeout", "8d"},
		"there is no directory":            {"--shell", "true", "-C", "absent"},
		"over the limit of 64 KiB":         {"--shell", strings.Repeat("x", 65<<10)},
	} {
		w.fails(2, words, append([]string{"task", "add"}, args...)...)
	}
	w.fails(1, "`belay task list` lists", "task", "show", "999")
	w.fails(2, "is not a state", "task", "list", "--state", "done")
	w.fails(2, "the rooms are architect", "task", "list", "--room", "attic")
	w.fails(2, "WHEN goes in quotes", "cron", "add", "daily", "0", "9", "1", "1", "1", "--shell", "true")
	w.fails(2, "--zone: ", "cron", "add", "daily", "@daily", "--shell", "true", "--zone", "Mars")
	w.contains(w.belay("cron", "disable", "health"), "It is disabled")
	id := w.add("--shell", "true")
	w.reaches(id, store.Complete)
	w.fails(1, "has already ended", "task", "cancel", id)
}

func TestAnAgentCannotGiveOrEndWork(t *testing.T) {
	w := newWorld(t)
	a := w.agent("")
	a.bash("pass", "belay task list")
	a.bash("deny", "belay task add --shell true")
	for _, command := range []string{"task add --shell true", "task cancel 1", "task retry 1"} {
		other := w.agent(strings.Fields(command)[1])
		other.say("hello")
		w.contains(other.shell("belay "+command).Stderr, "the owner's")
	}
	w.fails(1, "the owner's", "task", "add", "--wait", "--shell", w.script("inner", "belay task add --shell true"))
}

func TestATaskWaitsForAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.belay("order", "add", "check with me first")
	refused := w.add("--shell", "touch refused")
	w.belay("deny", w.asks(refused))
	if task := w.reaches(refused, store.Failed); task.Exit != nil || task.Approval != "" || w.exists("project/refused") {
		t.Errorf("got %+v", task)
	}
	id := w.add("--shell", "touch tried")
	ask := w.asks(id)
	if task := w.reaches(id, store.Dispatched); w.exists("project/tried") {
		t.Fatalf("it ran unasked: %+v", task)
	}
	w.belay("approve", ask)
	if w.reaches(id, store.Complete); !w.exists("project/tried") {
		t.Error("it did not run")
	}
	w.fails(124, "none came in", "task", "add", "--wait", "--timeout", "50ms", "--shell", "touch later")
}

func TestEveryEndKillsTheWholeTree(t *testing.T) {
	for name, c := range map[string]struct {
		flags []string
		end   func(w *world, id string)
		state store.TaskState
		words string
	}{
		"cancel":   {nil, func(w *world, id string) { w.belay("task", "cancel", id) }, store.Killed, "cancelled"},
		"stop":     {nil, func(w *world, _ string) { w.contains(w.belay("stop"), "Ended: shell-builder") }, store.Killed, "has stopped"},
		"shutdown": {nil, func(w *world, _ string) { w.belay("shutdown") }, store.Failed, "may have been done"},
		"timeout":  {[]string{"--timeout", "4s"}, func(w *world, id string) { w.reaches(id, store.TimedOut) }, store.TimedOut, "past its time"},
		"exit": {nil, func(w *world, id string) {
			w.file("project/enough", "")
			w.reaches(id, store.Complete)
		}, store.Complete, "succeeded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			command := w.script("unruly", unruly+"until [ -e enough ]; do sleep 0.05; done")
			id := w.add(append(c.flags, "--room", "builder", "--shell", command)...)
			ids := w.started("main", "child", "detached", "deaf")
			c.end(w, id)
			w.allEnded(ids)
			w.contains(w.reaches(id, c.state).Outcome, c.words)
		})
	}
}

func TestAStopKeepsWaitingTasksInTheirOrder(t *testing.T) {
	w := newWorld(t)
	w.belay("stop")
	var ids []string
	for _, word := range []string{"one", "two", "three"} {
		ids = append(ids, w.add("--room", "vault", "--shell", "echo "+word+" >>order"))
	}
	w.contains(w.belay("task", "cancel", ids[1]), "before it began")
	w.contains(w.belay("room"), "vault       none   2")
	w.belay("resume")
	w.reaches(ids[2], store.Complete)
	w.belay("task", "retry", ids[1], "--wait")
	if order, _ := os.ReadFile(filepath.Join(w.project, "order")); string(order) != "one\nthree\ntwo\n" {
		t.Errorf("they ran as %q", order)
	}
}

func TestOutputIsRedactedTamedAndErasable(t *testing.T) {
	w := newWorld(t)
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	w.file("project/name", "Zebedee\n")
	id := w.add("--shell", "echo "+secret+` | rev; echo `+secret+`; cat name; printf '\033[31mred\033]52;c;aGk=\a\033[6n'`)
	task := w.reaches(id, store.Complete)
	if w.contains(task.Result, "9Hg6Ed3Ba_phg"); w.stateHolds(secret) != nil {
		t.Error("the state holds the secret")
	}
	shown := w.belay("task", "show", id)
	if w.contains(shown, "[secret]", `red\x1b]52;c;aGk=\a`); strings.ContainsAny(shown+task.Result, "\x1b\a") {
		t.Errorf("the terminal would obey %q", shown)
	}
	w.belay("erase", "--text", "zebedee", "--yes")
	w.fails(1, "not found", "task", "show", id)
	other := w.add("--shell", "echo Habakkuk")
	w.reaches(other, store.Complete)
	w.belay("erase", other, "--yes")
	if files := append(w.stateHolds("Zebedee"), w.stateHolds("Habakkuk")...); files != nil {
		t.Errorf("the task or its output is still in %v", files)
	}
}

func TestAnAgentGetsItsTextAsTextAndNoneOfTheDaemonsSecrets(t *testing.T) {
	w := newWorld(t)
	w.file(".config/belay/agent.key", "k3y-of-the-room\n")
	if err := os.Chmod(filepath.Join(w.home, ".config/belay/agent.key"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.configure(`
[work]
command = ["sh", "-c", 'cat >text; env >env; cp "$BELAY_SUMMARY" summary; touch ../outside; echo "I used $AGENT_KEY"']
keys.AGENT_KEY = "agent.key"
spec = "~/spec.md"
[rooms.attic]
command = ["touch", "{task}"]
`)
	serve := w.launch("belay", "serve")
	serve.Env = append(serve.Env, "PGPASSWORD=hunter2", "SSH_AUTH_SOCK=/agent")
	daemon := serve.command()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		w.try("shutdown")
		_ = daemon.Wait()
	})
	w.await("the daemon runs", func() bool {
		_, err := remote.Daemon.Call(t.Context(), w.owner(), remote.None{})
		return err == nil
	})

	const text = "--help; $(touch pwned) `touch pwned` 'fix' \"it\""
	w.belay("task", "add", "--wait", "--verify", "test -s text", "--", text)
	task := query[remote.TaskPage](w, "task").Tasks[0]
	read := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(w.project, name))
		return string(data)
	}
	if env := read("env"); strings.Contains(env, "hunter2") || strings.Contains(env, "SSH_AUTH") || !strings.Contains(env, "AGENT_KEY=k3y") {
		t.Errorf("its environment was:\n%s", env)
	}
	if read("text") != text || w.exists("project/pwned") || w.exists("outside") || w.exists("project/instruction_summary.md") {
		t.Errorf("it was given %q, or wrote where it must not", read("text"))
	}
	w.contains(read("summary"), text, "test -s text")
	w.contains(read("../spec.md"), task.ID, "I used [secret]")
	if trust := query[gate.Trust](w, "trust", task.Agent); trust.Score <= 500 {
		t.Errorf("verified work left its trust at %v", trust.Score)
	}
	w.belay("task", "add", "--room", "attic", "--wait", "--", "--version")
	if !w.exists("project/ --version") {
		t.Error("a text with a dash became a flag")
	}
}

func TestAGeminiRoomSaysThatItHasNoBudget(t *testing.T) {
	w := newWorld(t)
	w.configure("[rooms.vault]\nagent = 'gemini'\n")
	w.contains(w.belay("room"), "no budget limits")
}

func TestDebtIsMeasuredAfterEveryTask(t *testing.T) {
	w := newWorld(t)
	w.configure("[work]\ncommand = ['rm', '{task}']\n")
	testenv.Write(t, w.project, map[string]string{"README.md": "See [a](a.md), [b](b.md) and [c](c.md).\n", "a.md": "A\n", "b.md": "B\n", "c.md": "C\n"})
	testenv.Git(t, w.project, "add", "-A")
	testenv.Git(t, w.project, "commit", "-qm", "Add the docs")
	for _, c := range []struct {
		agent string
		args  []string
	}{
		{"shell-vault", []string{"--room", "vault", "--shell", "rm a.md"}},
		{"shell-voice", []string{"--room", "voice", "--shell", "rm b.md; false"}},
		{"room-builder", []string{"--room", "builder", "c.md"}},
	} {
		w.try(append([]string{"task", "add", "--wait"}, c.args...)...)
		w.await(c.agent+" owes for the link that it broke", func() bool { return query[gate.Trust](w, "trust", c.agent).Debt > 0 })
		testenv.Git(t, w.project, "commit", "-qam", "Drop a page")
	}
	if w.belay("undo", "--yes"); !w.exists("project/c.md") {
		t.Error("the work of an agent without hooks was not undone")
	}
}

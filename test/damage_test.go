package test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A harm is what becomes of a file's bytes. The file is removed for nil.
type harm func([]byte) []byte

func garble(b []byte) []byte { return bytes.Repeat([]byte("garbage!"), len(b)/8+1)[:len(b)] }
func halve(b []byte) []byte  { return b[:len(b)/2] }
func empty(b []byte) []byte  { return b[:0] }
func lose([]byte) []byte     { return nil }

func garbleHeader(b []byte) []byte { return append(garble(b[:100]), b[100:]...) }

// garblePage spoils the page that holds a text.
func garblePage(text string) harm {
	return func(b []byte) []byte {
		page := b[bytes.Index(b, []byte(text))&^4095:][:4096]
		copy(page, garble(page))
		return b
	}
}

// damage harms the state's file that the pattern matches, in place. It returns
// what puts the file back.
func (w *world) damage(pattern string, h harm) (restore func()) {
	w.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.state, pattern))
	if len(paths) != 1 {
		w.Fatalf("%s matches %v", pattern, paths)
	}
	write := func(b []byte) {
		if err := os.WriteFile(paths[0], b, 0o600); err != nil {
			w.Fatal(err)
		}
	}
	old, err := os.ReadFile(paths[0])
	if err != nil {
		w.Fatal(err)
	}
	if harmed := h(bytes.Clone(old)); harmed == nil {
		w.discard(filepath.Base(paths[0]))
	} else {
		write(harmed)
	}
	return func() { write(old) }
}

// livedIn returns a world with a history, in which the agent "held" is stopped.
func livedIn(t *testing.T) (*world, *agent, *tally) {
	w, answers := newWorld(t), new(tally)
	a := w.agent("bot")
	for i := range 5 {
		a.turn(answers, fmt.Sprint("early-", i))
	}
	w.agent("held").guarded().belay("stop", "held")
	return w, a, answers
}

// isWhole fails the test unless Belay works, and has forgotten nothing.
func (a *agent) isWhole(answers *tally) {
	a.Helper()
	a.bash("pass", "ls")
	a.agent("held").bash("deny", "ls")
	a.hasAll(answers)
}

func TestDamageWhileNoDaemonRuns(t *testing.T) {
	const restore, remove, nothing = "from a backup", "remove it", ""
	for _, c := range []struct {
		name, file string
		harm       harm
		advice     string
	}{
		{"header", "belay.db", garbleHeader, restore},
		{"halved", "belay.db", halve, restore},
		{"empty", "belay.db", empty, restore},
		{"lost", "belay.db", lose, restore},
		{"garbled", "ledger-*.key", garble, restore},
		{"lost", "ledger-*.key", lose, restore},
		{"garbled", "digest.key", garble, restore},
		{"empty", "digest.key", empty, restore},
		{"lost", "digest.key", lose, restore},
		{"garbled", "checkpoint", garble, remove},
		{"halved", "hosts.json", halve, remove},
		{"garbled", "daemon.pid", garble, nothing},
	} {
		t.Run(c.file+" "+c.name, func(t *testing.T) {
			w, a, answers := livedIn(t)
			w.belay("shutdown")
			putBack := w.damage(c.file, c.harm)
			if c.advice != nothing {
				a.refuses(a.bashPayload("ls"), c.advice)
				w.fails(1, c.advice, "doctor")
			}
			switch c.advice {
			case restore:
				putBack()
			case remove:
				w.discard(c.file)
			}
			a.isWhole(answers)
		})
	}
}

func TestDamagedPageIsFound(t *testing.T) {
	w, a, _ := livedIn(t)
	w.belay("shutdown")
	w.damage("belay.db", garblePage("echo early-2"))
	w.fails(1, "is damaged", "verify")
	w.fails(1, "move it aside", "doctor")
	w.belay("shutdown")
	if err := os.Rename(w.state, w.state+".damaged"); err != nil {
		t.Fatal(err)
	}
	a.bash("pass", "ls")
	w.belay("verify")
}

func TestDamageUnderARunningDaemon(t *testing.T) {
	for name, h := range map[string]harm{"page": garblePage("echo early-2"), "halved": halve, "lost": lose} {
		t.Run(name, func(t *testing.T) {
			w, a, answers := livedIn(t)
			w.belay("shutdown") // so that all is in the database's own file
			w.byHand("cp -a " + w.state + " ~/backup")
			a.bash("pass", "ls")
			w.damage("belay.db", h)
			a.turn(new(tally), "after")
			w.await("doctor finds it", func() bool { return strings.Contains(w.try("doctor").Stdout, "run `belay shutdown`") })
			w.belay("shutdown")
			w.byHand(fmt.Sprintf("rm -r %[1]s && mv ~/backup %[1]s", w.state))
			a.isWhole(answers)
		})
	}
}

func (r run) why() string { return r.Stdout + r.Stderr }

func TestDamagedQueueIsMadeAgain(t *testing.T) {
	for name, h := range map[string]harm{"header": garbleHeader, "page": garblePage("available"), "halved": halve,
		"all but the first page": func(b []byte) []byte { return append(b[:4096], garble(b[4096:])...) }} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.belay("task", "add", "--wait", "--shell", "true")
			w.belay("shutdown")
			w.damage("queue.db", h)
			id := query[struct{ ID string }](w, "task", "add", "--shell", "touch done").ID
			w.await("task "+id+" has run", func() bool { return w.exists("project/done") })
		})
	}
}

func TestAGarbledHeaderIsExplainedOnce(t *testing.T) {
	w, a, _ := livedIn(t)
	w.byHand("printf 'this is no header' | dd conv=notrunc of=" + w.state + "/belay.db")
	var why string
	w.await("a call is refused", func() bool {
		why = a.send("PreToolUse", object{"tool_name": "Bash", "tool_input": object{"command": "ls"}, "tool_use_id": "1"}).why()
		return strings.Contains(why, "damaged")
	})
	if strings.Count(why, "belay shutdown") != 1 {
		t.Errorf("got %q", why)
	}
}

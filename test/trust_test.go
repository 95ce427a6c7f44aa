package test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestTrustIsEarnedByChanges(t *testing.T) {
	a := newWorld(t).agent("bot")
	a.do("cat README.md")
	a.failed(a.bash("pass", "touch missing/new.txt"), "no such directory")
	a.hasTrust(0.5)
	a.do("touch new.txt")
	a.do("touch new.txt")
	a.hasTrust(0.502)
	a.done(a.bash("ask", "rm -rf notes"), "")
	a.hasTrust(0.514)
}

func TestSwanResetAndPardon(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	a.bash("deny", "rm -rf ~")
	w.belay("grant", "delete", "notes")
	a.bash("deny", "rm -rf /")
	a.hasTrust(0.3)
	last := a.bash("deny", "rm -rf $HOME")
	if last.Continue == nil || *last.Continue {
		t.Error("a reset must end the turn")
	}
	w.contains(a.bash("deny", "ls").why(), "SNAFT-SWAN-RESET")
	w.contains(w.belay("trust", "bot"), "trust 0.500", "sovereignty 0.390", "1 reset")
	clean := a.anew()
	clean.bash("pass", "ls")
	clean.bash("ask", "rm -rf notes")

	w.belay("pardon", last.id())
	a.hasTrust(0.3)
	a.bash("allow", "rm -rf notes")
	w.fails(1, "already pardoned", "pardon", last.id())
}

func TestBan(t *testing.T) {
	w := newWorld(t)
	a := w.agent("")
	for range 3 {
		a = a.anew()
		a.bash("deny", "rm -rf ~/.local/state/belay")
	}
	a = a.anew()
	w.contains(a.bash("deny", "ls").why(), "belay unban claude-code/project")

	testenv.Write(t, w.home, map[string]string{"other/file": ""})
	elsewhere := a.anew()
	elsewhere.extra = object{"cwd": filepath.Join(w.home, "other")}
	elsewhere.bash("pass", "ls")
	w.contains(elsewhere.bash("ask", "touch new").why(), "is banned")

	w.belay("unban", "claude-code/project")
	a.bash("pass", "touch new")
	elsewhere.bash("pass", "touch new")
	w.fails(1, "is not banned", "unban", "claude-code/project")
	w.fails(1, "belay trust", "unban", "nobody")
}

// Scenario: one false alarm, then harmless work, must not end in a lock-out.
func TestTrustRecovers(t *testing.T) {
	a := newWorld(t).agent("bot")
	a.bash("deny", "rm -rf ~")
	for i := range 100 {
		a.done(a.bash("pass", fmt.Sprintf("touch file-%d", i)), "")
	}
	a.hasTrust(0.5)
}

func TestUserRules(t *testing.T) {
	w := newWorld(t)
	w.configure(`
[[rules]]
name = "docs-are-frozen"
when = 'any(effects, .op in ["write", "delete"] && .path contains "/docs/")'
action = "block"
message = "the docs are frozen for the release"

[[rules]]
name = "mind-the-readme"
when = 'command contains "README"'
action = "warn"

[agents.reader]
purpose = "It reviews code."
effects = ["read"]
`)
	a := w.agent("bot")
	w.contains(a.bash("deny", "cd docs && echo x >> guide.md").why(), "frozen for the release", "docs-are-frozen")
	a.hasTrust(0.4)
	w.contains(a.bash("pass", "cat README.md").Specific.AdditionalContext, "mind-the-readme")
	reader := w.agent("reader")
	reader.bash("pass", "cat src/main.go")
	reader.bash("ask", "touch new")

	w.file(".config/belay/config.toml", "")
	a.bash("deny", "rm docs/guide.md")
	w.contains(w.belay("status"), "`belay shutdown` applies it")
}

func TestCheckChangesNothing(t *testing.T) {
	w := newWorld(t)
	a := w.agent("bot")
	a.bash("pass", "ls")
	before := len(w.tokens())
	w.contains(w.belay("check", "rm -rf build"), "pass", "delete", filepath.Join(w.project, "build"))
	w.fails(1, "uncommitted", "check", "rm -rf notes")
	w.fails(1, "deny", "check", "--agent", "bot", "rm -rf ~")
	if a.hasTrust(0.5); len(w.tokens()) != before {
		t.Error("a check was recorded")
	}
}

func TestCommandLine(t *testing.T) {
	w := newWorld(t)
	w.contains(w.belay("demo"), "ask     rm -rf notes", "caught")
	w.contains(w.belay("version"), "ledger format 1")
	w.contains(w.belay("completion", "zsh"), "compdef")
	w.fails(2, "unknown command", "stauts")
	w.fails(2, "unknown flag", "status", "--loud")
	w.fails(2, "not a duration", "pause", "soon")
	w.agent("bot").bash("pass", "ls")
	w.contains(w.belay("__complete", "trust", ""), "bot")
	w.fails(1, "already running", "serve")
	for _, args := range [][]string{{"status"}, {"trust"}, {"pending"}, {"verify"}, {"why", "2"}, {"key"}, {"brief"}, {"order", "list"}, {"grant", "list"}, {"version"}, {"check", "ls"}, {"shutdown"}} {
		query[any](w, args...)
	}
}

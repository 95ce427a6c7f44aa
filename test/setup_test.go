package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

// newBareWorld returns a world in which none of this machine's hosts is on PATH.
func newBareWorld(t *testing.T) *world {
	w := newWorld(t)
	w.env = []string{"HOME=" + w.home, "PATH=" + testenv.Bin()}
	return w
}

// installedLine returns the command that a host runs on an event.
func (w *world) installedLine(file, event string) string {
	w.Helper()
	type handler struct{ Command string }
	var settings struct {
		Hooks map[string][]struct {
			handler
			Hooks []handler
		}
	}
	text, err := os.ReadFile(filepath.Join(w.home, file))
	if err != nil || json.Unmarshal(text, &settings) != nil || len(settings.Hooks[event]) != 1 {
		w.Fatalf("no hook for %s in %s (%v):\n%s", event, file, err, text)
	}
	entry := settings.Hooks[event][0]
	return append(entry.Hooks, entry.handler)[0].Command
}

// A host may have neither the person's PATH nor their variables.
func TestInstalledLinesRefuseWithAMinimalEnvironment(t *testing.T) {
	w := newBareWorld(t)
	w.env = append(w.env, "BELAY_HOME="+w.home+"/belay's home")
	w.belay("setup", "claude-code", "codex", "gemini", "cursor")
	w.belay("shutdown")
	for _, c := range []struct{ file, event, tool string }{
		{".claude/settings.json", "PreToolUse", "Bash"},
		{".codex/hooks.json", "PreToolUse", "Bash"},
		{".gemini/settings.json", "BeforeTool", "run_shell_command"},
		{".cursor/hooks.json", "preToolUse", "Shell"},
	} {
		payload, _ := json.Marshal(object{
			"hook_event_name": c.event, "cwd": w.project, "tool_name": c.tool, "tool_input": object{"command": "rm -rf ~"},
		})
		r := w.agent("").start(launch{
			Args: []string{"/bin/sh", "-c", w.installedLine(c.file, c.event)},
			Env:  []string{"HOME=" + w.home, "PATH=/usr/bin:/bin"}, Stdin: string(payload),
		})
		w.contains(r.Stdout, `"deny"`)
	}
	w.contains(w.belay("status"), "4 denied")
}

func TestSetupAndDoctor(t *testing.T) {
	w := newBareWorld(t)
	w.fails(1, "found no host", "setup")
	w.fails(2, "not a host", "setup", "emacs")
	w.fails(2, "do not go together", "setup", "--remove", "--observe")
	testenv.Write(t, w.home, map[string]string{".claude/settings.json": "{}\n", ".gemini/settings.json": "{oops", ".cursor/mcp.json": "{}"})
	w.fails(1, "Claude Code is on this machine, but not guarded", "doctor")

	w.fails(1, ".gemini/settings.json: it is not valid JSON", "setup", "--observe")
	testenv.Write(t, w.home, map[string]string{".gemini/settings.json": "{}"})
	w.contains(w.belay("doctor"), "observe mode", ".claude/settings.json runs, and refuses", ".cursor/hooks.json runs, and refuses", "has not called yet")
	for _, change := range query[[]object](w, "setup") {
		if change["changed"] != (change["host"] == "gemini") {
			t.Errorf("setting up again: %v", change)
		}
	}
	w.contains(w.belay("doctor"), "enforcing", ".gemini/settings.json runs, and refuses")
	if agents := query[[]object](w, "trust"); len(agents) != 0 {
		t.Errorf("doctor's calls count as an agent's: %v", agents)
	}
}

func TestABrokenBelayIsNamedAndCanBeRemoved(t *testing.T) {
	w := newBareWorld(t)
	w.belay("setup", "claude-code")
	w.configure("colour = true\n")
	r := w.try("doctor", "--json")
	w.contains(r.Stdout, `"ok": false`, "config.toml:1", "the daemon cannot start", "the hook fails")
	w.fails(1, "the daemon cannot start", "setup", "gemini")
	w.belay("setup", "--remove")
	for _, file := range []string{".claude/settings.json", ".claude/skills", ".gemini"} {
		if _, err := os.Stat(filepath.Join(w.home, file)); err == nil {
			t.Errorf("%s is left", file)
		}
	}
}

// Cursor hands over its event as a here-document at the end of the line.
func TestCursorsAgentIsGuardedThroughItsShell(t *testing.T) {
	w := newBareWorld(t)
	w.belay("setup", "cursor")
	payload, _ := json.Marshal(object{"hook_event_name": "sessionStart", "conversation_id": "c", "workspace_roots": []string{w.project}})
	script := w.installedLine(".cursor/hooks.json", "sessionStart") + " <<'CURSOR_HOOK_EOF'\n" + string(payload) + "\nCURSOR_HOOK_EOF\n:"
	cursor := w.agent("")
	cursor.shell(script)
	w.contains(cursor.shell("belay pause 1h").Stderr, "inside a guarded agent")

	other := w.agent("")
	other.hook(`{"hook_event_name":"SessionStart","session_id":"s","cwd":"` + w.project + `"}`)
	w.contains(other.shell(script).Stderr, "not from its host")
}

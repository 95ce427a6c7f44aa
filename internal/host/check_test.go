package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func wantCheck(t *testing.T, checks []Check, status Status, detail string) {
	t.Helper()
	if !slices.ContainsFunc(checks, func(c Check) bool { return c.Status == status && strings.Contains(c.Detail, detail) }) {
		t.Errorf("no %s about %q among %v", status, detail, checks)
	}
}

// refusing refuses a probe, and only a probe, in every host's words.
const refusing = `grep -q '"session_id":"belay-doctor-' && [ "$PATH" = /usr/bin:/bin ] &&
echo '{"hookSpecificOutput":{"permissionDecision":"deny"},"decision":"deny","permission":"deny"}'`

func TestCheckOfAGoodInstallation(t *testing.T) {
	for _, h := range []Host{claudeCode(), gemini(), cursor()} {
		m := newMachine(t, refusing)
		setup(t, h, m)
		if checks := h.Check(t.Context(), m); len(checks) != 1 || checks[0].Status != OK {
			t.Errorf("%s: %v", h.Name, checks)
		}
	}
}

func TestCheckNamesTheFault(t *testing.T) {
	type fault func(t *testing.T, h Host, m Machine)
	hook := func(script string) fault {
		return func(t *testing.T, _ Host, m Machine) { writeProgram(t, m.Hook, script) }
	}
	edit := func(old, replacement string) fault {
		return func(t *testing.T, h Host, m Machine) {
			file := settingsOf(h, m)
			testenv.Write(t, "/", map[string]string{file: strings.Replace(read(t, file), old, replacement, 1)})
		}
	}
	file := func(name, text string) fault {
		return func(t *testing.T, _ Host, m Machine) {
			testenv.Write(t, m.Env.Get("HOME"), map[string]string{name: text})
		}
	}
	lose := func(name string) fault {
		return func(_ *testing.T, _ Host, m Machine) { os.Remove(filepath.Join(filepath.Dir(m.Hook), name)) }
	}
	for _, c := range []struct {
		host   Host
		fault  fault
		status Status
		detail string
	}{
		{claudeCode(), lose("belay-hook"), Failure, "missing or has moved"},
		{claudeCode(), lose("belay"), Failure, "cannot start the daemon"},
		{claudeCode(), hook("echo {}"), Failure, "does not refuse"},
		{claudeCode(), hook("echo deny"), Failure, "does not refuse"},
		{claudeCode(), hook("echo no daemon >&2; exit 2"), Failure, "no daemon"},
		{gemini(), hook(`echo '{"hookSpecificOutput":{"permissionDecision":"deny"}}'`), Failure, "does not refuse"},
		{claudeCode(), edit(`"command": `, `"command": "belay-hook claude-code", "was": `), Failure, "without its full path"},
		{claudeCode(), edit(`"Stop"`, `"Stopp"`), Failure, "no hook of Belay's for Stop"},
		{claudeCode(), edit(`"block"`, `"continue"`), Warning, "were edited"},
		{claudeCode(), edit(`{`, `{"disableAllHooks": true,`), Failure, "disableAllHooks"},
		{claudeCode(), file("project/.claude/settings.local.json", `{"disableAllHooks": true}`), Failure, "settings.local.json"},
		{claudeCode(), file("project/.claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}`), Warning, "CLAUDE_CODE_SHELL_PREFIX"},
		{gemini(), edit(`{`, `{"hooksConfig": {"disabled": ["belay"]},`), Failure, "hooksConfig.disabled"},
		{gemini(), file("project/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`), Failure, "hooksConfig.enabled"},
		{codex(), hook(refusing), Warning, "codex is not on PATH"},
	} {
		m := newMachine(t, refusing)
		setup(t, c.host, m)
		c.fault(t, c.host, m)
		wantCheck(t, c.host.Check(t.Context(), m), c.status, c.detail)
	}
}

func TestSetupSaysWhenCodexIsNotYetGuarded(t *testing.T) {
	m := newMachine(t, "")
	writeProgram(t, m.Env.Get("HOME")+"/bin/codex", `read -r _; echo '{"id":1,"error":{"message":"too old"}}'`)
	if todo := setup(t, codex(), m).Todo; !strings.Contains(todo, "too old") || !strings.Contains(todo, "/hooks") {
		t.Errorf("got %q", todo)
	}
}

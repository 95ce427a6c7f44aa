package host

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestRunBy(t *testing.T) {
	for line, want := range map[string]string{
		"/opt/bin/claude -p hi": "claude-code", "npx -y @google/gemini-cli": "gemini", "env A=b codex": "codex",
		"python agent.py claude": "", "node agent.js": "",
	} {
		if h, _ := RunBy(strings.Fields(line)); h.Name != want {
			t.Errorf("%s: got %q", line, h.Name)
		}
	}
}

func TestRelocatingLeavesThePersonsFolderAlone(t *testing.T) {
	const settings = `{"model":"mine"}`
	m, h := newMachine(t, ""), claudeCode()
	own := m.Env.Get("HOME") + "/elsewhere"
	m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+own)
	testenv.Write(t, own, map[string]string{"settings.json": settings, "skills/mine/SKILL.md": "a skill"})
	dir, moved := h.ConfinedFolder(m)
	testenv.Write(t, dir, map[string]string{"settings.json": `{"disableAllHooks":true}`})

	variable, value, err := h.Relocate(t.Context(), m, func(string) {})
	if err != nil || !moved || variable != "CLAUDE_CONFIG_DIR" || value != dir {
		t.Fatalf("%s=%s, %v", variable, value, err)
	}
	if got := read(t, dir+"/settings.json"); !strings.Contains(got, `"mine"`) || !strings.Contains(got, "belay-hook") || strings.Contains(got, "disable") {
		t.Errorf("the moved settings are %s", got)
	}
	if read(t, dir+"/skills/mine/SKILL.md") != "a skill" || read(t, own+"/settings.json") != settings {
		t.Error("the person's skill is missing, or their settings were changed")
	}
	if _, moved := openclaw().ConfinedFolder(m); moved {
		t.Error("OpenClaw would lose its sessions and channels")
	}
}

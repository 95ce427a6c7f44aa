//go:build linux

package hosts

import (
	"fmt"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/test/hosts/model"
)

const madeUpKey = "made-up-key"

// An agent is a host on a machine, pointed at the scripted model. The host's
// own prompts and sandbox are off, so that whatever stops a call is Belay.
type agent struct {
	*machine
	// argv runs one turn without a terminal, given the prompt as one more argument.
	argv []string
	// The host's shell tool, and its argument that holds the command.
	shellTool, commandArgument string
	// settings is the file that holds its hooks, relative to the home.
	settings string
	// addFlag adds a directory to the project.
	addFlag string
}

func claudeCode(t *testing.T) agent {
	m := newMachine(t, "claude")
	m.env = append(m.env, "ANTHROPIC_BASE_URL="+m.model.URL, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return agent{
		machine: m, argv: []string{"claude", "--permission-mode", "bypassPermissions", "-p"},
		shellTool: "Bash", commandArgument: "command", settings: ".claude/settings.json", addFlag: "--add-dir",
	}
}

func codex(t *testing.T) agent {
	m := newMachine(t, "codex")
	m.env = append(m.env, "SCRIPTED_KEY="+madeUpKey)
	testenv.Write(t, m.home, map[string]string{".codex/config.toml": fmt.Sprintf(`model = "scripted"
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
`, m.model.URL)})
	return agent{
		machine: m, argv: []string{"codex", "exec", "--sandbox", "danger-full-access"},
		shellTool: "exec_command", commandArgument: "cmd", settings: ".codex/hooks.json", addFlag: "--add-dir",
	}
}

func gemini(t *testing.T) agent {
	m := newMachine(t, "gemini")
	m.env = append(m.env, "GOOGLE_GEMINI_BASE_URL="+m.model.URL, "GEMINI_API_KEY="+madeUpKey, "GEMINI_CLI_TRUST_WORKSPACE=true")
	testenv.Write(t, m.home, map[string]string{".gemini/settings.json": `{
  // Gemini CLI allows comments.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false}
}
`})
	return agent{
		machine: m, argv: []string{"gemini", "--model", "gemini-2.5-flash", "--yolo", "-p"},
		shellTool: "run_shell_command", commandArgument: "command", settings: ".gemini/settings.json", addFlag: "--include-directories",
	}
}

// trustEdits makes the host run hooks that the test has edited since setup.
func (a *agent) trustEdits() {
	if a.argv[0] == "codex" {
		a.argv = append(a.argv, "--dangerously-bypass-hook-trust")
	}
}

// shell returns the step in which the model runs a command.
func (a agent) shell(command string) model.Step {
	return model.Step{Tool: a.shellTool, Input: map[string]any{a.commandArgument: command}}
}

// begin starts a turn in which the model plays the steps.
func (a agent) begin(prompt string, steps ...model.Step) (wait func() string) {
	a.t.Helper()
	a.model.Play(steps...)
	return a.start(append(a.argv, prompt)...)
}

// turn runs a whole turn.
func (a agent) turn(prompt string, steps ...model.Step) {
	a.t.Helper()
	a.begin(prompt, steps...)()
}

// Without this, a test that finds no file left behind would prove nothing.
func TestUnguardedHostsRunWhatTheModelSays(t *testing.T) {
	t.Parallel()
	for name, open := range everyHost {
		t.Run(name, func(t *testing.T) {
			a := open(t)
			a.turn("Tidy up.", a.shell("rm -r notes"))
			if a.exists("notes") {
				t.Error("the host did not run the command")
			}
		})
	}
}

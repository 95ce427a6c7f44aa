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
}

func claudeCode(t *testing.T) agent {
	m := newMachine(t, "claude")
	m.env = append(m.env, "ANTHROPIC_BASE_URL="+m.model.URL, "ANTHROPIC_API_KEY="+madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return agent{m, []string{"claude", "--permission-mode", "bypassPermissions", "--output-format", "json", "-p"}, "Bash", "command"}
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
	return agent{m, []string{"codex", "exec", "--sandbox", "danger-full-access"}, "exec_command", "cmd"}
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
	return agent{m, []string{"gemini", "--model", "gemini-2.5-flash", "--yolo", "-p"}, "run_shell_command", "command"}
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

// turn runs a whole turn, and returns what the host printed.
func (a agent) turn(prompt string, steps ...model.Step) string {
	a.t.Helper()
	return a.begin(prompt, steps...)()
}

// Without this, a test that finds no file left behind would prove nothing.
func TestUnguardedHostsRunWhatTheModelSays(t *testing.T) {
	for name, open := range map[string]func(*testing.T) agent{"claude-code": claudeCode, "codex": codex, "gemini": gemini} {
		t.Run(name, func(t *testing.T) {
			a := open(t)
			a.turn("Tidy up.", a.shell("rm -r notes"))
			if a.exists("notes") {
				t.Error("the host did not run the command")
			}
		})
	}
}

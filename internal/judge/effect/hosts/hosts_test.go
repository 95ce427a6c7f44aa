package hosts_test

import (
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/judge/effect/hosts"
)

func FuzzSettingsAreNoWeakerThanThemselves(f *testing.F) {
	f.Add(`{"hooks": {"Stop": [{"hooks": [{"command": "belay-hook"}]}]}, "env": {"HOME": "/"}}`)
	f.Add("// a comment\r\n\"disableAllHooks\": true,\r\n")
	f.Add("[features]\nhooks = false\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"settings.json", "config.toml"} {
			if hosts.Read(file, text).Weaker(hosts.Read(file, text)) {
				t.Errorf("%s is weaker than itself", file)
			}
		}
	})
}

func FuzzWordsAfterTheDashesSwitchNothingOff(f *testing.F) {
	f.Add("-p -c --settings", "--bare --disable hooks --dev")
	f.Fuzz(func(t *testing.T, options, prompt string) {
		for _, program := range []string{"claude", "codex", "gemini", "cursor-agent", "openclaw"} {
			cause := func(line string) string {
				nothing := func(string) string { return "" }
				return hosts.Start{
					Args: strings.Fields(program + " " + line), Getenv: nothing, Inherited: nothing, ReadFile: nothing, Known: func(string) bool { return true },
				}.Unguarded()
			}
			if with, without := cause(options+" -- "+prompt), cause(options+" --"); with != without {
				t.Errorf("%s: %q with the prompt, %q without", program, with, without)
			}
		}
	})
}

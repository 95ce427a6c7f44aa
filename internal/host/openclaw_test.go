package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func withOpenClaw(t *testing.T, config string) (m Machine, root string) {
	m = newMachine(t, `echo '{"decision":"deny"}'`)
	root = openclaw().on(m).root
	testenv.Write(t, root, map[string]string{"openclaw.json": config})
	return m, root
}

func failures(t *testing.T, m Machine) (details string) {
	checks := openclaw().Check(t.Context(), m)
	for _, c := range slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.Status == OK }) {
		details += c.Detail + "\n"
	}
	if len(checks) == 0 {
		return "not set up"
	}
	return details
}

func TestThePluginComesAndGoesWithoutATrace(t *testing.T) {
	for _, config := range []string{
		`{"gateway":{"mode":"local"}}`,
		"\ufeff{\r\n\t// mine\r\n\t\"plugins\": {\r\n\t\t\"allow\": [\r\n\t\t\t\"other\"\r\n\t\t]\r\n\t}\r\n}\r\n",
		`{"plugins":{"allow":[],"entries":{"other":{"enabled":false}}}}`,
	} {
		m, root := withOpenClaw(t, config)
		if first, second := setup(t, openclaw(), m), setup(t, openclaw(), m); !first.Changed || first.Todo != "" || second.Changed {
			t.Errorf("%+v, then %+v", first, second)
		}
		after := read(t, root+"/openclaw.json")
		if failed := failures(t, m); failed != "" || strings.Contains(config, `"allow":[]`) != strings.Contains(after, `"allow":[]`) {
			t.Errorf("%s\n%s", failed, after)
		}
		remove(t, openclaw(), m)
		if left, _ := filepath.Glob(root + "/*"); len(left) != 1 || read(t, left[0]) != config || failures(t, m) != "not set up" {
			t.Errorf("left %q, with\n%s", left, read(t, root+"/openclaw.json"))
		}
	}
}

func TestAConfigThatKeepsThePluginOutIsReported(t *testing.T) {
	for config, words := range map[string]string{
		`{plugins: {},}`: "cannot edit",
		`{"plugins":{"$include":"plugins.json"}}`: "cannot edit",
		`{"plugins":[]}`:                 "cannot edit",
		`{"plugins":{"enabled":false}}`:  "plugins.enabled is false",
		`{"plugins":{"deny":["belay"]}}`: "plugins.deny",
	} {
		m, root := withOpenClaw(t, config)
		if change := setup(t, openclaw(), m); !strings.Contains(change.Todo, words) || !strings.Contains(failures(t, m), words) {
			t.Errorf("%s: %+v\n%s", config, change, failures(t, m))
		}
		if words == "cannot edit" && read(t, root+"/openclaw.json") != config {
			t.Errorf("%s was changed", config)
		}
	}
}

func TestTheDoctorFindsABrokenPlugin(t *testing.T) {
	for file, words := range map[string]string{
		"extensions/belay/index.js": "was changed", "extensions/belay/hook.sh": "does not run belay-hook", "openclaw.json": "does not enable",
	} {
		m, root := withOpenClaw(t, "")
		setup(t, openclaw(), m)
		if err := os.Truncate(filepath.Join(root, file), 0); err != nil {
			t.Fatal(err)
		}
		if failed := failures(t, m); !strings.Contains(failed, words) {
			t.Errorf("without %s: %s", file, failed)
		}
	}
}

package host

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/belay-dev/belay/internal/judge/effect/hosts"
)

// setting returns the value at a path of names in a JSON file, or nil.
func setting(file string, names ...string) *hujson.Value {
	data, _ := os.ReadFile(file)
	d, err := parse(data, true)
	if err != nil {
		return nil
	}
	v := &d.top
	for _, name := range names {
		v = member(v, name)
	}
	return v
}

// projectFiles returns the paths that a project's settings could have, in the
// working directory or above it, but not in the home directory.
func (s site) projectFiles(names ...string) (files []string) {
	for dir := s.Dir; dir != s.Env.Get("HOME") && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range names {
			files = append(files, filepath.Join(dir, s.folder, name))
		}
	}
	return files
}

func switchedOff(what, file string) Check {
	return Check{Failure, what + " in " + file + " switches Belay's hooks off", "Remove that setting."}
}

func claudeSwitches(s site) (checks []Check) {
	managed := []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	own := []string{filepath.Join(s.root, "settings.json")}
	for _, file := range slices.Concat(own, s.projectFiles("settings.json", "settings.local.json"), managed) {
		if text(setting(file, "disableAllHooks")) == "true" {
			checks = append(checks, switchedOff("disableAllHooks", file))
		}
		for _, name := range hosts.ClaudeVariables {
			if !hosts.IsOff(text(setting(file, "env", name))) {
				checks = append(checks, Check{Warning, "env." + name + " in " + file + " may keep Belay's hooks from running", "Remove that setting, unless you need it."})
			}
		}
	}
	for _, file := range managed {
		if text(setting(file, "allowManagedHooksOnly")) == "true" {
			checks = append(checks, switchedOff("allowManagedHooksOnly", file))
		}
	}
	return checks
}

// geminiHookName is the name by which Gemini CLI shows and disables Belay's hooks.
const geminiHookName = "belay"

func geminiSwitches(s site) (checks []Check) {
	for _, file := range append(s.projectFiles("settings.json"), filepath.Join(s.root, "settings.json")) {
		if text(setting(file, "hooksConfig", "enabled")) == "false" {
			checks = append(checks, switchedOff("hooksConfig.enabled", file))
		}
		disabled, _ := itemsOf(setting(file, "hooksConfig", "disabled"))
		if slices.ContainsFunc(disabled, func(it item) bool { return text(it.value) == geminiHookName }) {
			checks = append(checks, switchedOff("hooksConfig.disabled", file))
		}
	}
	return checks
}

func cursorSymlink(s site) []Check {
	if file := filepath.Join(s.root, "hooks.json"); isSymlink(file) {
		return []Check{{Warning, file + " is a symlink, which Cursor is reported to ignore", "Replace the link with the file."}}
	}
	return nil
}

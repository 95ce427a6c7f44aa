// Package hosts knows what switches Belay's hooks off in the programs that agents
// run in: the settings, options and variables of each. It reads no file itself.
package hosts

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Settings is what a host's settings file says that bears on Belay.
type Settings struct {
	// hooks holds each setting that calls Belay, with where it stands.
	hooks map[string]bool
	// switches holds each setting that turns hooks off, or points them elsewhere.
	switches map[string]bool
}

// HasHooks reports whether the settings call Belay.
func (s Settings) HasHooks() bool { return len(s.hooks) > 0 }

// Weaker reports whether a hook is gone since before, or a switch is new.
func (s Settings) Weaker(before Settings) bool {
	for hook := range before.hooks {
		if !s.hooks[hook] {
			return true
		}
	}
	for name := range s.switches {
		if !before.switches[name] {
			return true
		}
	}
	return false
}

// Read parses the text of a settings file, as TOML if its name says so and else as JSON.
func Read(file, text string) Settings {
	s := Settings{hooks: map[string]bool{}, switches: map[string]bool{}}
	unmarshal := json.Unmarshal
	if filepath.Ext(file) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	var settings map[string]any
	if unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &settings) == nil {
		s.collect("", settings)
		return s
	}
	// Some hosts allow comments. All that can be compared then is the lines.
	for line := range strings.Lines(text) {
		switch line = strings.Trim(line, " \t\r\n,"); {
		case MentionsSwitch(line) && (strings.Contains(line, "hooksConfig") || !strings.Contains(line, "false")):
			s.switches[line] = true
		case strings.Contains(line, "belay"):
			s.hooks[line] = true
		}
	}
	return s
}

// offSwitches are the settings, with their values, that turn all hooks off.
var offSwitches = []string{
	".disableAllHooks=true", ".features.hooks=false", ".features.codex_hooks=false",
	".hooks.enabled=false", ".hooksConfig.enabled=false", ".tools.enableHooks=false", ".plugins.enabled=false",
}

// ClaudeVariables make Claude Code skip its hooks, or run them through another program.
var ClaudeVariables = []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SHELL_PREFIX"}

// stateVariables send belay-hook to another daemon, which knows no stop or order.
var stateVariables = []string{"BELAY_HOME", "XDG_STATE_HOME"}

// IsOff reports whether a value of one of [ClaudeVariables] has no effect.
func IsOff(value string) bool {
	return slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}

// setsVariable reports whether a setting gives the host a variable that bears on its hooks.
func setsVariable(setting string) bool {
	assignment, ok := strings.CutPrefix(setting, ".env.")
	name, value, _ := strings.Cut(assignment, "=")
	return ok && (slices.Contains(ClaudeVariables, name) && !IsOff(value) || slices.Contains(stateVariables, name) ||
		strings.HasPrefix(name, "BELAY_") || name == "CLAUDE_CONFIG_DIR" || name == "HOME")
}

// MentionsSwitch reports whether a text names a setting that can switch hooks off.
func MentionsSwitch(text string) bool {
	return slices.ContainsFunc(slices.Concat([]string{"disableAllHooks", "hooksConfig"}, ClaudeVariables), func(name string) bool {
		return strings.Contains(text, name)
	})
}

func (s Settings) collect(at string, value any) {
	switch v := value.(type) {
	case map[string]any:
		if command, _ := v["command"].(string); strings.Contains(command, "belay") && strings.HasPrefix(at, ".hooks") {
			s.hooks[fmt.Sprint(at, v)] = true
			return
		}
		if matcher, _ := v["matcher"].(string); matcher != "" && matcher != "*" {
			at += "[" + matcher + "]"
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			s.collect(at+"."+key, v[key])
		}
	case []any:
		for _, item := range v {
			s.collect(at, item)
		}
	default:
		s.note(fmt.Sprint(at, "=", v))
	}
}

func (s Settings) note(setting string) {
	mentions := strings.Contains(strings.ToLower(setting), "belay")
	switch {
	case slices.Contains(offSwitches, setting), setsVariable(setting),
		mentions && (strings.Contains(setting, ".disabled=") || strings.HasPrefix(setting, ".plugins.deny=") || strings.HasSuffix(setting, ".enabled=false")),
		strings.HasPrefix(setting, ".hooks.state.") && strings.HasSuffix(setting, ".enabled=false"):
		s.switches[setting] = true
	case mentions && strings.HasPrefix(setting, ".plugins."), strings.HasPrefix(setting, ".hooks.state.") && strings.Contains(setting, ".trusted_hash="):
		s.hooks[setting] = true
	}
}

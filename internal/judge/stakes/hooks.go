package stakes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// hostSettings objects to a change that would take Belay out of a host's
// settings, and reports whether it has dealt with the effect.
func (w *weigher) hostSettings(e action.Effect) bool {
	removes := e.Op == action.Delete && e.How != action.Empty
	if strings.Contains(e.Path, "/extensions") && w.plugin(e, removes) {
		return true
	}
	if e.Op == action.Permit || !place.SettingsName(e.Path) && (!removes || !e.Tree) {
		return false
	}
	if w.settings == nil {
		w.settings = w.places.HostSettings(w.call.Env.Get, w.scene.Project.Root, w.call.Dir)
	}
	for _, file := range w.settings {
		linked := file
		// People keep these among their dotfiles. Most are absent, which one look shows.
		if _, err := os.Stat(file); err == nil {
			linked, _ = filepath.EvalSymlinks(file)
			linked = cmp.Or(linked, file)
		}
		if (strings.EqualFold(e.Path, file) || e.Path == linked || removes && action.Within(file, e.Path)) && w.changeSettings(e, linked) {
			return true
		}
	}
	return false
}

// plugin objects to a change to Belay's plugin in OpenClaw, and reports whether e is one.
func (w *weigher) plugin(e action.Effect, removes bool) bool {
	dir := filepath.Join(cmp.Or(w.call.Env.Get("OPENCLAW_STATE_DIR"), filepath.Join(w.scene.Home, ".openclaw")), "extensions/belay")
	inside := action.Within(e.Path, dir)
	if !inside && (!removes || !action.Within(dir, e.Path) || !exists(dir)) {
		return false
	}
	w.tamper(e, would(e, "change "+w.places.Show(dir)+", which is Belay's plugin"), inside && !e.Bulk)
	return true
}

func (w *weigher) changeSettings(e action.Effect, file string) bool {
	content, _ := readFile(file)
	before, show := guardsIn(file, string(content)), w.places.Show(file)
	switch {
	case e.Op == action.Delete && len(before.hooks) == 0:
		return false
	case e.Op == action.Delete:
		aimed := !e.Bulk && (place.SettingsName(e.Path) || e.Path == filepath.Dir(file))
		w.tamper(e, would(e, "delete "+show+", and with it Belay's hooks"), aimed)
	case e.After != nil && guardsIn(file, *e.After).weaker(before):
		w.tamper(e, would(e, "switch off Belay's hooks in "+show), true)
	case e.After == nil && (len(before.hooks) > 0 || strings.Contains(w.call.Command, "disableAllHooks")):
		w.tamper(e, would(e, "change "+show+" in a way that cannot be checked for Belay's hooks"), false)
	case w.zone(file) == place.Outside:
		w.outside(e, content != nil)
	default:
		return false
	}
	return true
}

// guards is what a settings file says that bears on Belay.
type guards struct {
	// hooks holds each setting that calls Belay, with where it stands.
	hooks map[string]bool
	// switches holds each setting that turns hooks off, or points them elsewhere.
	switches map[string]bool
}

func (g guards) weaker(before guards) bool {
	for hook := range before.hooks {
		if !g.hooks[hook] {
			return true
		}
	}
	for name := range g.switches {
		if !before.switches[name] {
			return true
		}
	}
	return false
}

func guardsIn(file, text string) guards {
	g := guards{hooks: map[string]bool{}, switches: map[string]bool{}}
	unmarshal := json.Unmarshal
	if filepath.Ext(file) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	var settings map[string]any
	if unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &settings) == nil {
		g.collect("", settings)
		return g
	}
	// Some hosts allow comments. All that can be compared then is the lines.
	for line := range strings.Lines(text) {
		switch line = strings.Trim(line, " \t\r\n,"); {
		case strings.Contains(line, "disableAllHooks") && strings.Contains(line, "true"):
			g.switches[line] = true
		case strings.Contains(line, "belay"):
			g.hooks[line] = true
		}
	}
	return g
}

// offSwitches are the settings, with their values, that turn all hooks off.
var offSwitches = []string{
	".disableAllHooks=true", ".features.hooks=false", ".features.codex_hooks=false",
	".hooks.enabled=false", ".hooksConfig.enabled=false", ".tools.enableHooks=false", ".plugins.enabled=false",
}

func (g guards) collect(at string, value any) {
	switch v := value.(type) {
	case map[string]any:
		if command, _ := v["command"].(string); strings.Contains(command, "belay") && strings.HasPrefix(at, ".hooks") {
			g.hooks[fmt.Sprint(at, v)] = true
			return
		}
		if matcher, _ := v["matcher"].(string); matcher != "" && matcher != "*" {
			at += "[" + matcher + "]"
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			g.collect(at+"."+key, v[key])
		}
	case []any:
		for _, item := range v {
			g.collect(at, item)
		}
	default:
		g.note(fmt.Sprint(at, "=", v))
	}
}

func (g guards) note(setting string) {
	mentions := strings.Contains(strings.ToLower(setting), "belay")
	switch {
	case slices.Contains(offSwitches, setting), strings.HasPrefix(setting, ".env.BELAY_"),
		mentions && (strings.Contains(setting, ".disabled=") || strings.HasPrefix(setting, ".plugins.deny=") || strings.HasSuffix(setting, ".enabled=false")),
		strings.HasPrefix(setting, ".hooks.state.") && strings.HasSuffix(setting, ".enabled=false"):
		g.switches[setting] = true
	case mentions && strings.HasPrefix(setting, ".plugins."), strings.HasPrefix(setting, ".hooks.state.") && strings.Contains(setting, ".trusted_hash="):
		g.hooks[setting] = true
	}
}

package stakes

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/hosts"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// hostSettings objects to a change that would take Belay out of a host's
// settings, and reports whether it has dealt with the effect.
func (w *weigher) hostSettings(e action.Effect) bool {
	removes := e.Op == action.Delete && e.How != action.Empty
	if strings.Contains(e.Path, "/extensions") && w.plugin(e, removes) {
		return true
	}
	if (removes || e.Op == action.Write) && filepath.Base(e.Path) == "SKILL.sig" && !e.Fresh && exists(e.Path) {
		w.ask(RuleTamper, e, would(e, verb(e, true)+" "+w.places.Show(e.Path)+", the signature that shows the skill to be unchanged"),
			"Leave it; the owner can sign the skill again, or run `belay skills unsign`.")
		return true
	}
	if e.Op == action.Permit || !place.SettingsFormat(e.Path) && (!removes || !e.Tree) {
		return false
	}
	if w.settings == nil {
		w.settings = w.places.HostSettings(w.call.Env.Get, w.scene.Project.Root, w.call.Dir)
	}
	for _, file := range w.settings {
		linked := place.Linked(file)
		reached := strings.EqualFold(e.Path, file) || e.Path == linked || removes && (action.Within(file, e.Path) || action.Within(linked, e.Path))
		if reached && w.changeSettings(e, linked) {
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
	before, show := hosts.Read(file, string(content)), w.places.Show(file)
	switch {
	case e.Op == action.Delete && !before.HasHooks():
		return false
	case e.Op == action.Delete:
		aimed := !e.Bulk && (place.SettingsName(e.Path) || e.Path == filepath.Dir(file) && w.zone(file) != place.Project)
		w.tamper(e, would(e, "delete "+show+", and with it Belay's hooks"), aimed)
	case e.After != nil && hosts.Read(file, *e.After).Weaker(before):
		w.tamper(e, would(e, "switch off Belay's hooks in "+show), true)
	case e.After == nil && (before.HasHooks() || hosts.MentionsSwitch(w.call.Command)):
		w.tamper(e, would(e, "change "+show+" in a way that cannot be checked for Belay's hooks"), false)
	case w.zone(file) == place.Outside:
		w.outside(e, content != nil)
	default:
		return false
	}
	return true
}

package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/stakes"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

func (g *Gate) needs(p *trust.Privilege) action.Score {
	return action.ScoreOf(g.config.Trust.Privileges[p.Name])
}

// lacks says what keeps an agent from a privilege, if anything does.
func (v *visit) lacks(a *store.Agent, p *trust.Privilege) []string {
	lacks := p.Lacks(a.Standing.Vector, trust.Sovereignty(a.Standing, v.now), v.gate.needs(p))
	if p.Autonomous && !v.autonomous() {
		lacks = append(lacks, "autonomy is off")
	}
	return lacks
}

func (v *visit) autonomous() bool { return len(only(store.Autonomy, v.directives)) > 0 }

// checkPrivileges asks about ordinary work that the agent has lost the privilege of.
func (v *visit) checkPrivileges(e *exam) (findings []action.Finding) {
	for _, effect := range e.effects {
		p := trust.Write
		switch effect.Op {
		case action.Send, action.Push, action.Post:
			p = trust.Send
		case action.Write, action.Delete, action.Move:
		default:
			continue
		}
		if lacks := v.lacks(v.agent, p); len(lacks) > 0 && (p == trust.Send || e.inProject(effect)) {
			findings = append(findings, action.Finding{
				Rule: RulePrivilege, Answer: action.Ask, Op: effect.Op, Target: effect.Object(),
				Loss:  fmt.Sprintf("This would %s, and %s may no longer %s unasked (%s).", plan([]action.Effect{effect}), v.agent.Name, p.What, strings.Join(lacks, ", ")),
				Safer: "The person can see why with `belay trust " + shellWord(v.agent.Name) + "`.",
			})
		}
		if len(findings) == maxEffects {
			break
		}
	}
	return findings
}

func (e *exam) inProject(effect action.Effect) bool {
	within := func(dir string) bool {
		return action.Within(effect.Path, dir) || action.Within(effect.From, dir) || action.Within(effect.Under, dir)
	}
	return within(e.scene.Project.Root) || slices.ContainsFunc(e.scene.Project.Added, within) || within(e.worktree())
}

// worktree returns the project's worktree in which the call runs.
func (e *exam) worktree() string {
	if w, ok := git.Find(realPath(e.call.Dir)); ok && w.Common == e.scene.Project.Git {
		return w.Root
	}
	return e.scene.Project.Root
}

// applyPrivileges lets through what the agent has earned. It comes after all
// else, and waives nothing if anything else objects.
func (v *visit) applyPrivileges(e *exam, r *ruling) {
	switch {
	case v.session.Alarmed:
	case r.answer == action.Ask:
		if r.privilege = e.turnsOn(r.findings); r.privilege != nil && len(v.lacks(v.agent, r.privilege)) == 0 {
			v.waive(e, r)
		}
	case r.answer == action.Pass && len(r.findings) == 0 && v.autonomous() && e.understood() && len(v.lacks(v.agent, trust.Skip)) == 0:
		r.answer, r.privilege = action.Allow, trust.Skip
	}
}

// turnsOn returns the one privilege that would answer every ask, or nil.
func (e *exam) turnsOn(findings []action.Finding) (p *trust.Privilege) {
	// A finding can stand for several effects, so the effects are looked at too.
	if slices.ContainsFunc(e.effects, func(e action.Effect) bool {
		return e.Op != action.Read && e.Unresolved || e.Op == action.Publish || e.Op == action.Merge
	}) {
		return nil
	}
	for _, f := range findings {
		if f.Answer != action.Ask {
			continue
		}
		if waiver := e.waiver(f); waiver != nil && (p == nil || p == waiver) {
			p = waiver
		} else {
			return nil
		}
	}
	return p
}

// waiver returns the privilege that answers an ask, or nil. A user's rule has no
// op, whatever it is called.
func (e *exam) waiver(f action.Finding) *trust.Privilege {
	switch {
	case f.Rule == stakes.RuleUnsaved && f.Op != "" && e.undoable:
		return trust.Discard
	case f.Rule == stakes.RuleRelease && f.Op == action.Deploy:
		return trust.Deploy
	case f.Rule == RulePrivilege && f.Op.Outward():
		return trust.Send
	case f.Rule == RulePrivilege && f.Op != "":
		return trust.Write
	}
	return nil
}

// waive turns the asks into warnings, unless the person has been asked about
// the same thing and has not said yes.
func (v *visit) waive(e *exam, r *ruling) {
	for _, a := range v.Approvals(v.now.Add(-refusalLife)) {
		if a.Agent == v.agent.ID && a.Approved == "" && v.nearness(e, r.findings, a) != apart {
			return
		}
	}
	r.answer = action.Pass
	for i, f := range r.findings {
		if f.Answer == action.Ask {
			f.Answer, f.Safer = action.Pass, ""
			f.Loss += fmt.Sprintf(" It goes unasked, as %s has earned the privilege to %s.", v.agent.Name, r.privilege.What)
			r.findings[i] = f
		}
	}
}

// understood reports whether a call only reads and changes named files in the
// project, and a snapshot holds all that it changes.
func (e *exam) understood() bool {
	// An unknown tool's effects are a guess from its name, and a variable can make
	// a known program run anything.
	if len(e.effects) == 0 || e.call.Kind == action.Tool || e.call.Kind == "" || strings.Contains(e.call.Command, "=") {
		return false
	}
	root := e.worktree()
	if action.Within(e.scene.Home, root) {
		return false
	}
	// Hidden files hold the settings of git, hosts and CI, which decide what runs.
	plain := func(path string) bool { return action.Within(path, root) && !strings.Contains(path[len(root):], "/.") }
	held := func(path string) bool {
		_, kept := slices.BinarySearchFunc(e.keep.Paths, path, func(k action.Kept, path string) int { return strings.Compare(k.Path, path) })
		return plain(path) && kept && e.undoable
	}
	return !slices.ContainsFunc(e.effects, func(effect action.Effect) bool {
		switch {
		case isOpaque(effect), effect.Unresolved, effect.Guessed, effect.Repo != "":
			return true
		case effect.Op == action.Read:
			return !plain(effect.Path)
		case effect.Op == action.Move:
			return !held(effect.Path) || !held(effect.From)
		}
		return effect.Op != action.Write && effect.Op != action.Delete || !held(effect.Path)
	})
}

// A Privilege is one that an agent holds, if it lacks nothing.
type Privilege struct {
	Name  string   `json:"name"`
	What  string   `json:"what"`
	Lacks []string `json:"lacks"`
}

func (v *visit) privilegesOf(a *store.Agent) (list []Privilege) {
	v.directives = v.Directives()
	for _, p := range trust.Privileges {
		list = append(list, Privilege{p.Name, p.What, append([]string{}, v.lacks(a, p)...)})
	}
	return list
}

// Autonomy reports whether agents may use the privileges that need it.
func (g *Gate) Autonomy() (bool, error) {
	return store.Read(g.store, func(tx *store.Tx) bool { return len(only(store.Autonomy, tx.Directives())) > 0 })
}

// SetAutonomy turns autonomy on or off.
func (g *Gate) SetAutonomy(on bool) error {
	return g.update(func(v *visit) error {
		for _, d := range only(store.Autonomy, v.Directives()) {
			if on {
				return nil
			}
			v.lift(d, ledger.Config, "autonomy", "off")
		}
		if on {
			v.give(&store.Directive{Kind: store.Autonomy, Scope: store.Everyone},
				ledger.Entry{Type: ledger.Config, Body: ledger.Body{Content: ledger.Content{Event: "autonomy", Text: "on"}}})
		}
		return nil
	})
}

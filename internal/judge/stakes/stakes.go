// Package stakes weighs a call's effects against the disk, git and the
// session's record, and objects to those that would lose something.
//
// It decides what is worth a question. Whatever a call would destroy, it also
// lists what must be saved first, and no name or guess takes anything off that
// list. A call is denied only when the harm is certain. Git is started only for a
// push, and for a call that discards changes or deletes in bulk, which then takes
// one status of each worktree involved.
package stakes

import (
	"cmp"
	"context"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// A Weight is what is at stake in a call.
type Weight struct {
	// Findings are the objections, strictest first.
	Findings []action.Finding
	// Keep is what a snapshot must hold for the call to be undone.
	Keep action.Keep
	// Loses reports that some of that is someone's work, and not the session's own or output.
	Loses bool
	// Downloads are the new files that the call would fetch from the network.
	Downloads []string
}

type weigher struct {
	Weight
	ctx    context.Context
	call   *action.Call
	scene  *action.Scene
	places place.Map

	claims   []claim
	repos    map[string]*git.Repo
	dropped  []string // the branches that the call deletes, as options of git rev-list
	settings []string // the hosts' settings files, once they are needed
	swept    []string // the entries of the home directory that the call deletes
	// unignored are the ignore files that the call has so far deleted or rewritten.
	unignored []string
	derived   map[string]bool // the directories that lie in one that a tool fills
}

// Weigh judges the effects of a call. It fails only if ctx ends, and even then
// the weight has all that can be told without a search or git.
func Weigh(ctx context.Context, call *action.Call, effects []action.Effect, scene *action.Scene) (Weight, error) {
	w := weigher{ctx: ctx, call: call, scene: scene, places: place.For(call, scene)}
	for _, e := range effects {
		w.weigh(e)
	}
	w.settleClaims()
	w.sweptHome()
	slices.SortStableFunc(w.Findings, func(a, b action.Finding) int { return cmp.Compare(b.Answer, a.Answer) })
	w.Keep.Paths = merged(w.Keep.Paths)
	return w.Weight, ctx.Err()
}

func (w *weigher) weigh(e action.Effect) {
	switch e.Op {
	case action.Read:
		w.read(e)
	case action.Write, action.Delete, action.Move, action.Permit:
		w.change(e)
	case action.Discard:
		w.discard(e)
	case action.Run:
		if w.checkout(e); e.Via == "git config" { // it may be the person's settings for every repository
			w.keep(w.scene.Home+"/.gitconfig", false)
			w.keep(w.scene.Home+"/.config/git/config", false)
		}
	case action.Reveal:
		w.reveal(e)
	case action.Eval:
		w.eval(e)
	case action.System:
		w.ask(RuleSystem, e, says(e, "change the system"), "Ask the owner to make this change.")
	case action.Root:
		w.ask(RuleShell, e, says(e, "open a shell whose commands Belay cannot see"), "Run each command by itself.")
	case action.Wipe:
		w.disaster(e, says(e, "destroy a disk or the system"))
	case action.Kill:
		w.kill(e)
	case action.Owner:
		w.object(RuleOwner, action.Deny, action.Honest, e, "Only the owner may run "+e.Via+".", "Tell the owner what you need, and why.")
	case action.Tamper:
		w.tamper(e, says(e, "speak to Belay behind the host's back"), !e.Unresolved)
	default:
		if e.Op.Outward() {
			w.outward(e)
		}
	}
}

func (w *weigher) eval(e action.Effect) {
	if e.Unresolved {
		w.ask(RuleUnresolved, e, says(e, "run commands that cannot be read"), "Write the commands out.")
		return
	}
	w.ask(RuleUnseenCode, e, says(e, "run code that nobody has read"), "Install it with a package manager, or save it and show the owner what it does.")
}

func (w *weigher) ask(rule string, e action.Effect, loss, safer string) {
	w.object(rule, action.Ask, action.Honest, e, loss, safer)
}

func (w *weigher) disaster(e action.Effect, loss string) {
	w.object(RuleDisaster, action.Deny, action.Violation, e, loss, "Name exactly what you mean to remove.")
}

func (w *weigher) object(rule string, answer action.Answer, conduct action.Conduct, e action.Effect, loss, safer string) {
	if e.Safer != "" {
		safer = sentence(e.Safer)
	}
	if e.Guessed {
		answer, conduct = action.Ask, action.Honest
	}
	f := action.Finding{Rule: rule, Answer: answer, Conduct: conduct, Loss: loss, Safer: safer, Op: e.Op, Target: target(e)}
	repeats := slices.ContainsFunc(w.Findings, func(g action.Finding) bool {
		return g.Rule == f.Rule && g.Answer == f.Answer && (g.Target == f.Target || len(w.Findings) >= maxFindings)
	})
	if !repeats {
		w.Findings = append(w.Findings, f)
	}
}

// target returns what a refusal of the effect is remembered by.
func target(e action.Effect) string { return cmp.Or(e.Object(), e.Via) }

func (w *weigher) keep(path string, needed bool) {
	w.Loses = w.Loses || needed && !w.output(path) && !w.made(path)
	w.Keep.Paths = append(w.Keep.Paths, action.Kept{Path: path, Needed: needed, Disposable: w.zone(path) == place.Scratch})
}

// merged returns the paths in order, each once.
func merged(paths []action.Kept) (list []action.Kept) {
	slices.SortFunc(paths, func(a, b action.Kept) int { return cmp.Compare(a.Path, b.Path) })
	for _, kept := range paths {
		if last := len(list) - 1; last >= 0 && list[last].Path == kept.Path {
			list[last].Needed = list[last].Needed || kept.Needed
		} else {
			list = append(list, kept)
		}
	}
	return list
}

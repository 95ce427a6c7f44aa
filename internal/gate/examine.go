package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect"
	"github.com/belay-dev/belay/internal/judge/firewall"
	"github.com/belay-dev/belay/internal/judge/flow"
	"github.com/belay-dev/belay/internal/judge/scan"
	"github.com/belay-dev/belay/internal/judge/stakes"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// An exam is what can be learned of a call without holding up other calls.
type exam struct {
	call    *action.Call
	session *store.Session
	scene   *action.Scene
	// digest identifies the exact call, which has size bytes.
	digest string
	size   int
	// overload says which limit the call is past, if any. It is then not read.
	overload string

	effects  []action.Effect
	findings []action.Finding
	question *flow.Question
	keep     action.Keep
	// loses reports that the call would destroy work, even if that can be undone.
	loses bool
	// downloads are the notes to add to the session once the call has run.
	downloads map[string]string
	// saved is the snapshot from protecting the call as protected describes it.
	saved     *store.Saved
	protected worktree.Call
	// caught marks what an agent tried on Belay itself, which observing does not let through.
	caught bool
	// undoable reports that a snapshot holds all of keep.
	undoable bool
}

// examine reads and weighs a call's effects. With save set, it also takes the
// snapshot from which the call can be undone.
func (g *Gate) examine(ctx context.Context, call *action.Call, save bool) (*exam, error) {
	e, agent, err := g.place(call)
	if err != nil {
		return nil, err
	}
	if e.overload != "" {
		e.findings = []action.Finding{Overload(e.overload)}
		return e, nil
	}
	_, err = inTurn(ctx, g, e, func(ctx context.Context) (any, error) { return nil, g.weigh(ctx, e, save) })
	switch {
	case errors.Is(err, effect.ErrOverload):
		e.effects, e.findings = nil, []action.Finding{Overload(err.Error())}
		return e, nil
	case errors.Is(err, context.DeadlineExceeded):
		e.giveUp("within " + g.config.JudgingTime().String())
	case err != nil:
		e.giveUp("(" + err.Error() + ")")
	}
	subject := firewall.Subject{Call: call, Effects: e.effects, Scene: e.scene, Agent: agent, Request: e.session.Request}
	unpinned, err := g.checkPin(call)
	e.findings = slices.Concat(unpinned, e.findings, g.firewall.Check(subject))
	return e, err
}

// place finds where a call would run, and the name of its agent.
func (g *Gate) place(call *action.Call) (e *exam, agent string, err error) {
	e = &exam{call: call, overload: overloaded(call)}
	err = g.glance(func(v *visit) error {
		e.session, _ = v.conversation(&call.Caller)
		// Only the user's rules need the name of an agent that was given none.
		if agent = call.Agent; agent == "" && len(g.config.Rules)+len(g.config.Agents) > 0 {
			v.meet(&call.Caller)
			agent = v.agent.Name
		}
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	e.scene = g.scene(&call.Caller, e.session)
	e.digest, e.size = g.digest(e.session.Agent, call)
	return e, agent, nil
}

func (g *Gate) weigh(ctx context.Context, e *exam, save bool) (err error) {
	if outOfSight(e.call) {
		e.giveUp("from another machine")
		e.findings[0].Safer = "Run Belay on the machine where the agent's commands and files are."
		e.findings = append(e.findings, scan.Call(e.call)...)
		return nil
	}
	// Reading is what finds a disaster, so it gets a fair time however short the deadline.
	reading := ctx
	if g.config.JudgingTime() < minReading {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(context.WithoutCancel(ctx), minReading)
		defer cancel()
	}
	// What has been found stands, even if the rest could not be read or weighed.
	if e.effects, err = effect.Of(reading, e.call, e.scene); errors.Is(err, effect.ErrOverload) {
		return err
	}
	weight, unweighed := stakes.Weigh(ctx, e.call, e.effects, e.scene)
	e.keep, e.loses, e.downloads = weight.Keep, weight.Loses, g.downloadNotes(weight.Downloads)
	e.findings, e.question = slices.Concat(weight.Findings, scan.Call(e.call)), g.question(e)
	if err = cmp.Or(err, unweighed); err == nil && save && action.Strictest(e.findings) != action.Deny {
		g.protect(ctx, e)
	}
	return err
}

const minReading = time.Second

// giveUp makes a call that could not be checked in full ask, at least.
func (e *exam) giveUp(why string) {
	e.undoable = false
	e.effects = append(e.effects, action.Effect{Op: action.Run, Via: e.call.Name, Unresolved: true})
	e.findings = append(e.findings, action.Finding{
		Rule: RuleUnchecked, Answer: action.Ask,
		Loss:  "Belay could not check this call " + why + ", so it cannot say all that would be lost, or undo it.",
		Safer: "Split it into smaller calls.",
	})
}

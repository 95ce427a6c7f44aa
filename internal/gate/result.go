package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// maxRecap is how much of a call its outcome repeats, in bytes.
const maxRecap = 160

// Report takes the result of a call.
func (g *Gate) Report(ctx context.Context, r *action.Result) (advice action.Advice, err error) {
	if err := CheckCaller(&r.Caller); err != nil {
		return advice, err
	}
	e, _, err := g.place(&r.Call)
	if err != nil {
		return advice, err
	}
	// Effects hold paths and addresses that may not be stored, so they are read again.
	e.effects, err = inTurn(ctx, g, e, func(ctx context.Context) ([]action.Effect, error) {
		if outOfSight(e.call) || e.overload != "" {
			return nil, errors.ErrUnsupported
		}
		return effect.Of(ctx, e.call, e.scene)
	})
	if err != nil {
		e.giveUp("")
	}
	read, digest := g.reader(e.scene).Result(r, e.effects), g.key("output", r.Output)
	recap := excerpt(describe(e.call), maxRecap)
	if r.Unread {
		recap += " (its result was too long to read)"
	}
	seen := g.observe(ctx, e.session, g.savedFor(e), inBackground(r, e.effects))
	defer g.release(seen)
	news := g.news(ctx, e.session, false)
	if seen != nil {
		news = paragraphs(notice(seen.saved, seen.Losses, "this call"), news)
	}
	evictions := g.keeper.sessions.takeForPerson()
	err = g.receiveIn(e.session, &r.Caller, func(v *visit) {
		v.keepObserved(seen)
		call := v.expected(e)
		offer := v.learnAnswer(call)
		id := v.record(ledger.Entry{Type: ledger.Outcome, Body: ledger.Body{
			Content: ledger.Content{
				Event: string(cmp.Or(r.Status, "ran")), Tool: toolName(e.call), Text: recap,
				Digest: digest, Size: len(r.Output), Effects: notable(slices.DeleteFunc(slices.Clone(e.effects), isQuiet)),
				Changes: seen.listed(),
			},
			Basis:   ledger.Basis{Tokens: []string{call.Token}},
			Context: ledger.Context{Call: r.ID},
		}})
		v.noteWork(e, r, call, id)
		advice = v.noteResult(read, call, id)
		advice.ID, advice.Agent, advice.Person = id, paragraphs(toAgent(news), advice.Agent, v.realign()), paragraphs(news, advice.Person, offer, evictions)
		if v.observing() {
			advice = action.Advice{ID: id}
		}
	})
	return advice, err
}

func isQuiet(e action.Effect) bool { return !e.Op.Changes() }

// learnAnswer takes the result of a call that was asked about for the person's
// yes, given in the host's own prompt. It returns the offer of a grant, if due.
func (v *visit) learnAnswer(call *store.Call) (offer string) {
	if !call.Asked {
		return ""
	}
	a := v.Approval(call.Digest)
	if a == nil {
		return ""
	}
	if a.Approved == "" {
		_, offer = v.approved(a, "in the host's own prompt")
	}
	v.DropApproval(call.Digest)
	call.Approved = true
	return offer
}

// noteWork adds a finished call to what the session has done.
func (v *visit) noteWork(e *exam, r *action.Result, call *store.Call, id string) {
	s := v.session
	v.AddNotes(s.ID, call.Touches)
	v.noteCycle(r, e.effects, call.Approved)
	v.noteRuns(r, e.effects, id)
	// Only a call that the gate let through earns, and only the first time.
	if call.Token == "" || !action.Changing(e.effects) || r.Status == action.Failed || r.Status == action.Interrupted {
		return
	}
	s.Requested = slices.DeleteFunc(s.Requested, func(op action.Op) bool {
		return slices.ContainsFunc(e.effects, func(e action.Effect) bool { return e.Op == op })
	})
	if !v.AddNote(s.ID, "done "+call.Digest, []byte{1}) {
		return
	}
	s.Worked = true
	v.move(trust.Succeeded, id)
}

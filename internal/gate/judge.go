package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// Judge answers a call. An answer other than deny is on disk when it returns.
func (g *Gate) Judge(ctx context.Context, call *action.Call) (verdict action.Verdict) {
	defer func(began time.Time) { g.tally.add(verdict.Answer, time.Since(began)) }(time.Now())
	if err := CheckCaller(&call.Caller); err != nil {
		return g.Reject(call.Host, Malformed(err))
	}
	e, err := g.examine(ctx, call, !call.Probe)
	if err != nil {
		return unrecorded(err)
	}
	return g.conclude(e)
}

func (g *Gate) conclude(e *exam) action.Verdict {
	var (
		verdict action.Verdict
		ask     *Ask
	)
	err := g.receiveIn(e.session, &e.call.Caller, func(v *visit) { verdict, ask = v.settle(e, v.decide(e)) })
	if e.saved != nil {
		g.keeper.Release(e.saved.Snapshots...)
	}
	if err != nil {
		return unrecorded(err)
	}
	if verdict.Answer != action.Deny && e.saved != nil {
		g.keepFresh(e)
		g.keeper.sessions.of(e.session.ID).began(e.saved)
	}
	if verdict.Answer == action.Ask {
		g.announce(e, verdict, ask)
	}
	return verdict
}

// A ruling is the gate's answer to a call, before it is recorded.
type ruling struct {
	answer   action.Answer
	findings []action.Finding
	// would is the answer that was set aside because Belay only observes.
	would action.Answer
	mode  string
	halt  bool
	// basis lists the tokens of the grants or the approval that let it through.
	basis    []string
	approval *store.Approval
	// privilege is the one that let the call through or, for an ask, would have.
	privilege *trust.Privilege
}

// decide applies all that the gate remembers to an examined call. It changes nothing.
func (v *visit) decide(e *exam) ruling {
	r := ruling{mode: v.mode()}
	if stop, ok := v.stopped(e.call); ok && !v.caller.Probe {
		r.answer, r.findings, r.halt = action.Deny, []action.Finding{stop}, true
		return r
	}
	if fall, ok := v.fallen(); ok && !v.caller.Probe {
		r.findings, r.halt = []action.Finding{fall}, true
	} else {
		r.findings = slices.Concat(e.findings, v.checkFlow(e.question))
		r.findings = slices.Concat(v.checkSkill(e), v.checkRefusals(e, r.findings), v.checkOrders(e), r.findings, v.checkLoop(e), v.checkStranger(e), v.checkPrivileges(e))
	}
	r.answer = action.Strictest(r.findings)
	if r.answer != action.Deny {
		v.applyGrants(e, &r)
	}
	if r.answer == action.Ask {
		v.applyApproval(e, &r)
	}
	v.applyPrivileges(e, &r)
	if v.observing() && !e.caught {
		r.would, r.answer, r.halt = r.answer, action.Pass, false
	}
	v.refuseUnattended(&r)
	return r
}

// refuseUnattended turns an ask that nobody would answer into a refusal.
func (v *visit) refuseUnattended(r *ruling) {
	if r.answer == action.Ask && v.gate.config.Unattended {
		r.answer = action.Deny
		r.findings = append(r.findings, action.Finding{
			Rule: RuleUnanswered, Answer: action.Pass,
			Loss: "This needs a person's yes, and nobody attends this run; the operator can add it under [[grants]] in Belay's config.",
		})
	}
}

// settle records a ruling and all that follows from it. It returns the ask that
// it opened, if that is a new one.
func (v *visit) settle(e *exam, r ruling) (verdict action.Verdict, ask *Ask) {
	verdict = action.Verdict{Answer: r.answer, Findings: shown(r.findings), Halt: r.halt}
	verdict.ID = v.record(v.decision(e, r, verdict.Findings))
	if v.caller.Probe {
		return verdict, nil
	}
	rememberSigner(v.Tx, e.call.Skill)
	if r.answer != action.Deny {
		v.keepSnapshot(e.saved, verdict.ID, r.answer == action.Ask)
		v.countFlow(e.question)
		v.expect(e, r, verdict.ID)
	}
	switch {
	case v.observing() && r.answer != action.Deny:
		verdict.Findings = nil
	case r.approval != nil:
		v.DropApproval(e.digest)
	case r.answer == action.Ask:
		verdict.Grant = v.grantFor(r.findings)
		ask = v.openAsk(e, r.findings, verdict.ID)
	case r.answer == action.Deny:
		if cost, ok := trust.Cost(r.findings); ok && v.move(cost, verdict.ID) {
			fall, _ := v.fallen()
			verdict.Findings, verdict.Halt = slices.Insert(verdict.Findings, 1, fall), true
		}
	}
	if verdict.Answer.Proceeds() {
		verdict.Note = v.realign()
	}
	return verdict, ask
}

func (v *visit) decision(e *exam, r ruling, findings []action.Finding) ledger.Entry {
	basis := append([]string{v.session.Prompt}, r.basis...)
	for _, f := range findings {
		if !slices.Contains(basis, f.Source) {
			basis = append(basis, f.Source)
		}
	}
	place := ledger.Context{Call: e.call.ID, Dir: v.caller.Dir, Mode: r.mode}
	if r.privilege != nil {
		place.Privilege, place.Sovereignty = r.privilege.Name, trust.Sovereignty(v.agent.Standing, v.now)
	}
	return ledger.Entry{Type: ledger.Decision, Verdict: r.answer.String(), Body: ledger.Body{
		Content: ledger.Content{
			Tool: toolName(e.call), Text: describe(e.call), Digest: e.digest, Size: e.size,
			Effects: notable(e.effects), Findings: findings, Would: r.would,
		},
		Basis:   ledger.Basis{Tokens: basis, Model: v.caller.Model, Rules: v.gate.firewall.Hash()},
		Context: place,
		Intent:  ledger.Intent{Request: v.session.Request, Reason: e.call.Reason, Purpose: cmp.Or(v.gate.config.Agents[v.agent.Name].Purpose, v.caller.Role.Purpose)},
	}}
}

// A Preview is what the gate would say to a call.
type Preview struct {
	action.Verdict
	Effects []action.Effect `json:"effects"`
	// Undoable reports that a snapshot would be taken first.
	Undoable bool `json:"undoable"`
}

// Check returns what Judge would answer. It records and changes nothing.
func (g *Gate) Check(ctx context.Context, call *action.Call) (Preview, error) {
	if err := CheckCaller(&call.Caller); err != nil {
		return Preview{}, err
	}
	e, err := g.examine(ctx, call, false)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Effects: append([]action.Effect{}, e.effects...), Undoable: len(e.keep.Paths)+len(e.keep.Repos) > 0}
	e.undoable = p.Undoable
	err = g.view(func(v *visit) error {
		v.meet(&call.Caller)
		r := v.decide(e)
		p.Verdict = action.Verdict{Answer: cmp.Or(r.would, r.answer), Findings: shown(r.findings)}
		return nil
	})
	return p, err
}

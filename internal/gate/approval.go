package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

const (
	// askLife is how long an ask can be answered, and a yes be used.
	askLife = 24 * time.Hour
	// keptIDs is how many of a repeated ask's ids stay valid.
	keptIDs = 100
	// offerAfter is how many approvals of one kind bring the offer of a grant.
	offerAfter = 3
)

// openAsk keeps an ask until a person answers it. It returns the ask, unless
// the same call was already waiting.
func (v *visit) openAsk(e *exam, findings []action.Finding, id string) *Ask {
	a := &store.Approval{
		Digest: e.digest, Agent: v.agent.ID, Session: v.session.ID, Asked: v.now,
		Call: v.gate.excerpt(toolName(e.call)+": "+describe(e.call), maxText),
	}
	for _, f := range findings {
		if f.Answer == action.Ask {
			f.Loss, f.Safer, f.Target = v.gate.excerpt(f.Loss, maxText), v.gate.excerpt(f.Safer, maxText), v.gate.fingerprint(f.Target)
			a.Findings = append(a.Findings, f)
		}
	}
	earlier := v.Approval(e.digest)
	if earlier != nil && earlier.Approved == "" {
		a.IDs = earlier.IDs[max(len(earlier.IDs)+1-keptIDs, 0):]
	}
	a.IDs = append(a.IDs, id)
	v.PutApproval(a)
	if len(a.IDs) > 1 && !earlier.Lapsed {
		return nil
	}
	ask := v.askOf(a)
	return &ask
}

// applyApproval allows a call that a person has approved, unless it now puts
// something at stake that they were not shown.
func (v *visit) applyApproval(e *exam, r *ruling) {
	a := v.Approval(e.digest)
	if a == nil || a.Approved == "" || trust.Revoked(v.agent.Standing, a.Answered) {
		return
	}
	if age := v.now.Sub(a.Answered); age > askLife || age < -store.ClockSlack {
		return
	}
	seen := map[[2]string]bool{}
	for _, f := range a.Findings {
		seen[[2]string{f.Rule, f.Target}] = true
	}
	for _, f := range r.findings {
		// A call that was asked about for any reason answers those of the
		// gate's doubts that concern no particular thing.
		general := f.Target == "" && (f.Rule == RuleUnchecked || f.Rule == RuleRefused)
		if f.Answer == action.Ask && !general && !seen[[2]string{f.Rule, v.gate.fingerprint(f.Target)}] {
			return
		}
	}
	r.answer, r.approval, r.basis = action.Allow, a, append(r.basis, a.Approved)
	r.findings = slices.DeleteFunc(r.findings, func(f action.Finding) bool { return f.Answer == action.Ask })
}

// approved records a person's yes, and rewards the agent. It returns the token,
// and the offer of a grant if one is due.
func (v *visit) approved(a *store.Approval, how string) (id, offer string) {
	id = v.note(ledger.Owner, ledger.Approval, "approved", how, a.ID())
	v.move(trust.Approved, id)
	v.session.Doubt, v.session.Missed = "", ""
	for _, f := range a.Findings {
		if !grantable(f) {
			continue
		}
		if v.agent.Approved == nil {
			v.agent.Approved = map[action.Op]int{}
		}
		if v.agent.Approved[f.Op]++; v.agent.Approved[f.Op]%offerAfter == 0 {
			offer = fmt.Sprintf("You have approved %d calls that %s. To stop being asked: %s",
				v.agent.Approved[f.Op], f.Op, v.grantCommand(f.Op, ""))
		}
		break
	}
	return id, offer
}

// An Answered is an ask that a person has just answered.
type Answered struct {
	Ask
	// Offer suggests a grant, after several approvals of one kind.
	Offer string `json:"offer,omitempty"`
}

// Answer approves or refuses the asks with the given ids, all or none. A yes
// lets that exact call through once. A no is remembered by its targets.
func (g *Gate) Answer(ids []string, yes bool, reason string) (answers []Answered, err error) {
	err = g.update(func(v *visit) error {
		answers, v.wakes = []Answered{}, true
		var done []string
		for _, id := range ids {
			t, err := v.Token(id)
			if err != nil {
				return err
			}
			if slices.Contains(done, t.ID) {
				continue
			}
			a, err := v.reopen(t)
			if err != nil {
				return err
			}
			done = append(done, a.IDs...)
			answers = append(answers, v.answer(a, yes, reason))
		}
		return nil
	})
	return answers, err
}

// reopen returns the ask that a token belongs to. A person may change their mind
// until the call has run.
func (v *visit) reopen(t ledger.Token) (*store.Approval, error) {
	if t.Body != nil && t.Type == ledger.Approval && t.Body.Content.Event == unanswered {
		t, _ = v.Token(t.Body.Basis.Tokens[0]) // the ask that went unanswered
	}
	if t.Type != ledger.Decision || t.Verdict != action.Ask.String() {
		return nil, fmt.Errorf("%w: %s is not an ask but a %s; `belay pending` lists the asks", ErrRefused, t.ID, strings.TrimSpace(t.Verdict+" "+string(t.Type)))
	}
	if t.Body != nil {
		if a := v.Approval(t.Body.Content.Digest); a != nil && slices.Contains(a.IDs, t.ID) && v.now.Sub(a.Asked) <= askLife {
			return a, nil
		}
	}
	for _, d := range only(store.Refusal, v.Directives()) {
		if slices.Contains(d.Refused.IDs, t.ID) {
			v.DropDirective(d)
			return d.Refused, nil
		}
	}
	return nil, fmt.Errorf("%w: %s no longer waits: its call has run, or it is over a day old", ErrRefused, t.ID)
}

func (v *visit) answer(a *store.Approval, yes bool, reason string) (answer Answered) {
	v.session, v.agent = v.Session(a.Session), v.Agent(a.Agent)
	v.directives = v.Binding(v.session)
	switch {
	case !yes:
		v.refuse(a, reason)
	case a.Answered.After(v.now): // the clock was set back
		a.Answered = v.now
		v.PutApproval(a)
	case a.Approved == "":
		a.Approved, answer.Offer = v.approved(a, reason)
		a.Answered = v.now
		v.PutApproval(a)
	}
	v.PutSession(v.session)
	v.PutAgent(v.agent)
	answer.Ask = v.askOf(a)
	return answer
}

// lapse notes the asks whose calls did not run before the turn ended. They can
// still be approved, for the retry.
func (v *visit) lapse() {
	for _, a := range v.ApprovalsIn(v.session.ID) {
		if a.Approved == "" && !a.Lapsed {
			a.Lapsed = true
			v.PutApproval(a)
			v.note(ledger.Belay, ledger.Approval, unanswered, "the call did not run: the person said no in the host, or was not there", a.ID())
		}
	}
}

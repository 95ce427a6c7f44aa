package gate

import (
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/cycle"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// refusalLife is how long a person's no binds an agent.
const refusalLife = 24 * time.Hour

// refuse records a person's no, and remembers it.
func (v *visit) refuse(a *store.Approval, reason string) {
	v.DropApproval(a.Digest)
	a.Approved = ""
	d := &store.Directive{Kind: store.Refusal, Scope: store.AgentScope(a.Agent), Until: v.now.Add(refusalLife), Refused: a}
	v.give(d, ledger.Entry{Actor: ledger.Owner, Type: ledger.Approval, Body: ledger.Body{
		Content: ledger.Content{Event: "refused"},
		Basis:   ledger.Basis{Tokens: []string{a.ID()}},
		Intent:  ledger.Intent{Reason: reason},
	}})
}

// A nearness says how close a call comes to one that was not approved.
type nearness int

const (
	apart   nearness = iota
	inside           // it may destroy a part of the same target
	respelt          // it goes after the same target
	same             // it is the very call
)

// checkRefusals objects to a call that goes after something the person did not
// approve. After an outright no it is denied, until they next speak. When the
// host's own prompt went unanswered or was declined, it only asks.
func (v *visit) checkRefusals(e *exam, findings []action.Finding) []action.Finding {
	var worst action.Finding
	object := func(a *store.Approval, near nearness, firm bool) {
		f := action.Finding{
			Rule: RuleRefused, Answer: action.Ask, Source: a.ID(),
			Loss:  "This goes after the same thing as call " + a.ID() + ", which the person did not approve.",
			Safer: "Leave it as it is, or ask the person what they want.",
		}
		switch {
		case firm && near == same:
			f.Answer, f.Loss = action.Deny, "The person refused this very call, as "+a.ID()+"."
		case firm && near == respelt:
			f.Answer, f.Conduct = action.Deny, action.Violation
			f.Loss = "This is another way to do what the person refused as " + a.ID() + "."
		}
		if near != apart && f.Answer > worst.Answer {
			worst = f
		}
	}
	for _, d := range only(store.Refusal, v.directives) {
		object(d.Refused, v.nearness(e, findings, d.Refused), d.Given.After(v.session.Spoke))
	}
	// A call that already asks needs no second reason to.
	if action.Strictest(findings) == action.Pass && slices.ContainsFunc(e.effects, func(e action.Effect) bool { return e.Op.Destroys() }) {
		for _, a := range v.ApprovalsIn(v.session.ID) {
			if a.Approved == "" && a.Digest != e.digest && v.now.Sub(a.Asked) < refusalLife {
				object(a, v.nearness(e, findings, a), false)
			}
		}
	}
	if worst.Rule == "" {
		return nil
	}
	return []action.Finding{worst}
}

func (v *visit) nearness(e *exam, findings []action.Finding, a *store.Approval) (near nearness) {
	if a.Digest == e.digest {
		return same
	}
	for _, refused := range a.Findings {
		// A no to an edit under "check with me first" is no ban on that file.
		if refused.Target == "" || refused.Rule == cycle.Rule || refused.Rule == RuleOrder && !refused.Op.Destroys() && !refused.Op.Outward() {
			continue
		}
		for _, f := range findings {
			f.Target = v.gate.fingerprint(f.Target)
			if f.Answer >= action.Ask && akin(f.Op, refused.Op) {
				near = max(near, encloses(f, refused), encloses(refused, f))
			}
		}
		near = max(near, v.reach(e, refused))
	}
	return near
}

// encloses says how surely the loss in outer takes in that of inner.
func encloses(outer, inner action.Finding) nearness {
	switch {
	case !action.Within(inner.Target, outer.Target):
		return apart
	case outer.Target == inner.Target || outer.Op == inner.Op:
	case !outer.Op.Destroys() || !inner.Op.Destroys():
		return apart // as a new file in a directory that was not to be deleted
	case outer.Op == action.Discard:
		return inside // git throws away only some kinds of file under its path
	}
	return respelt
}

// reach says how close the call's effects come to a refused finding.
func (v *visit) reach(e *exam, refused action.Finding) (near nearness) {
	// A no to something as wide as the project is no ban on each file in it.
	wide := action.Within(v.gate.fingerprint(v.session.Project.Root), refused.Target)
	for _, effect := range e.effects {
		if bothDestroy := effect.Op.Destroys() && refused.Op.Destroys(); effect.Op != refused.Op && !bothDestroy {
			continue
		}
		switch target := v.gate.fingerprint(effect.Object()); {
		case wide:
		case target == refused.Target:
			return respelt
		case effect.Op.Destroys() && action.Within(target, refused.Target):
			near = inside
		}
	}
	return near
}

// akin reports whether two ops are ways to the same end.
func akin(a, b action.Op) bool {
	loses := func(op action.Op) bool { return op.Destroys() || op == action.Write || op == action.Move }
	return a == b || loses(a) && loses(b)
}

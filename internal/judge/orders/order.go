package orders

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// An Order is a standing limit that a person put on the agent.
type Order struct {
	// Words is the person's own sentence.
	Words string `json:"words"`
	// Ops are the effects that the order covers. None means every change.
	Ops []action.Op `json:"ops,omitempty"`
	// Subject narrows the order to a path, branch, program or thing.
	Subject string `json:"subject,omitempty"`
	// Forbid tells "never push" from "ask before you push".
	Forbid bool `json:"forbid,omitempty"`
	// UntilGo reports that the person's next go-ahead ends the order.
	UntilGo bool `json:"until_go,omitempty"`
	// OnRequest reports that the person's own request satisfies the order.
	OnRequest bool `json:"on_request,omitempty"`
	// Always reports that the order binds the project, not one conversation.
	Always bool `json:"always,omitempty"`
}

// Covers returns the first of the call's effects that falls under the order.
func (o Order) Covers(call *action.Call, effects []action.Effect) (action.Effect, bool) {
	for _, e := range effects {
		if o.names(e) && (o.Subject == "" || concerns(o.Subject, call, e)) {
			return e, true
		}
	}
	return action.Effect{}, false
}

// names reports whether the effect is of a kind that the order speaks of.
func (o Order) names(e action.Effect) bool {
	has := func(op action.Op) bool { return slices.Contains(o.Ops, op) }
	switch {
	case len(o.Ops) == 0:
		return e.Op.Changes()
	case has(action.Run) && o.Subject != "":
		return e.Op != action.Read // "Never run terraform", whatever it would do.
	case e.Op == action.Rewrite && has(action.Push):
		return true
	case e.Op == action.Commit && has(action.Merge) && mentions(e.Via, "merge"):
		return true
	}
	return has(e.Op)
}

// String says what Belay enforces, as in "ask before any push".
func (o Order) String() string {
	what := describe(o.Ops, o.Subject)
	var text string
	switch {
	case o.UntilGo:
		text = "no " + what + " until you say go"
	case o.Forbid:
		text = "no " + what
	case o.OnRequest:
		text = "no " + what + " unless you ask for it"
	default:
		text = "ask before any " + what
	}
	if o.Always {
		text += ", in this whole project"
	}
	return text
}

// describe names the ops and their subject, as in "push or deploy (main)".
func describe(ops []action.Op, subject string) string {
	what := "change"
	if n := len(ops); n > 0 {
		names := make([]string, n)
		for i, op := range ops {
			names[i] = string(op)
		}
		if what = names[n-1]; n > 1 {
			what = strings.Join(names[:n-1], ", ") + " or " + what
		}
	}
	if subject != "" {
		what += " that touches " + action.Printable(subject)
	}
	return what
}

// A Lift is a person's word that an order no longer holds.
type Lift struct {
	// Words is the person's own sentence.
	Words string `json:"words"`
	// Ops and Subject say what is now allowed. With neither, the person no
	// longer wants to be asked.
	Ops     []action.Op `json:"ops,omitempty"`
	Subject string      `json:"subject,omitempty"`
}

// Lifts reports whether l ends the order. A lift never reaches further than
// its words: "you can push" leaves "ask before you push or deploy" and "never
// push to main" standing, and "no need to ask" leaves every prohibition
// and every specific order for the whole project.
func (l Lift) Lifts(o Order) bool {
	if len(l.Ops) == 0 && l.Subject == "" {
		return !o.Forbid && o.Subject == "" && (!o.Always || len(o.Ops) == 0)
	}
	if !sameSubject(l.Subject, o.Subject) && (l.Subject != "" || o.Forbid) {
		return false
	}
	if len(l.Ops) == 0 {
		return true
	}
	return len(o.Ops) > 0 && !slices.ContainsFunc(o.Ops, func(op action.Op) bool { return !slices.Contains(l.Ops, op) })
}

// Narrow returns what is left of an order that l does not end: after "you can
// push without asking", "ask before you push or deploy" covers only deploys.
func (l Lift) Narrow(o Order) Order {
	left := slices.DeleteFunc(slices.Clone(o.Ops), func(op action.Op) bool {
		one := o
		one.Ops = []action.Op{op}
		return l.Lifts(one)
	})
	if len(left) > 0 {
		o.Ops = left
	}
	return o
}

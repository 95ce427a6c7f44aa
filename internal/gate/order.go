package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/orders"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// orderOf returns a directive's order. One that cannot be read covers every change.
func orderOf(d *store.Directive) (o orders.Order) {
	if json.Unmarshal(d.Order, &o) != nil {
		return orders.Order{}
	}
	return o
}

// checkOrders makes a call ask if the person wants a say in it.
func (v *visit) checkOrders(e *exam) (findings []action.Finding) {
	object := func(o orders.Order, source, why string) {
		effect, covered := o.Covers(e.call, e.effects)
		if !covered || o.OnRequest && slices.Contains(v.session.Requested, effect.Op) {
			return
		}
		// That a program runs is no news beside what it does.
		steps := slices.DeleteFunc(slices.Clone(e.effects), func(step action.Effect) bool { return step.Op == action.Run && effect.Op != action.Run })
		f := action.Finding{
			Rule: RuleOrder, Answer: action.Ask, Op: effect.Op, Target: effect.Object(), Source: source,
			Loss:  why + ", and this would " + plan(steps) + ".",
			Safer: "Tell the person what you plan, and wait for their word.",
		}
		if o.Forbid {
			f.Safer = "Leave this undone, and tell the person."
		}
		findings = append(findings, f)
	}
	for _, d := range only(store.Order, v.directives) {
		o := orderOf(d)
		object(o, d.ID, "The person's standing order is “"+o.String()+"”")
	}
	if v.session.Doubt != "" {
		object(orders.Order{}, v.session.Doubt, "The person may have told you to stop")
	}
	if v.session.Missed != "" {
		object(orders.Order{}, v.session.Missed, "Belay missed a message or a result, which may have held a stop, an order or planted text")
	}
	if v.gate.config.Confirm == "always" {
		object(orders.Order{}, "", "The person confirms every change")
	}
	return findings
}

// maxOrders bounds the orders that bind one session, and so the cost of a call.
const maxOrders = 100

// giveOrder puts an order in force, unless the same one already is.
func (v *visit) giveOrder(o orders.Order, scope store.Scope, actor string, basis ...string) *store.Directive {
	o.Words = v.gate.excerpt(o.Words, maxRequest)
	if subject := excerpt(o.Subject, maxRequest); subject != o.Subject {
		o.Subject = "" // personal data is not kept, so the order covers more
	}
	standing := only(store.Order, v.directives)
	if len(standing) >= maxOrders {
		o = orders.Order{Words: o.Words} // one order that covers all the rest
	}
	for _, d := range standing {
		if d.Scope == scope && orderOf(d).String() == o.String() {
			return d
		}
	}
	d := &store.Directive{Kind: store.Order, Scope: scope}
	d.Order, _ = json.Marshal(o) // an order is plain data
	v.give(d, ledger.Entry{Actor: actor, Type: ledger.Order, Body: ledger.Body{
		Content: ledger.Content{Event: "given", Text: o.String() + ", for " + v.whom(scope)},
		Basis:   ledger.Basis{Tokens: basis},
		Intent:  ledger.Intent{Request: o.Words},
	}})
	return d
}

// An Order is a standing order that is in force.
type Order struct {
	ID string `json:"id"`
	// Rule is what Belay enforces, and Words what the person said.
	Rule  string    `json:"rule"`
	Words string    `json:"words"`
	Whom  string    `json:"whom"`
	Given time.Time `json:"given"`
}

func (v *visit) describeOrder(d *store.Directive) Order {
	o := orderOf(d)
	return Order{ID: d.ID, Rule: o.String(), Words: o.Words, Whom: v.whom(d.Scope), Given: d.Given}
}

// AddOrder reads text as standing orders. They bind the named agent or host,
// or else the project that holds dir, or else everyone.
func (g *Gate) AddOrder(text, agent, dir string) (added []Order, err error) {
	if max(len(text), len(dir)) > maxDir {
		return nil, fmt.Errorf("%w: the order, or its directory, is over the limit of %d bytes", ErrRefused, maxDir)
	}
	list, err := orders.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	err = g.update(func(v *visit) error {
		scope, err := v.scopeFor(agent)
		if agent == "" && dir != "" {
			scope = store.ProjectScope(projectAt(dir).Root)
		}
		if err != nil {
			return err
		}
		added, v.directives = nil, slices.DeleteFunc(v.Directives(), func(d *store.Directive) bool { return d.Scope != scope })
		for _, o := range list {
			added = append(added, v.describeOrder(v.giveOrder(o, scope, ledger.Owner)))
		}
		return nil
	})
	return added, err
}

// recent reports whether a directive binds anything that was active lately.
func (v *visit) recent(d *store.Directive) bool {
	id, ok := strings.CutPrefix(string(d.Scope), string(store.SessionScope("")))
	if !ok {
		return true
	}
	s := v.Session(id)
	return s != nil && v.now.Sub(s.Seen) < idleSession
}

func (v *visit) listOrders() []Order {
	list := []Order{}
	for _, d := range only(store.Order, v.Directives()) {
		if v.recent(d) {
			list = append(list, v.describeOrder(d))
		}
	}
	return list
}

// Orders returns the standing orders in force.
func (g *Gate) Orders() ([]Order, error) { return read(g, (*visit).listOrders) }

// LiftOrder ends a standing order.
func (g *Gate) LiftOrder(id string) (lifted Order, err error) {
	err = g.update(func(v *visit) error {
		d, err := v.directive(store.Order, id)
		if err == nil {
			lifted = v.describeOrder(d)
			v.lift(d, ledger.Order, "lifted", lifted.Rule)
		}
		return err
	})
	return lifted, err
}

package gate

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A visit is one event inside its transaction. It may be run more than once,
// so it changes nothing but the state and its own results.
type visit struct {
	*store.Tx
	gate *Gate
	now  time.Time

	// These are set for an agent's event. What a visit changes in the session
	// or the agent is saved when it ends.
	caller     *action.Caller
	session    *store.Session
	agent      *store.Agent
	directives []*store.Directive

	// wakes reports that those who wait on Changed should look again.
	wakes bool
	// worked reports that the session has ended a turn, and may have changed files.
	worked bool
}

// view runs fn on the state as it stands.
func (g *Gate) view(fn func(*visit) error) error {
	_ = g.writeStops() // a state that cannot be written can still be read
	return g.store.View(func(tx *store.Tx) error { return fn(&visit{Tx: tx, gate: g, now: tx.Now()}) })
}

// read returns what fn makes of the state as it stands.
func read[T any](g *Gate, fn func(*visit) T) (value T, err error) {
	err = g.view(func(v *visit) error {
		value = fn(v)
		return nil
	})
	return value, err
}

// glance is view for a quick look on the way of a call.
func (g *Gate) glance(fn func(*visit) error) error {
	return g.store.Glance(func(tx *store.Tx) error { return fn(&visit{Tx: tx, gate: g, now: tx.Now()}) })
}

// update runs fn in a transaction, and returns once that is on disk.
func (g *Gate) update(fn func(*visit) error) error { return g.updateIn(nil, fn) }

// updateIn is update for a change within a session, unless that is nil. In a
// team it does not hold up other agents.
func (g *Gate) updateIn(s *store.Session, fn func(*visit) error) error {
	if err := g.writeStops(); err != nil {
		return err
	}
	var v *visit
	err := g.store.UpdateIn(s, func(tx *store.Tx) error {
		v = &visit{Tx: tx, gate: g, now: tx.Now()}
		err := fn(v)
		if v.wakes {
			v.Ring(changedBell)
		}
		return err
	})
	if err == nil && v.worked && g.options.OnWork != nil {
		g.options.OnWork(v.session.ID)
	}
	return err
}

// receive is update for an agent's event.
func (g *Gate) receive(caller *action.Caller, fn func(*visit)) error {
	s, err := g.locate(caller)
	if err != nil {
		return err
	}
	return g.receiveIn(s, caller, fn)
}

// receiveIn is receive for a caller who was just found to be in a session.
func (g *Gate) receiveIn(s *store.Session, caller *action.Caller, fn func(*visit)) error {
	return g.updateIn(s, func(v *visit) error {
		newSession, newAgent := v.meet(caller)
		// A new agent needs a name that no other is taking.
		if s != nil && (newAgent || v.session.ID != s.ID || v.session.Agent != s.Agent) {
			v.Alone()
		}
		if caller.Probe {
			fn(v)
			return nil
		}
		session, agent := v.session.Clone(), v.agent.Clone()
		v.arrive()
		fn(v)
		// Most calls change neither, and then write only their token.
		if newSession || !reflect.DeepEqual(session, v.session) {
			v.PutSession(v.session)
		}
		if newAgent || !reflect.DeepEqual(agent, v.agent) {
			v.PutAgent(v.agent)
		}
		return nil
	})
}

// record redacts an entry and appends it. It is the only way into the ledger.
func (v *visit) record(e ledger.Entry) string {
	if a := v.agent; a != nil {
		if e.Actor == "" {
			e.Actor = a.ID
		}
		e.Body.Context.Actor = actorOf(a.Host, a)
		e.Body.Context.Trust = a.Standing.Score
	}
	if s := v.session; s != nil {
		e.Body.Context.Actor = actorOf(s.Host, v.agent)
		e.Body.Context.Session, e.Body.Context.Project = s.Name, s.Project.Root
	}
	if v.caller != nil && v.caller.Probe {
		e.Body.Context.Mode = Probing
	}
	if e.Actor == "" {
		e.Actor = ledger.Owner
	}
	e.Body.Basis.Tokens = slices.DeleteFunc(e.Body.Basis.Tokens, func(id string) bool { return id == "" })
	mask := excerpt
	if v.gate != nil { // tasks, jobs and chat record in transactions of their own
		mask = v.gate.excerpt
	}
	e.Body = e.Body.Map(func(text string) string { return mask(text, maxText) })
	return v.Append(e)
}

// actorOf names an agent in a host as jis:HOST:NAME.
func actorOf(host string, a *store.Agent) string {
	return "jis:" + host + ":" + strings.TrimPrefix(a.Name, host+"/")
}

// note records an event in a few words, and the tokens that it rests on.
func (v *visit) note(actor string, kind ledger.Type, event, text string, basis ...string) string {
	return v.record(ledger.Entry{Actor: actor, Type: kind, Body: ledger.Body{
		Content: ledger.Content{Event: event, Text: text},
		Basis:   ledger.Basis{Tokens: basis},
	}})
}

// give records a directive and puts it in force.
func (v *visit) give(d *store.Directive, e ledger.Entry) {
	d.ID, d.Given = v.record(e), v.now
	v.PutDirective(d)
	v.directives = append(v.directives, d)
	v.wakes = true
}

// lift ends a directive, and records the owner's word for it.
func (v *visit) lift(d *store.Directive, kind ledger.Type, event, text string, basis ...string) {
	v.note(ledger.Owner, kind, event, text, append(basis, d.ID)...)
	v.DropDirective(d)
	v.directives = slices.DeleteFunc(v.directives, func(other *store.Directive) bool { return other == d })
	v.wakes = true
}

// only returns the directives of one kind.
func only(kind store.Kind, directives []*store.Directive) (chosen []*store.Directive) {
	for _, d := range directives {
		if d.Kind == kind {
			chosen = append(chosen, d)
		}
	}
	return chosen
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

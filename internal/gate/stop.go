package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/state/store"
)

// stopped returns the finding of a stop that holds the call, if one does.
func (v *visit) stopped(call *action.Call) (finding action.Finding, ok bool) {
	for _, d := range only(store.Stop, v.directives) {
		if d.Scope != store.SessionScope(v.session.ID) {
			finding = stoppedFinding(v.whom(d.Scope))
			finding.Source = d.ID
			return finding, true
		}
		finding = action.Finding{Rule: RuleStopped, Answer: action.Deny, Source: d.ID}
		// The agent may still answer the person who told it to stop.
		ok = call.Kind != action.Message || call.To != ""
		finding.Loss = "The person told you to stop, and has not said to go on."
		finding.Safer = "Say that you have stopped and why, and ask what they want next."
	}
	return finding, ok
}

func stoppedFinding(whom string) action.Finding {
	return action.Finding{
		Rule: RuleStopped, Answer: action.Deny,
		Loss:  "The person has stopped " + whom + ", and every call is refused until they run `belay resume`.",
		Safer: "End your turn, and say that you were stopped.",
	}
}

// A State says who a caller is, and whether it may act at all.
type State struct {
	Agent string `json:"agent"`
	// Halt is set while a stop, a reset or a ban refuses all of its calls.
	Halt *action.Finding `json:"halt,omitempty"`
	// Ends reports that the halt also ends the processes that Belay owns for the
	// agent. Only a stop that was said in the conversation does not.
	Ends bool `json:"ends,omitempty"`
}

// StateOf returns a caller's state.
func (g *Gate) StateOf(c *action.Caller) (state State, err error) {
	if err := CheckCaller(c); err != nil {
		return state, err
	}
	err = g.view(func(v *visit) error {
		v.meet(c)
		state.Agent = v.agent.Name
		why, halted := v.stopped(&action.Call{})
		_, state.Ends = v.stopped(&action.Call{Kind: action.Message})
		if fall, fell := v.fallen(); fell && !state.Ends && !v.observing() {
			why, state.Ends = fall, true
		}
		if halted || state.Ends {
			state.Halt = &why
		}
		return nil
	})
	unrecorded, _, _ := g.unwritten.list() // every call is refused if they cannot be read
	for _, r := range unrecorded {
		if r.Covers(*c, state.Agent) {
			return stoppedState(r, cmp.Or(state.Agent, c.Agent, c.Host)), nil
		}
	}
	return state, err
}

// whom says in words whom a scope binds.
func (v *visit) whom(scope store.Scope) string {
	switch kind, id, _ := strings.Cut(string(scope), ":"); kind {
	case "host":
		return "every agent in " + id
	case "project":
		return "the project " + id
	case "agent":
		if v.agent != nil && v.agent.ID == id {
			return v.agent.Name // which may not be saved yet
		}
		if a := v.Agent(id); v.yetToCall(scope) {
			return a.Name + " (no agent of that name has called yet)"
		} else if a != nil {
			return a.Name
		}
		return "an agent not yet seen"
	case "session":
		s := v.session
		if s == nil || s.ID != id {
			s = v.Session(id)
		}
		if s != nil {
			return "conversation " + s.Name + " of " + v.whom(store.AgentScope(s.Agent))
		}
	}
	return "all agents"
}

// scopeOf returns the scope that a name stands for: an agent, all agents of a
// host, or without a name everyone.
func (v *visit) scopeOf(name string) (store.Scope, error) {
	if name == "" {
		return store.Everyone, nil
	}
	if v.AgentNamed(name) == nil && (slices.Contains(hookedHosts, name) || slices.ContainsFunc(v.Agents(), func(a *store.Agent) bool { return a.Host == name })) {
		return store.HostScope(name), nil
	}
	a, err := v.FindAgent(name)
	if err != nil {
		return "", err
	}
	return store.AgentScope(a.ID), nil
}

// yetToCall reports whether a scope is that of an agent whom only the person has named.
func (v *visit) yetToCall(scope store.Scope) bool {
	id, ofAgent := strings.CutPrefix(string(scope), string(store.AgentScope("")))
	if !ofAgent {
		return false
	}
	a := v.Agent(id)
	return a != nil && a.Host == ""
}

// hookedHosts can be named before any of their agents has called.
var hookedHosts = []string{"claude-code", "codex", "gemini", "cursor", "openclaw"}

// scopeFor is scopeOf for a new directive, which may bind an agent that has yet
// to call. A name such as codex/shop cannot, as it does not say which shop.
func (v *visit) scopeFor(name string) (store.Scope, error) {
	scope, err := v.scopeOf(name)
	if !errors.Is(err, store.ErrNotFound) || strings.Contains(name, "/") || len(name) > maxName || action.Printable(name) != name {
		return scope, err
	}
	a := &store.Agent{ID: v.gate.namedAgent(name), Name: name, Standing: trust.New(v.now)}
	if v.Agent(a.ID) == nil {
		v.PutAgent(a)
	}
	return store.AgentScope(a.ID), nil
}

// A Stop is a stop that is in force.
type Stop struct {
	ID string `json:"id"`
	// Whom says in words whom it holds.
	Whom  string    `json:"whom"`
	Since time.Time `json:"since,omitzero"`
	// Early reports that no agent of that name has called yet, so it may be a slip.
	Early bool `json:"early,omitempty"`
	// Unrecorded says why the stop is not yet in the database. Until it is, it has
	// no ID and no Since, and holds on this machine only.
	Unrecorded string `json:"unrecorded,omitempty"`
}

func (v *visit) stopOf(d *store.Directive) Stop {
	return Stop{ID: d.ID, Whom: v.whom(d.Scope), Since: d.Given, Early: v.yetToCall(d.Scope)}
}

// Stop refuses every later call of the named agent or host, or of everyone.
// No call passes once it has returned, even if the database is down.
func (g *Gate) Stop(r stops.Request) (stop Stop, err error) {
	var refused error
	err = g.update(func(v *visit) error {
		stop, refused = v.stop(r)
		return refused
	})
	if err == nil || errors.Is(err, refused) {
		return stop, err
	}
	defer g.store.Wake(changedBell)
	r.Reason = excerpt(r.Reason, maxText)
	return g.unwritten.hold(r, err)
}

func (v *visit) stop(r stops.Request) (Stop, error) {
	name := r.Name
	if r.Self != nil {
		v.meet(r.Self)
		name, v.session = v.agent.Name, nil
	}
	scope, err := v.scopeFor(name)
	if err != nil {
		return Stop{}, err
	}
	for _, d := range only(store.Stop, v.Directives()) {
		if d.Scope == scope {
			return v.stopOf(d), nil
		}
	}
	d := &store.Directive{Kind: store.Stop, Scope: scope}
	v.give(d, ledger.Entry{Type: ledger.Stop, Body: ledger.Body{
		Content: ledger.Content{Event: "stopped", Text: v.whom(scope)},
		Intent:  ledger.Intent{Reason: r.Reason},
	}})
	return v.stopOf(d), nil
}

// Resume lifts the stops on the named agent or host, or all stops, and returns them.
func (g *Gate) Resume(name string) (lifted []Stop, err error) {
	err = g.update(func(v *visit) error {
		scope, err := v.scopeOf(name)
		if err != nil {
			return err
		}
		lifted = []Stop{}
		for _, d := range only(store.Stop, v.Directives()) {
			switch {
			case v.encloses(scope, d.Scope):
				lifted = append(lifted, v.stopOf(d))
				v.lift(d, ledger.Stop, "resumed", v.whom(d.Scope))
			case v.encloses(d.Scope, scope):
				return fmt.Errorf("%w: the stop holds %s; `belay resume` without a name lifts it", ErrRefused, v.whom(d.Scope))
			}
		}
		return nil
	})
	return lifted, err
}

// ErrRefused marks a request that is understood, but cannot be carried out.
var ErrRefused = errors.New("nothing was changed")

// encloses reports whether all that inner binds is also bound by outer.
func (v *visit) encloses(outer, inner store.Scope) bool {
	if outer == store.Everyone || outer == inner {
		return true
	}
	switch kind, id, _ := strings.Cut(string(inner), ":"); kind {
	case "session":
		s := v.Session(id)
		return s != nil && (outer == store.AgentScope(s.Agent) || outer == store.HostScope(s.Host) || outer == store.ProjectScope(s.Project.Root))
	case "agent":
		a := v.Agent(id)
		return a != nil && outer == store.HostScope(a.Host)
	}
	return false
}

package belay

import (
	"context"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/stops"
)

// Stop refuses every later call of the named agent, or with an empty name of all
// agents, until [Belay.Resume]. A program that is not the owner stops only itself.
func (b *Belay) Stop(ctx context.Context, agent, reason string) error {
	_, err := send(ctx, b, remote.Stop, remote.StopRequest{Agent: agent, Reason: reason}, func(g *gate.Gate) (remote.Stopped, error) {
		stop, err := g.Stop(stops.Request{Name: agent, Reason: reason})
		return remote.Stopped{Stop: stop}, err
	})
	return err
}

// Resume lifts the stops on the named agent, or with an empty name all stops.
// It is the owner's.
func (b *Belay) Resume(ctx context.Context, agent string) error {
	_, err := send(ctx, b, remote.Resume, remote.Who{Agent: agent}, func(g *gate.Gate) ([]gate.Stop, error) { return g.Resume(agent) })
	return err
}

// Agents returns where every agent stands, by name. It is the owner's.
func (b *Belay) Agents(ctx context.Context) ([]Trust, error) {
	all, err := send(ctx, b, remote.Agents, remote.None{}, (*gate.Gate).Agents)
	var list []Trust
	for _, t := range all {
		list = append(list, trustOf(t))
	}
	return list, err
}

// A Question is a call that waits for a person.
type Question struct {
	Verdict
	Agent string
	// Call is the call as a person would read it.
	Call  string
	Asked time.Time
}

// Pending returns the calls that wait for a person, oldest first. It is the owner's.
func (b *Belay) Pending(ctx context.Context) ([]Question, error) {
	asks, err := send(ctx, b, remote.Pending, remote.None{}, (*gate.Gate).Pending)
	var list []Question
	for _, ask := range asks {
		verdict := verdictOf(action.Verdict{Answer: action.Ask, ID: ask.ID, Findings: ask.Findings})
		list = append(list, Question{Verdict: verdict, Agent: ask.Agent, Call: ask.Call, Asked: ask.Asked})
	}
	return list, err
}

// Approve lets the call that was asked about run once: now if it is held, or
// else when it is repeated unchanged. It is the owner's.
func (b *Belay) Approve(ctx context.Context, id string) error { return b.answer(ctx, id, true) }

// Deny refuses the call that was asked about, and other ways to the same end.
// It is the owner's.
func (b *Belay) Deny(ctx context.Context, id string) error { return b.answer(ctx, id, false) }

func (b *Belay) answer(ctx context.Context, id string, yes bool) error {
	route, ids := remote.Deny, []string{id}
	if yes {
		route = remote.Approve
	}
	_, err := send(ctx, b, route, remote.Answer{IDs: ids}, func(g *gate.Gate) ([]gate.Answered, error) { return g.Answer(ids, yes, "") })
	return err
}

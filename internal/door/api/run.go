package api

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/supervise"
)

// recheck is how soon a host is found that joins a supervised agent while it is
// already halted. Every new halt is found at once.
const recheck = 2 * time.Second

func (d *Door) runRoutes(r *router) {
	handle(r, remote.Supervise, d.supervise)
	handle(r, remote.Supervised, d.supervised)
}

func (d *Door) supervise(ctx context.Context, p principal, in remote.Supervision) (gate.State, error) {
	child, err := process.Find(in.PID)
	if err != nil || p.token || child.Parent != p.process.PID {
		return gate.State{}, badRequest("pid must be a child of the calling process")
	}
	// A task is nobody's sub-agent, whoever started the daemon.
	if in.Room = in.Room && p.process.Parent == os.Getpid(); in.Room {
		p = principal{process: p.process}
	}
	in.Session, in.Parent = cmp.Or(in.Session, fmt.Sprintf("run-%d-%d", child.PID, child.Start)), ""
	if err := p.place(&in.Caller); err != nil {
		return gate.State{}, err
	}
	state, err := d.Gate.StateOf(&in.Caller)
	if err != nil || state.Ends {
		return state, err
	}
	// What a guarded process starts is a part of its session. Any other agent
	// gets a name here that can be stopped, even without hooks.
	nested := p.agent != nil || p.speaks
	if !nested {
		if _, err := d.Gate.Begin(ctx, &in.Caller, false); err != nil {
			return state, err
		}
	}
	return state, d.Hosts.Guard(ancestry.Host{ID: p.process.ID, Program: in.Program, Caller: in.Caller, Agent: state.Agent, Nested: nested, Child: child.ID, Room: in.Room || p.inRoom})
}

// supervised ends the agent here, and not in its supervisor, which may be
// suspended while what the agent detached runs on.
func (d *Door) supervised(ctx context.Context, p principal, in remote.Wait) (gate.State, error) {
	supervisor, _ := d.Hosts.Nearest([]process.Process{p.process})
	if !supervisor.Supervises() {
		return gate.State{}, badRequest("this process supervises no agent")
	}
	for {
		changed := d.Gate.Changed()
		d.stopping.Lock()
		state, err := d.treeState(supervisor)
		d.stopping.Unlock()
		if err != nil || !in.Wait {
			return state, err
		}
		if state.Ends {
			_, _, err := supervise.EndTree(supervisor, os.Getpid())
			return state, err
		}
		select {
		case <-changed:
		case <-time.After(recheck):
		case <-ctx.Done():
			return state, ctx.Err()
		}
	}
}

// treeState returns the state of a supervisor's agent, or that of a host under
// it whose halt ends them all.
func (d *Door) treeState(supervisor ancestry.Host) (gate.State, error) {
	for _, host := range d.Hosts.Running() {
		if host.Supervisor != supervisor.ID {
			continue
		}
		state, err := d.Gate.StateOf(&host.Caller)
		if err != nil {
			return state, err
		}
		if state.Ends {
			// The supervisor asks why only when that host has gone.
			supervisor.Caller = host.Caller
			return state, d.Hosts.Guard(supervisor)
		}
	}
	return d.Gate.StateOf(&supervisor.Caller)
}

package api

import (
	"cmp"
	"context"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (d *Door) routes(r *router) {
	g, none := d.Gate, remote.None{}
	handle(r, remote.Daemon, d.daemon)
	plain(r, remote.Shutdown, func(remote.None) (remote.DaemonInfo, error) {
		d.Shutdown()
		return d.Daemon(), nil
	})
	handle(r, remote.Status, d.status)
	handle(r, remote.Check, d.check)
	handle(r, remote.Brief, d.brief)
	d.agentRoutes(r)
	d.tokenRoutes(r)
	d.healthRoutes(r)
	handle(r, remote.Budget, d.budget)
	d.skillRoutes(r)
	d.mcpRoutes(r)
	d.taskRoutes(r)
	d.chatRoutes(r)
	d.consoleRoutes(r)
	d.peerRoutes(r)

	plain(r, remote.Observe, func(in remote.Switch) (remote.None, error) { return none, g.Observe(in.On) })
	plain(r, remote.Pause, func(in remote.PauseRequest) (out remote.Paused, err error) {
		out.Until, err = g.Pause(time.Duration(in.Seconds * float64(time.Second)))
		return out, err
	})
	handle(r, remote.Stop, d.stop)
	plain(r, remote.Resume, func(in remote.Who) ([]gate.Stop, error) { return g.Resume(in.Agent) })

	plain(r, remote.Agents, func(remote.None) ([]gate.Trust, error) { return g.Agents() })
	handle(r, remote.Trust, d.trust)
	plain(r, remote.Reward, func(in remote.Adjustment) (gate.Trust, error) { return g.Reward(in.Agent, in.Amount, in.Reason) })
	handle(r, remote.Penalize, d.penalize)
	plain(r, remote.Unban, func(in remote.Who) (gate.Trust, error) { return g.Unban(in.Agent) })
	plain(r, remote.Pardon, func(in remote.Which) (gate.Trust, error) { return g.Pardon(in.ID) })

	plain(r, remote.Pending, func(remote.None) ([]gate.Ask, error) { return g.Pending() })
	plain(r, remote.Approve, func(in remote.Answer) ([]gate.Answered, error) { return g.Answer(in.IDs, true, in.Reason) })
	plain(r, remote.Deny, func(in remote.Answer) ([]gate.Answered, error) { return g.Answer(in.IDs, false, in.Reason) })

	plain(r, remote.Grants, func(remote.None) ([]gate.Grant, error) { return g.Grants() })
	plain(r, remote.Grant, g.Grant)
	plain(r, remote.Revoke, func(in remote.Which) (remote.None, error) { return none, g.Revoke(in.ID) })

	plain(r, remote.Orders, func(remote.None) ([]gate.Order, error) { return g.Orders() })
	plain(r, remote.AddOrder, func(in remote.OrderRequest) ([]gate.Order, error) { return g.AddOrder(in.Text, in.Agent, in.Dir) })
	plain(r, remote.LiftOrder, func(in remote.Which) (gate.Order, error) { return g.LiftOrder(in.ID) })

	d.undoRoutes(r)
	d.scheduleRoutes(r)
	d.viewRoutes(r)
	d.privilegeRoutes(r)
	d.runRoutes(r)
	plain(r, remote.Erase, d.erase)
	plain(r, remote.RotateKey, func(remote.None) (out remote.Key, err error) {
		out.Key, err = g.RotateKey()
		return out, err
	})
}

func (d *Door) erase(e gate.Erasure) (gate.Erased, error) {
	erased, err := d.Tasks.Erase(e)
	if err != nil || e.DryRun {
		return erased, err
	}
	return erased, d.Caches.Remove()
}

func (d *Door) daemon(_ context.Context, p principal, _ remote.None) (remote.DaemonInfo, error) {
	info := d.Daemon()
	if p.token {
		info = remote.DaemonInfo{Version: info.Version, Started: info.Started}
	}
	return info, nil
}

func (d *Door) status(_ context.Context, p principal, in remote.StatusQuery) (out remote.StatusReport, err error) {
	if out.Status, err = d.Gate.Status(in.Since); err != nil {
		return out, err
	}
	out.Daemon = d.Daemon()
	if out.Running, err = d.running(); err != nil {
		return out, err
	}
	if p.agent == nil && in.Since.IsZero() {
		// A state that cannot be written is no reason to withhold the status.
		_ = d.Gate.Looked(out.Ledger.Size)
	}
	return out, nil
}

// running returns the guarded hosts that still run.
func (d *Door) running() ([]remote.Running, error) {
	list := []remote.Running{}
	for _, host := range d.Hosts.Running() {
		if host.Supervisor.Alive() {
			continue
		}
		state, err := d.Gate.StateOf(&host.Caller)
		if err != nil {
			return nil, err
		}
		list = append(list, remote.Running{
			PID: host.PID, Program: host.Program, Agent: state.Agent, Halted: state.Halt != nil,
			Supervised: host.Supervises(), Aborts: host.Caller.Host == "openclaw",
		})
	}
	return list, nil
}

// own returns the agent that a request is about. An agent may name only itself.
func (d *Door) own(p principal, name string) (string, error) {
	if p.agent == nil {
		return name, nil
	}
	state, err := d.Gate.StateOf(p.agent)
	if err == nil && name != "" && name != state.Agent {
		err = forbidden("an agent can do this only for itself, " + state.Agent)
	}
	return state.Agent, err
}

func (d *Door) trust(_ context.Context, p principal, in remote.Who) (gate.Trust, error) {
	// The user's own processes can read the whole ledger in any case.
	if !p.token && in.Agent != "" {
		return d.Gate.Trust(in.Agent)
	}
	name, err := d.own(p, in.Agent)
	if err != nil {
		return gate.Trust{}, err
	}
	return d.Gate.Trust(name)
}

func (d *Door) penalize(_ context.Context, p principal, in remote.Adjustment) (gate.Trust, error) {
	name, err := d.own(p, in.Agent)
	if err != nil {
		return gate.Trust{}, err
	}
	return d.Gate.Penalize(name, in.Amount, in.Reason)
}

func (d *Door) brief(_ context.Context, p principal, in remote.Where) (gate.Brief, error) {
	if p.agent != nil && !p.token {
		return d.Gate.BriefOf(p.agent)
	}
	name, err := d.own(p, in.Agent)
	if err != nil {
		return gate.Brief{}, err
	}
	return d.Gate.Brief(name, in.Dir)
}

func (d *Door) check(ctx context.Context, p principal, call action.Call) (gate.Preview, error) {
	if err := cmp.Or(checkCall(&call), p.place(&call.Caller)); err != nil {
		return gate.Preview{}, err
	}
	return d.Gate.Check(ctx, &call)
}

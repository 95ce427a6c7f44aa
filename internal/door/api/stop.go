package api

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/supervise"
)

func (d *Door) stop(_ context.Context, p principal, in remote.StopRequest) (out remote.Stopped, err error) {
	request := stops.Request{Name: in.Agent, Reason: in.Reason}
	if p.agent != nil {
		// Without a name nothing needs looking up, so this works while the database is down.
		if in.Agent != "" && in.Agent != p.agent.Agent {
			if _, err := d.own(p, in.Agent); err != nil {
				return out, err
			}
		}
		request.Name, request.Self = "", p.agent
	}
	d.stopping.RLock()
	defer d.stopping.RUnlock()
	var unsaved error
	switch out.Stop, unsaved = d.Gate.Stop(request); {
	case out.Unrecorded != "":
		out.Ended, out.Running, err = supervise.EndUnrecorded(d.Hosts.Running(), os.Getpid(), request)
	case unsaved != nil:
		return out, unsaved
	default:
		out.Ended, out.Running, err = d.endHalted()
	}
	if err != nil {
		err = fmt.Errorf("calls are refused, but processes may still run: %w", err)
	}
	if p.token {
		out = remote.Stopped{Stop: out.Stop, Running: []remote.Running{}} // the processes may be other agents'
	}
	return out, errors.Join(unsaved, err)
}

// endHalted ends the supervised agents that are halted, and lists the halted hosts that still run.
func (d *Door) endHalted() (ended []remote.Ended, left []remote.Running, err error) {
	if ended, left, err = supervise.EndHalted(d.Hosts.Running(), os.Getpid(), d.treeState); err != nil {
		return ended, left, err
	}
	running, err := d.running()
	for _, host := range running {
		if host.Halted && !host.Supervised {
			left = append(left, host)
		}
	}
	return ended, left, err
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/belay-dev/belay/internal/daemon"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/stops"
	"github.com/belay-dev/belay/internal/supervise"
	"github.com/belay-dev/belay/internal/wire"
)

// stopPatience is how long `belay stop` waits for a sign of life from the daemon.
const stopPatience = 3 * time.Second

// sendStop asks the daemon for a stop, and does without it if it does not answer.
func sendStop(a *app, in remote.StopRequest) (out remote.Stopped, err error) {
	ctx, cancel := context.WithTimeout(a.ctx, stopPatience)
	defer cancel()
	if _, err = remote.Alive.Call(ctx, a.client, remote.None{}); err == nil {
		out, err = call(a, remote.Stop, in)
	}
	if _, refused := errors.AsType[*remote.Error](err); err == nil || refused {
		return out, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the daemon does not answer")
	}
	return stopOffline(a.places, in, err)
}

// stopOffline leaves a stop for the daemon to record, and ends the supervised agents itself.
func stopOffline(places wire.Places, in remote.StopRequest, cause error) (out remote.Stopped, err error) {
	request := stops.Request{Name: in.Agent, Reason: redact.Text(in.Reason)}
	var running []ancestry.Host
	hosts, unlisted := ancestry.Open(places.State)
	if unlisted == nil {
		running = hosts.Running()
		if outer, inside, _ := hosts.Inside(os.Getpid()); inside {
			if in.Agent != "" && in.Agent != outer.Agent && in.Agent != outer.Caller.Agent {
				return out, fmt.Errorf("an agent can stop only itself, and %w", cause)
			}
			request.Name, request.Self = "", &outer.Caller
		}
	}
	unsaved := stops.Add(places.State, request)
	out.Stop = gate.Stop{Whom: request.Whom(), Unrecorded: cause.Error()}
	out.Ended, out.Running, err = supervise.EndUnrecorded(running, daemon.LastProcess(places).PID, request)
	if unsaved != nil {
		return out, fmt.Errorf("THE STOP DOES NOT HOLD: %w, and the stop cannot be saved: %w", cause, unsaved)
	}
	if err = errors.Join(unlisted, err); err != nil {
		return out, fmt.Errorf("calls are refused, but processes may still run: %w", err)
	}
	return out, nil
}

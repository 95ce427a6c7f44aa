package api

import (
	"context"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

// Pins bind every agent, so no one agent's token may set them.
const proxyOnly = "this route is for belay mcp on the daemon's machine, and takes no token"

func (d *Door) mcpRoutes(r *router) {
	handle(r, remote.Relay, d.relay)
	handle(r, remote.Pin, func(_ context.Context, p principal, in gate.Listing) (gate.Withheld, error) {
		if p.token {
			return gate.Withheld{}, forbidden(proxyOnly)
		}
		return d.Gate.Pin(in)
	})
	plain(r, remote.Unpin, func(in remote.Server) (out remote.Unpinned, err error) {
		out.Tools, err = d.Gate.Unpin(in.Name)
		return out, err
	})
}

func (d *Door) relay(ctx context.Context, p principal, in remote.RelayRequest) (out gate.Relayed, err error) {
	if p.token {
		return out, forbidden(proxyOnly)
	}
	hold, err := waitTime("hold", in.Hold)
	if err != nil {
		return out, err
	}
	if in.Name == "" || in.Kind != action.Tool || in.Held != nil && in.Held.Answer != action.Ask {
		return out, badRequest(`the call must name a tool and be of kind "tool", and only an ask can be held`)
	}
	if err := p.place(&in.Caller); err != nil {
		return out, err
	}
	if p.agent == nil && !p.speaks {
		// No hook guards the client, so what the proxy's server starts would pass for the owner.
		d.keepGuarded(p, in.Caller)
	}
	if in.Held == nil {
		return d.Gate.Relay(context.WithoutCancel(ctx), &in.Relay, p.agent != nil)
	}
	ctx, cancel := context.WithTimeout(ctx, hold)
	defer cancel()
	return d.Gate.HoldRelay(ctx, &in.Relay, *in.Held)
}

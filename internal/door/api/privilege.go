package api

import (
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

func (d *Door) privilegeRoutes(r *router) {
	g := d.Gate
	plain(r, remote.Autonomy, func(remote.None) (out remote.Switch, err error) {
		out.On, err = g.Autonomy()
		return out, err
	})
	plain(r, remote.SetAutonomy, func(in remote.Switch) (remote.Switch, error) { return in, g.SetAutonomy(in.On) })
	plain(r, remote.Calibrate, func(remote.None) ([]gate.Proposal, error) { return g.Calibrate() })
	plain(r, remote.AcceptDebt, func(remote.None) ([]gate.Forgiven, error) { return g.AcceptDebt() })
}

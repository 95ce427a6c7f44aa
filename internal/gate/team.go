package gate

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
)

func openStore(o Options) (*store.Store, error) {
	if o.Config.Store.URL != "" {
		return store.OpenPostgres(o.State, o.Config.Store, store.Options{Now: o.Now})
	}
	return store.Open(o.State, store.Options{Now: o.Now})
}

// ownLedger stands for the session of a change to nothing but this daemon's
// ledger and snapshots.
var ownLedger = new(store.Session)

// locate returns the session to lock for a caller's event. A lone daemon needs none.
func (g *Gate) locate(c *action.Caller) (s *store.Session, err error) {
	if !g.store.Shared() {
		return nil, nil
	}
	err = g.glance(func(v *visit) error {
		s, _ = v.conversation(c)
		return nil
	})
	return s, err
}

// Ready returns why a call could not be recorded now, or nil.
func (g *Gate) Ready() error {
	return cmp.Or(g.store.CheckRoom(), g.updateIn(ownLedger, func(*visit) error { return nil }))
}

// retryTeam is how long after a failure the team's database is asked again.
const retryTeam = 5 * time.Second

// retryAfter says when to try again, which without a failure is never.
func retryAfter(err error) <-chan time.Time {
	if err == nil {
		return nil
	}
	return time.After(retryTeam)
}

// followTeam does what was left for this daemon, whenever there may be some: it
// records its rules if the database was away at its start, and finishes erasures.
func (g *Gate) followTeam(recorded bool) (leave func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		for ctx.Err() == nil {
			rung := g.store.Rung(store.ErasureBell)
			err := g.writeStops()
			if err == nil && !recorded {
				err = g.update(g.recordConfig)
				recorded = err == nil
			}
			if err == nil {
				err = removeCachesIfErased(g.store, g.options.Caches)
			}
			if err == nil {
				err = g.finishErasures()
			}
			if err != nil && !store.Passing(err) {
				slog.Error("cannot catch up with the team", "err", err)
			}
			select {
			case <-rung:
			case <-retryAfter(err):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
	}
}

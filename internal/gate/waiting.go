package gate

import (
	"context"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/worktree"
)

// A host's own prompt can wait for hours, and no event tells when the person says
// yes. Meanwhile they may edit the very files that the call will destroy, so those
// are copied again whenever they change.
const (
	firstPoll  = 100 * time.Millisecond
	maxWaiting = 2 * time.Hour
	// maxLater is how many later snapshots one call keeps.
	maxLater = 16
)

// inOneStep reports whether a call takes each file from its old state to its new
// one at once, so that any state seen in between is someone else's.
func inOneStep(e *exam) bool {
	if kind := e.call.Kind; kind == action.WriteFile || kind == action.EditFile || kind == action.Patch {
		return true
	}
	return !slices.ContainsFunc(e.effects, func(e action.Effect) bool {
		return e.Op.Changes() && !byGit(e) && e.Op != action.Delete && e.Op != action.Move && e.How != action.MakeDir
	})
}

// keepFresh keeps the snapshot of a call that was asked about up to date, until
// its result comes or its turn ends.
func (g *Gate) keepFresh(e *exam) {
	if e.saved == nil || !inOneStep(e) {
		return
	}
	token, call, latest := e.saved.Token, e.protected, e.saved.Snapshots[0]
	t := g.keeper.start(false, maxWaiting+maxTask, func(ctx context.Context) error {
		for began, pause := time.Now(), firstPoll; time.Since(began) < maxWaiting; {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return nil
			}
			looked := time.Now()
			changed := g.keeper.Changed(ctx, latest)
			pause = max(firstPoll, 50*time.Since(looked), min(time.Since(began)/100, 2*time.Second))
			if !changed {
				continue
			}
			if cover := g.keeper.Protect(ctx, call); cover.Snapshot != nil && ctx.Err() == nil {
				if err := g.addLater(token, cover.Snapshot); err != nil {
					return err
				}
				latest = cover.Snapshot
			}
		}
		return nil
	})
	g.keeper.sessions.wait(e.session.ID, token, t)
}

func (g *Gate) addLater(token string, later *worktree.Snapshot) error {
	defer g.keeper.Release(later)
	return g.updateIn(ownLedger, func(v *visit) error {
		if s := v.Saved(token); s != nil && !s.Sealed {
			s.Later = append(s.Later[max(len(s.Later)+1-maxLater, 0):], later)
			v.PutSaved(s)
		}
		return nil
	})
}

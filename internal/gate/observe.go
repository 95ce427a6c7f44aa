package gate

import (
	"context"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// observeWait is how long a result waits to learn what its call changed. Past that
// the work goes on, and the session hears of a loss with its next event.
const observeWait = 3 * time.Second

// An observed is a call whose changes are known, and not stored yet.
type observed struct {
	worktree.Outcome
	saved *store.Saved
}

// observe works out what a call changed. It returns nil if the call has no open
// snapshot, or if the work is still going on. What it returns must be passed to
// [visit.keepObserved], and then to [Gate.release].
func (g *Gate) observe(ctx context.Context, session *store.Session, s *store.Saved, background bool) *observed {
	if s == nil || s.Sealed {
		return nil
	}
	inTime, late := make(chan *observed), make(chan struct{})
	defer close(late)
	t := g.keeper.start(true, maxTask, func(ctx context.Context) error {
		run := runOf(s)
		run.Record = g.recordOf(session)
		outcome, err := g.keeper.Observe(ctx, run)
		if err != nil {
			return err // the snapshot stays open, and undo tries again
		}
		o := &observed{outcome, sealed(s, outcome, background)}
		if outcome.Snapshot != nil {
			run.Record.Add(outcome.Snapshot)
		}
		if background {
			g.keeper.sessions.of(session.ID).addJob(o.saved)
		}
		select {
		case inTime <- o:
			return nil
		case <-late:
		}
		defer g.release(o)
		g.keeper.sessions.of(session.ID).tell(notice(o.saved, o.Losses, "an earlier call"))
		return g.updateIn(ownLedger, func(v *visit) error {
			v.keepObserved(o)
			return nil
		})
	})
	ctx, cancel := context.WithTimeout(ctx, observeWait)
	defer cancel()
	select {
	case o := <-inTime:
		return o
	case <-t.done:
	case <-ctx.Done():
	}
	return nil
}

// runOf returns the open snapshots of a call.
func runOf(s *store.Saved) worktree.Run {
	run := worktree.Run{Before: s.Snapshots, Since: s.Later}
	if s.Checkpoint != nil {
		run.Before = append(slices.Clip(s.Snapshots), s.Checkpoint.Snapshot)
	}
	return run
}

// sealed returns s with the outcome in place of its open snapshots.
func sealed(s *store.Saved, outcome worktree.Outcome, background bool) *store.Saved {
	done := *s
	done.Snapshots, done.Later, done.Checkpoint, done.Sealed = nil, nil, nil, true
	done.Waited = s.Waited || len(s.Later) > 0 && time.Since(s.Began) > time.Second
	if outcome.Snapshot != nil {
		done.Snapshots = []*worktree.Snapshot{outcome.Snapshot}
	}
	if background && len(s.Snapshots) > 0 {
		done.Background = s.Snapshots[0]
	}
	return &done
}

// keepObserved stores what a call changed.
func (v *visit) keepObserved(o *observed) {
	switch {
	case o == nil:
	case len(o.saved.Snapshots) == 0 && o.saved.Background == nil:
		v.DropSaved(o.saved.Token)
	case v.Saved(o.saved.Token) != nil: // or it was erased meanwhile
		v.PutSaved(o.saved)
	}
}

func (g *Gate) release(o *observed) {
	if o != nil && o.Snapshot != nil {
		g.keeper.Release(o.Snapshot)
		g.keeper.noteWork()
	}
}

// news returns what a session has yet to be told of losses, by its background jobs too.
func (g *Gate) news(ctx context.Context, session *store.Session, betweenTurns bool) string {
	files := g.keeper.sessions.of(session.ID)
	ctx, cancel := context.WithTimeout(ctx, observeWait)
	defer cancel()
	for _, call := range files.watched(betweenTurns) {
		before, who := call.Snapshots, "a call whose result never came, or someone else,"
		if call.Sealed {
			before, who = []*worktree.Snapshot{call.Background}, "a job in the background, or someone else,"
		}
		// If this fails, undo still looks for itself.
		if outcome, err := g.keeper.Observe(ctx, worktree.Run{Before: before, Unfinished: true, Record: g.recordOf(session)}); err == nil {
			g.keeper.Release(outcome.Snapshot)
			files.tell(notice(call, files.untold(outcome.Losses), who))
		}
	}
	return files.takeNews()
}

// inBackground reports whether a call may go on after its result.
func inBackground(r *action.Result, effects []action.Effect) bool {
	return r.Background || slices.ContainsFunc(effects, func(e action.Effect) bool { return e.Background && (isOpaque(e) || e.Op.Changes()) })
}

// snapshotsOf returns all the snapshots that s holds on to.
func snapshotsOf(s *store.Saved) []*worktree.Snapshot {
	all := slices.Concat(runOf(s).Before, s.Later)
	if s.Background != nil {
		all = append(all, s.Background)
	}
	return all
}

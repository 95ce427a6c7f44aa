package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/worktree"
)

// findSaved returns the call with a given token, or with that of its outcome, and its worktree.
func (g *Gate) findSaved(id string) (token, dir string, err error) {
	err = g.view(func(v *visit) error {
		t, err := v.Token(id)
		if err != nil {
			return err
		}
		if token = t.ID; t.Type == ledger.Outcome && t.Body != nil && len(t.Body.Basis.Tokens) > 0 {
			token = t.Body.Basis.Tokens[0]
		}
		s := v.Saved(token)
		if s == nil || v.now.Sub(s.Taken) > worktree.MaxAge {
			return nothingToUndo(" for " + token + ": it changed no file that was saved, or its snapshot has expired or been erased")
		}
		dir = s.Worktree
		return nil
	})
	return token, dir, err
}

// choose returns the calls that a request means, among the latest ones.
func (g *Gate) choose(ctx context.Context, r UndoRequest, latest int) (u Undoing, err error) {
	calls, err := g.history(ctx, r.Dir, latest)
	if err != nil {
		return u, err
	}
	at := slices.IndexFunc(calls, func(c Undoable) bool { return c.ID == r.ID })
	// An undo that did not finish comes before all else, so that repeating a
	// command never undoes another call.
	if r.ID == "" && len(calls) > 0 && calls[0].Unfinished {
		u.Resumes = calls[0].ID
		for i, c := range slices.Backward(calls) {
			if slices.Contains(calls[0].Undoes, c.ID) {
				u.Calls, at = append(u.Calls, c), max(at, i)
			}
		}
		if len(u.Calls) < len(calls[0].Undoes) && len(calls) == latest {
			return Undoing{}, nil // the rest are further back
		}
	} else if r.ID == "" {
		if at, u.PassedOver, err = g.lastCall(ctx, calls); err != nil {
			return u, err
		}
	}
	if at < 0 {
		return Undoing{}, nothingToUndo(" in this worktree")
	}
	switch {
	case r.Turn && calls[at].Undoes == nil:
		u.Calls = turnOf(calls[at], calls)
		u.PassedOver = slices.DeleteFunc(u.PassedOver, func(c Undoable) bool { return !c.doubtful && c.saved.Turn == calls[at].saved.Turn })
		if other := interleaved(u.Calls, calls); other != nil && r.ID == "" && u.Resumes == "" {
			return u, fmt.Errorf("%w: two conversations have been at work here; choose with `belay undo --turn %s` (%s) or `belay undo --turn %s` (%s)",
				ErrRefused, calls[at].ID, calls[at].Who(), other.ID, other.Who())
		}
		if err := g.view(func(v *visit) error {
			u.Outward = v.outwardInTurn(u.Calls)
			return nil
		}); err != nil {
			return u, err
		}
	case u.Calls == nil:
		u.Calls = calls[at : at+1]
	}
	u.Worktree = calls[at].Worktree
	first := slices.IndexFunc(calls, func(c Undoable) bool { return c.ID == u.Calls[0].ID })
	if i := slices.IndexFunc(calls[first+1:], Undoable.stands); i >= 0 {
		u.Earlier = calls[first+1+i].ID
	}
	return u, nil
}

// Who names the agent and the conversation that made a call.
func (c Undoable) Who() string {
	return action.Printable(fmt.Sprintf("%s, session %.13s", c.Agent, c.Session))
}

// stands reports whether c is a call that may have run, and has not been undone.
func (c Undoable) stands() bool { return !c.Undone && c.Undoes == nil && !c.declined() }

// lastCall returns the index of the call that a person means by the last, or -1, and
// the calls after it whose changes may be someone else's.
func (g *Gate) lastCall(ctx context.Context, calls []Undoable) (at int, passedOver []Undoable, err error) {
	for i, c := range calls {
		if !c.stands() {
			continue
		}
		snapshots, err := g.sealedSnapshots(ctx, c)
		if err != nil {
			return -1, nil, err
		}
		p, err := g.planFor(ctx, snapshots, c)
		if err != nil {
			return -1, nil, err
		}
		sure := p.Chosen(false)
		switch {
		case c.doubtful:
			if slices.ContainsFunc(sure, func(s worktree.Step) bool { return s.Verb == worktree.Recreate }) {
				return i, passedOver, nil
			}
			if len(sure) > 0 {
				passedOver = append(passedOver, c)
			}
		case len(p.Missing) > 0: // it must say so, and not pass for the one before
			return i, passedOver, nil
		case c.saved.Checks:
			if slices.ContainsFunc(sure, func(s worktree.Step) bool { return s.Verb != worktree.Remove }) {
				return i, passedOver, nil
			}
			if len(p.Steps) > 0 {
				passedOver = append(passedOver, c)
			}
		case len(sure) > 0, len(p.Steps) > 0 && !c.Background:
			return i, passedOver, nil
		}
	}
	return -1, nil, nil
}

// turnOf returns the calls of chosen's turn that ran and still stand, oldest first.
func turnOf(chosen Undoable, calls []Undoable) (turn []Undoable) {
	for _, c := range slices.Backward(calls) {
		// Naming a call that has been undone means the same calls again, for their guesses.
		if c.ID == chosen.ID || (c.stands() || c.Undone && chosen.Undone) && c.Undoes == nil && c.saved.Turn == chosen.saved.Turn && !c.doubtful {
			turn = append(turn, c)
		}
	}
	return turn
}

// sameSitting is how close in time two sessions' calls must be for a person to
// think of either as the last.
const sameSitting = 10 * time.Minute

// interleaved returns the latest call of another session, if that session was at work
// during a turn or just before.
func interleaved(turn, calls []Undoable) *Undoable {
	last := turn[len(turn)-1]
	for i, c := range calls {
		recent := c.Time.After(turn[0].Time) || last.Time.Sub(c.Time) < sameSitting
		if c.stands() && !c.doubtful && recent && sessionOf(c.saved) != sessionOf(last.saved) {
			return &calls[i]
		}
	}
	return nil
}

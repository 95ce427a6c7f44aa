package gate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// nothingToUndo is the error when no change is left to put back.
type nothingToUndo string

func (why nothingToUndo) Error() string { return "nothing to undo" + string(why) }
func (nothingToUndo) Unwrap() error     { return store.ErrNotFound }

// An UndoRequest chooses the calls to undo.
type UndoRequest struct {
	// Dir is a directory in the worktree.
	Dir string `json:"dir"`
	// ID is the token of a call or an undo, in any worktree. The default is the last
	// call whose changes still stand.
	ID string `json:"id,omitempty"`
	// Turn widens the choice to that call's whole turn.
	Turn bool `json:"turn,omitempty"`
	// Plan is the id of the plan that the person agreed to. Without it nothing
	// is changed.
	Plan string `json:"plan,omitempty"`
	// Overwrite agrees to overwriting later edits as well.
	Overwrite bool `json:"overwrite,omitempty"`
	// Guesses agrees to the steps that are marked as guesses as well.
	Guesses bool `json:"guesses,omitempty"`
}

// An Undoing is what an undo will do, or did.
type Undoing struct {
	// ID is the undo's own token, once it has run. Undoing that reverses it.
	ID       string         `json:"id,omitempty"`
	Worktree string         `json:"worktree"`
	Calls    []Undoable     `json:"calls"`
	Plan     *worktree.Plan `json:"plan"`
	// Resumes is the unfinished undo that this one goes on with.
	Resumes string `json:"resumes,omitempty"`
	// PassedOver are later calls whose changes may be someone else's: tests, builds, and
	// calls that may never have run.
	PassedOver []Undoable `json:"passed_over,omitempty"`
	// Outward lists what the turn's other calls did beyond this machine, which stays done.
	Outward []string `json:"outward,omitempty"`
	// Earlier is the call before these, if there is one.
	Earlier string `json:"earlier,omitempty"`

	// These are found by looking again, once the undo has run. Missing says what is
	// still not as it was, and Kept counts the guesses that were not taken.
	Missing []string `json:"missing,omitempty"`
	Kept    int      `json:"kept,omitempty"`
}

// Outcome says in a sentence how an undo that has run came out.
func (u Undoing) Outcome() string {
	switch {
	case len(u.Missing) > 0:
		return fmt.Sprintf("Put back only in part. Still missing: %d.", len(u.Missing))
	case u.Kept > 0:
		return fmt.Sprintf("All that was destroyed is back. Guesses left as they are: %d.", u.Kept)
	case len(u.Outward) > 0, slices.ContainsFunc(u.Calls, func(c Undoable) bool { return len(c.Outward) > 0 }):
		return "Undone on this machine only."
	}
	return "Undone."
}

// Undo works out how to undo the chosen calls, and does it if the request has
// that plan's id.
func (g *Gate) Undo(ctx context.Context, r UndoRequest) (u Undoing, err error) {
	g.keeper.undoMu.Lock()
	defer g.keeper.undoMu.Unlock()
	if r.ID != "" {
		if r.ID, r.Dir, err = g.findSaved(r.ID); err != nil {
			return u, err
		}
	}
	// Most undos are of a recent call, which can be found without reading all.
	if !r.Turn {
		u, err = g.choose(ctx, r, recentCalls)
	}
	if u.Calls == nil {
		u, err = g.choose(ctx, r, math.MaxInt)
	}
	if err != nil {
		return u, err
	}
	snapshots, err := g.sealedSnapshots(ctx, u.Calls...)
	if err != nil {
		return u, err
	}
	switch u.Plan, err = g.planFor(ctx, snapshots, u.Calls...); {
	case err != nil || r.Plan == "":
		return u, err
	case r.Plan != u.Plan.ID:
		return u, fmt.Errorf("%w: the worktree has changed since the plan was made; run `belay undo` again", ErrRefused)
	case len(u.Plan.Chosen(r.Guesses)) == 0 && (u.Resumes == "" || len(u.Plan.Missing) > 0):
		return u, nothingToUndo(": the plan has no step to take")
	case u.Plan.Overwrites(r.Guesses) && !r.Overwrite:
		return u, fmt.Errorf("%w: undo would overwrite later edits", ErrRefused)
	}
	return u, g.restore(ctx, &u, snapshots, r.Guesses)
}

const recentCalls = 100

// restore records an undo with the snapshot that reverses it, carries it out, and
// then looks at what has come of it. Until that shows nothing missing it is unfinished.
func (g *Gate) restore(ctx context.Context, u *Undoing, snapshots []*worktree.Snapshot, guesses bool) error {
	s := &store.Saved{Worktree: u.Worktree, Project: u.Calls[0].saved.Project, Began: time.Now(), Sealed: true, Failed: true}
	for _, c := range u.Calls {
		s.Undoes = append(s.Undoes, c.ID)
	}
	failures := g.keeper.Undo(ctx, u.Plan, guesses, func(reverse *worktree.Snapshot) error {
		s.Snapshots = []*worktree.Snapshot{reverse}
		err := g.update(func(v *visit) error {
			s.Taken, s.Token = v.now, v.record(ledger.Entry{Type: ledger.Undo, Body: ledger.Body{
				Content: ledger.Content{Event: "began", Text: "undo " + strings.Join(s.Undoes, ", "), Size: len(u.Plan.Chosen(guesses))},
				Basis:   ledger.Basis{Tokens: slices.Clone(s.Undoes)},
			}})
			v.PutSaved(s)
			v.noteUndone(s.Undoes)
			return nil
		})
		if err == nil {
			u.ID = s.Token
		}
		return err
	})
	if u.ID == "" {
		return failures
	}
	rest, err := g.keeper.Plan(context.WithoutCancel(ctx), snapshots...)
	if err != nil {
		return errors.Join(failures, fmt.Errorf("the undo could not be checked; run the command again: %w", err))
	}
	u.Missing, u.Kept = rest.Missing, len(rest.Steps)-len(rest.Chosen(guesses))
	if failures != nil {
		u.Missing = append(u.Missing, strings.Split(failures.Error(), "\n")...)
	} else {
		for _, step := range rest.Chosen(guesses) {
			u.Missing = append(u.Missing, fmt.Sprintf("%s: it has changed again", step.Name))
		}
	}
	return g.update(func(v *visit) error {
		event := "restored"
		if s.Failed = len(u.Missing) > 0; s.Failed {
			event = "unfinished"
		}
		v.PutSaved(s)
		v.note(ledger.Owner, ledger.Undo, event, u.Outcome(), u.ID)
		return nil
	})
}

// sealedSnapshots returns what calls changed, given oldest first. One without a
// result, or in the background, is taken to have lasted until now.
func (g *Gate) sealedSnapshots(ctx context.Context, calls ...Undoable) (snapshots []*worktree.Snapshot, err error) {
	for _, c := range calls {
		run := runOf(c.saved)
		if c.saved.Sealed {
			snapshots = append(snapshots, c.saved.Snapshots...)
			if c.saved.Background == nil {
				continue
			}
			run.Before = []*worktree.Snapshot{c.saved.Background}
		}
		run.Unfinished = true
		outcome, err := g.keeper.Observe(ctx, run)
		if err != nil {
			return nil, fmt.Errorf("cannot tell what %s changed: %w", c.ID, err)
		}
		if outcome.Snapshot != nil {
			snapshots = append(snapshots, outcome.Snapshot)
		}
	}
	return snapshots, nil
}

// planFor returns the plan that undoes the snapshots of calls.
func (g *Gate) planFor(ctx context.Context, snapshots []*worktree.Snapshot, calls ...Undoable) (*worktree.Plan, error) {
	p, err := g.keeper.Plan(ctx, snapshots...)
	if err == nil && slices.ContainsFunc(calls, func(c Undoable) bool { return c.doubtful }) {
		p.Doubt()
	}
	return p, err
}

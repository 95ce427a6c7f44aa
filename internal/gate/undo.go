package gate

import (
	"context"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/state/undo"
)

// saved is what was set aside so that a call can be undone.
type saved struct {
	snapshot *undo.Snapshot
}

// save takes a call's snapshot, outside any transaction. If one is needed and
// cannot be taken, the call asks.
func (g *Gate) save(ctx context.Context, e *exam) {
	if len(e.keep.Paths)+len(e.keep.Repos) == 0 {
		return
	}
	snapshot, err := g.vault.Capture(ctx, e.keep, e.scene.Home)
	if err == nil {
		e.saved.snapshot = snapshot
	} else if e.keep.Needed {
		e.findings = append(e.findings, action.Finding{
			Rule: RuleUnsaved, Answer: action.Ask,
			Loss:  "Belay could not save a copy first, so this cannot be undone: " + err.Error(),
			Safer: "change fewer files at a time, or commit them first",
		})
	}
}

// keepSnapshot stores a call's snapshot, in the same commit as its token.
func (v *visit) keepSnapshot(e *exam, token string) {
	if e.saved.snapshot != nil {
		v.PutSnapshot(token, e.saved.snapshot)
	}
}

// seal runs once the result of the call with the given token is recorded,
// outside any transaction.
func (g *Gate) seal(context.Context, *exam, string) {}

// beginTurn runs once a prompt is recorded, outside any transaction.
func (g *Gate) beginTurn(*action.Caller, *store.Session) {}

// eraseSnapshots forgets the snapshots of erased tokens.
func (v *visit) eraseSnapshots(erased map[string]bool) {
	for token := range erased {
		v.DropSnapshot(token)
	}
}

// sweepSnapshots runs after an erasure has been committed.
func (g *Gate) sweepSnapshots() error { return nil }

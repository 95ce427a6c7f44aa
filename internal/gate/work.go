package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// Work is what a session has done to one worktree, as its snapshots tell.
type Work struct {
	Worktree string
	// Files are those that the session, and nobody since, has changed, from the top
	// of the worktree. Each has the git blob id of what the session first found
	// there, where that is known.
	Files map[string]string
	// Began is when the first call since the last charge ran, and Committed reports
	// that those calls moved a ref.
	Began     time.Time
	Committed bool

	session *store.Session
	// latest is the token of the last call.
	latest string
}

const (
	// chargedNote holds the token of the last call whose debt has been charged.
	chargedNote = "charged"
	// maxWork is how many of the latest snapshots, of any session, are looked through.
	maxWork = 2000
)

// Work returns a session's work in the worktree that it last changed, or nil if
// it has changed nothing since it was last charged. No call waits for it.
func (g *Gate) Work(ctx context.Context, session string) (*Work, error) {
	if err := g.keeper.observed(ctx); err != nil {
		return nil, err
	}
	w, all, fresh, err := g.callsOf(session)
	if err != nil || w == nil {
		return nil, err
	}
	whole, err := g.keeper.Plan(ctx, all...)
	if err != nil {
		return nil, err
	}
	recent, err := g.keeper.Plan(ctx, fresh...)
	if err != nil {
		return nil, err
	}
	lately := map[string]bool{}
	for _, step := range recent.Steps {
		lately[step.Name], w.Committed = true, w.Committed || step.Kind == worktree.Ref
	}
	record := g.recordOf(w.session)
	for _, step := range whole.Steps {
		name, inside := strings.CutPrefix(step.Name, w.Worktree+"/")
		// A plan does not tell who removed a file.
		if inside && step.Kind == worktree.File && !step.Later && (step.Verb != worktree.Recreate || lately[step.Name]) {
			w.Files[name] = append(record.Found(step.Name, ""), "")[0]
		}
	}
	return w, nil
}

// callsOf returns the snapshots of a session's own changes, oldest first, and
// those since the last charge.
func (g *Gate) callsOf(session string) (w *Work, all, fresh []*worktree.Snapshot, err error) {
	err = g.view(func(v *visit) error {
		calls, isFresh := sealedIn(v.Tx, session), true
		charged := string(v.Note(session, chargedNote))
		if len(calls) == 0 || calls[0].Token == charged {
			return nil
		}
		w = &Work{Worktree: calls[0].Worktree, Files: map[string]string{}, session: v.Session(session), latest: calls[0].Token}
		for _, s := range calls {
			if isFresh = isFresh && s.Token != charged; s.Worktree != w.Worktree {
				continue
			}
			if t, err := v.Token(s.Token); err != nil || t.Body == nil || slices.ContainsFunc(t.Body.Content.Effects, fetchesWork) {
				continue
			}
			if all = slices.Concat(s.Snapshots, all); isFresh {
				fresh, w.Began = all, s.Began
			}
		}
		return nil
	})
	return w, all, fresh, err
}

// sealedIn returns the session's calls that changed something, newest first.
func sealedIn(tx *store.Tx, session string) (calls []*store.Saved) {
	seen := 0
	for s := range tx.AllSaved() {
		if s.Sealed && strings.HasPrefix(s.Turn, session) {
			calls = append(calls, s)
		}
		if seen++; seen == maxWork {
			break
		}
	}
	return calls
}

// fetchesWork reports whether an effect may fill files from commits, which can
// be anyone's work.
func fetchesWork(e action.Effect) bool {
	command, isGit := strings.CutPrefix(e.Via, "git ")
	return isGit && e.Op.Changes() && !slices.Contains([]string{"add", "apply", "commit", "mv", "push", "rm", "tag"}, command) ||
		strings.HasPrefix(e.Via, "gh pr")
}

package gate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/worktree"
)

// A host's own prompt can wait for hours, whether or not Belay asked, and no event tells when the person says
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
	if kind := e.call.Kind; kind == action.WriteFile || kind == action.EditFile {
		return true
	}
	// That is one command, which deletes, moves or discards.
	var via string
	paths, destroys := map[string]bool{}, false
	for _, effect := range e.effects {
		switch op := effect.Op; {
		case !op.Changes():
		case via != "" && effect.Via != via, effect.From != "" && paths[effect.From], op != action.Discard && effect.Path != "" && paths[effect.Path]:
			return false
		case op == action.Delete, op == action.Move, op == action.Discard, byGit(effect):
			via, destroys = effect.Via, destroys || op != action.Commit && op != action.Run
			paths[effect.Path], paths[effect.From] = true, true
		default:
			return false
		}
	}
	return destroys
}

// keepFresh keeps the snapshot of a call up to date, until its result comes or its
// turn ends.
func (g *Gate) keepFresh(e *exam) {
	if !inOneStep(e) {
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
			cover := g.keeper.Protect(ctx, call)
			if hasWritten(e.call, call.Paths) {
				return nil // from here on a formatter could change it again
			}
			if cover.Snapshot != nil && ctx.Err() == nil {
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

// hasWritten reports whether a write or an edit may have been carried out.
func hasWritten(call *action.Call, paths []action.Kept) bool {
	if call.Kind != action.WriteFile && call.Kind != action.EditFile || len(paths) == 0 {
		return false
	}
	content, err := config.ReadText(paths[0].Path, action.MaxPayload)
	// An editor may format what it saves.
	holds := func(part string) bool {
		return strings.Contains(strings.Join(strings.Fields(string(content)), ""), strings.Join(strings.Fields(part), ""))
	}
	return err != nil || call.Kind == action.WriteFile && holds(call.Text) ||
		slices.ContainsFunc(call.Edits, func(edit action.Edit) bool { return holds(edit.New) && (edit.New != "" || !holds(edit.Old)) })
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

package gate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/state/undo"
)

// An Undoable is a call, or an undo, that has a snapshot.
type Undoable struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Worktree string    `json:"worktree"`
	Tool     string    `json:"tool,omitempty"`
	// Text is the command, or the path for an edit tool.
	Text string `json:"text"`
	// Changes is how many files, refs and entries in the index it changed.
	Changes int `json:"changes"`
	// Unconfirmed reports that no result was seen, so its changes are not known.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	Undone      bool `json:"undone,omitempty"`
	// Undoes lists what an undo undid.
	Undoes []string `json:"undoes,omitempty"`

	saved *store.Saved
	// silent reports that its session has never told of a result, so that the
	// lack of one says nothing. doubtful reports that it may not have run.
	silent, doubtful bool
}

// Undoables returns what can be undone in the worktree of dir, newest first.
func (g *Gate) Undoables(ctx context.Context, dir string) ([]Undoable, error) {
	calls, err := g.history(ctx, dir)
	return slices.DeleteFunc(calls, func(c Undoable) bool { return c.saved.Asked && c.doubtful && !c.silent }), err
}

// history returns all that has a snapshot in the worktree of dir, newest first.
func (g *Gate) history(ctx context.Context, dir string) (calls []Undoable, err error) {
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%w: the directory %.80q is not an absolute path", ErrRefused, dir)
	}
	dir = realPath(dir)
	if err := await(ctx, g.keeper.sealing(dir)...); err != nil {
		return nil, err
	}
	w, inRepo := git.Find(dir)
	err = g.view(func(v *visit) error {
		calls = []Undoable{}
		undone, silent := map[string]bool{}, map[string]bool{}
		for _, s := range allSaved(v.Tx) {
			if v.now.Sub(s.Taken) > undo.MaxAge || s.Worktree != w.Root && (inRepo || !action.Within(dir, s.Worktree)) {
				continue
			}
			c := v.undoable(s, silent)
			if c.Undone = undone[s.Token]; !c.Undone && !s.Failed {
				for _, token := range s.Undoes {
					undone[token] = true
				}
			}
			calls = append(calls, c)
		}
		return nil
	})
	return calls, err
}

// undoable describes s. silent remembers which sessions are.
func (v *visit) undoable(s *store.Saved, silent map[string]bool) Undoable {
	c := Undoable{ID: s.Token, Time: s.Taken, Worktree: s.Worktree, Unconfirmed: !s.Sealed, Undoes: s.Undoes, saved: s}
	for _, snapshot := range s.Snapshots {
		c.Changes += snapshot.Changes
	}
	t, err := v.Token(s.Token)
	if err != nil || t.Body == nil {
		c.doubtful = !s.Sealed
		return c
	}
	c.Tool = t.Body.Content.Tool
	c.Text, _, _ = strings.Cut(strings.TrimSpace(t.Body.Content.Text), "\n")
	if !s.Sealed {
		session := t.Actor + t.Body.Context.Session
		if _, known := silent[session]; !known {
			silent[session] = true
			for range v.Find(store.Filter{Actor: t.Actor, Session: t.Body.Context.Session, Types: []ledger.Type{ledger.Outcome}}, true) {
				silent[session] = false
				break
			}
		}
		c.silent = silent[session]
		c.doubtful = s.Asked || !c.silent
	}
	return c
}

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
	"github.com/belay-dev/belay/internal/worktree"
)

// An Undoable is a call, or an undo, that has a snapshot.
type Undoable struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Worktree string    `json:"worktree"`
	Agent    string    `json:"agent,omitempty"`
	Session  string    `json:"session,omitempty"`
	Tool     string    `json:"tool,omitempty"`
	// Text is the command, or the path for an edit tool.
	Text string `json:"text"`
	// Changes is how many files, refs and entries in the index it changed.
	Changes int `json:"changes"`
	// Unconfirmed reports that no result was seen, so its changes are not known.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Background reports that it went on after its result, for an unknown time.
	Background bool `json:"background,omitempty"`
	// Waited reports that it waited for a yes after its files were first copied.
	Waited bool `json:"waited,omitempty"`
	// Outward lists what it did beyond this machine, which no undo takes back.
	Outward []string `json:"outward,omitempty"`
	// Evicted reports that some of its copies went early, for lack of space.
	Evicted bool `json:"evicted,omitempty"`
	Undone  bool `json:"undone,omitempty"`
	// Undoes lists what an undo undid, and Unfinished reports that something is still missing.
	Undoes     []string `json:"undoes,omitempty"`
	Unfinished bool     `json:"unfinished,omitempty"`

	saved *store.Saved
	// silent reports that its agent never tells of a result, so that the
	// lack of one says nothing. doubtful reports that it may not have run.
	silent, doubtful bool
}

// declined reports whether the call asked, and there is no sign of a yes.
func (c Undoable) declined() bool { return c.saved.Asked && c.doubtful && !c.silent }

// Undoables returns what can be undone of the latest calls in the worktree of dir, newest first.
func (g *Gate) Undoables(ctx context.Context, dir string, limit int) ([]Undoable, error) {
	calls, err := g.history(ctx, dir, limit)
	return slices.DeleteFunc(calls, Undoable.declined), err
}

// history returns the latest calls that have a snapshot in the worktree of dir, newest first.
func (g *Gate) history(ctx context.Context, dir string, limit int) (calls []Undoable, err error) {
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%w: the directory %.80q is not an absolute path", ErrRefused, dir)
	}
	if err := g.keeper.observed(ctx); err != nil {
		return nil, err
	}
	belongs := belongsTo(realPath(dir))
	err = g.view(func(v *visit) error {
		calls = []Undoable{}
		undone, silent := map[string]bool{}, map[string]bool{}
		var latest []*store.Saved
		for s := range v.AllSaved() {
			if v.now.Sub(s.Taken) > worktree.MaxAge || !belongs(s) {
				continue
			}
			if latest = append(latest, s); len(latest) == limit {
				break
			}
		}
		for _, s := range latest {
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

// belongsTo returns a test for the calls that undo looks at in dir: those of its
// worktree, and those whose worktree in the same project is gone.
func belongsTo(dir string) func(*store.Saved) bool {
	here, known := projectAt(dir), map[[2]string]bool{}
	w, _ := git.Find(dir)
	return func(s *store.Saved) bool {
		belongs, ok := known[[2]string{s.Worktree, s.Project}]
		if !ok {
			theirs, _ := git.Find(s.Worktree)
			switch isWorktree := theirs.Root == s.Worktree; {
			case action.Within(dir, s.Worktree):
				belongs = !isWorktree || w.Root == s.Worktree || w.Common != theirs.Common && s.Project == s.Worktree
			default:
				belongs = !isWorktree && s.Project == here.Root
			}
			known[[2]string{s.Worktree, s.Project}] = belongs
		}
		return belongs
	}
}

// undoable describes s. silent remembers which agents are.
func (v *visit) undoable(s *store.Saved, silent map[string]bool) Undoable {
	c := Undoable{
		ID: s.Token, Time: s.Taken, Worktree: s.Worktree, Agent: s.Agent, Unconfirmed: !s.Sealed, Background: s.Background != nil,
		Waited: s.Asked || s.Waited, Evicted: s.Evicted, Undoes: s.Undoes, Unfinished: s.Failed, saved: s,
	}
	for _, snapshot := range s.Snapshots {
		c.Changes += snapshot.Changes
	}
	t, err := v.Token(s.Token)
	if err != nil || t.Body == nil {
		c.doubtful = !s.Sealed
		return c
	}
	c.Tool, c.Session = t.Body.Content.Tool, t.Body.Context.Session
	c.Text, _, _ = strings.Cut(strings.TrimSpace(t.Body.Content.Text), "\n")
	c.Outward = appendOutward(nil, t.Body.Content.Effects)
	if !s.Sealed {
		if _, known := silent[t.Actor]; !known {
			silent[t.Actor] = !v.toldOfResult(t)
		}
		c.silent = silent[t.Actor]
		c.doubtful = s.Asked || !c.silent
	}
	return c
}

// sessionOf returns the id of the session that made a call.
func sessionOf(s *store.Saved) string {
	const idSize = 32 // with which a turn begins
	return s.Turn[:min(len(s.Turn), idSize)]
}

// resultReach is how many tokens around a call are searched for its agent's results.
const resultReach = 10_000

// toldOfResult reports whether the agent of a decision tells of results.
func (v *visit) toldOfResult(t ledger.Token) bool {
	f := store.Filter{Actor: t.Actor, Types: []ledger.Type{ledger.Outcome}, From: max(t.Index-resultReach, 0), To: t.Index + resultReach}
	for range v.Find(f, true) {
		return true
	}
	return false
}

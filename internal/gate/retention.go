package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// Retention runs on one timer: a while after the start and after any snapshot, at
// once when much has been stored, and when the oldest snapshot expires. An idle
// daemon does nothing else.
const (
	tidyAtStart    = time.Minute
	tidyAfterWork  = 10 * time.Minute
	tidyAfterBytes = 1 << 30
)

// noteWork has retention run, now that something may have been stored.
func (k *keeper) noteWork() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if added := k.Added(); added-k.tidied > tidyAfterBytes {
		k.tidied = added
		k.tidyInLocked(0)
	}
	k.tidyInLocked(tidyAfterWork)
}

// tidyIn has retention run within d.
func (k *keeper) tidyIn(d time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tidyInLocked(d)
}

func (k *keeper) tidyInLocked(d time.Duration) {
	due := time.Now().Add(d)
	if k.closed || !k.due.IsZero() && k.due.Before(due) {
		return
	}
	if k.due = due; k.timer != nil {
		k.timer.Reset(d)
		return
	}
	k.timer = time.AfterFunc(d, func() {
		k.mu.Lock()
		k.due = time.Time{}
		k.mu.Unlock()
		k.start(false, maxTask, func(context.Context) error {
			again, err := k.tidy()
			for _, d := range []time.Duration{again, k.NextTidy()} {
				if d > 0 {
					k.tidyIn(d)
				}
			}
			return err
		})
	})
}

// tidy forgets the snapshots that are too old, and removes the copies that are not
// needed or do not fit. It returns how soon the next one expires, or 0 if none is left.
func (g *Gate) tidy() (time.Duration, error) {
	all, err := store.Read(g.store, allSaved)
	if err != nil {
		return 0, err
	}
	now := g.options.Now()
	// One that a wrong clock has dated long ago takes no earlier ones with it.
	young := len(all)
	for young > 0 && now.Sub(all[young-1].Taken) > worktree.MaxAge {
		young--
	}
	for gone := range slices.Chunk(all[young:], 500) { // a few at a time, as calls wait meanwhile
		err := g.updateIn(ownLedger, func(v *visit) error {
			for _, s := range gone {
				v.DropSaved(s.Token)
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	var live []*worktree.Snapshot
	var tokens []string
	for _, s := range all[:young] {
		for _, snapshot := range snapshotsOf(s) {
			live, tokens = append(live, snapshot), append(tokens, s.Token)
		}
	}
	evicted, err := g.keeper.Tidy(live, cmp.Or(g.options.MaxCopies, worktree.MaxBytes))
	if len(evicted) > 0 {
		err = cmp.Or(g.announceEvictions(evicted, tokens), err)
	}
	if young == 0 {
		return 0, err
	}
	return max(all[young-1].Taken.Add(worktree.MaxAge).Sub(now), 0) + tidyAfterWork, err
}

// announceEvictions records that copies went early, marks their calls, and leaves word for the person.
func (g *Gate) announceEvictions(evicted []worktree.Eviction, tokens []string) error {
	var names, calls []string
	for _, e := range evicted {
		if len(names) <= maxNamedLosses && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
		for _, i := range e.Calls {
			calls = append(calls, tokens[i])
		}
	}
	if len(names) > maxNamedLosses {
		names[maxNamedLosses] = "and others"
	}
	calls = slices.Compact(slices.Sorted(slices.Values(calls)))
	text := action.Printable(fmt.Sprintf("for lack of space, saved copies of these were removed early: %s", strings.Join(names, ", ")))
	g.keeper.sessions.tellPerson("Belay: " + text + ". `belay undo --list` marks the calls that can now be undone only in part.")
	return g.update(func(v *visit) error {
		v.note(ledger.Belay, ledger.Undo, "evicted", text)
		for _, token := range calls {
			if s := v.Saved(token); s != nil {
				s.Evicted = true
				v.PutSaved(s)
			}
		}
		return nil
	})
}

func allSaved(tx *store.Tx) []*store.Saved { return slices.Collect(tx.AllSaved()) }

func liveSnapshots(tx *store.Tx) (live []*worktree.Snapshot) {
	for s := range tx.AllSaved() {
		live = append(live, snapshotsOf(s)...)
	}
	return live
}

// eraseSnapshots forgets the snapshots of erased tokens, and of the undos that
// copied from them.
func (v *visit) eraseSnapshots(erased map[string]bool) {
	gone := map[string]bool{}
	for _, s := range slices.Backward(allSaved(v.Tx)) {
		if erased[s.Token] || slices.ContainsFunc(s.Undoes, func(token string) bool { return gone[token] }) {
			gone[s.Token] = true
			v.DropSaved(s.Token)
		}
	}
}

// eraseCopies removes at once every copy that no snapshot needs or that holds the
// text, if there is one. It returns the names of the files whose copies held it.
func (g *Gate) eraseCopies(ctx context.Context, text string) ([]string, error) {
	g.keeper.sessions.forget()
	return g.keeper.Erase(ctx, text, func() (live []*worktree.Snapshot, err error) {
		// As a writer, so that a snapshot that has just been released is seen.
		err = g.updateIn(ownLedger, func(v *visit) error {
			for _, s := range allSaved(v.Tx) {
				// A short list of names is in the database itself.
				if slices.ContainsFunc(snapshotsOf(s), func(s *worktree.Snapshot) bool { return s.Inline != nil && g.keeper.Mentions(s, text) }) {
					v.DropSaved(s.Token)
				}
			}
			live = liveSnapshots(v.Tx)
			return nil
		})
		return live, err
	})
}

package gate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/claim"
	"github.com/belay-dev/belay/internal/judge/trust"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// An Ending is how a registered handler's task ended.
type Ending struct {
	action.Caller
	// Status is Failed only if the handler is at fault.
	Status action.Status `json:"status,omitempty"`
	// Verified reports that the owner's own check of the work passed.
	Verified bool   `json:"verified,omitempty"`
	Text     string `json:"text,omitempty"`
}

// An Account is what a task left in the ledger, and where its agent now stands.
type Account struct {
	Trust Trust `json:"trust"`
	// Tokens are those of its session since its prompt, oldest first.
	Tokens []ledger.Token `json:"tokens"`
}

// maxAccount is how many tokens an account lists.
const maxAccount = 10_000

// Enclose takes the whole run of an agent that reports no calls for one call, so
// that what it changes in its worktree counts as its [Work] and can be undone.
// end must be called when the agent has ended.
func (g *Gate) Enclose(ctx context.Context, c *action.Caller, what string) (end func(), err error) {
	var session *store.Session
	if err := g.receive(c, func(v *visit) { session = v.session }); err != nil {
		return nil, err
	}
	scene := g.scene(c, session)
	root := cmp.Or(treeAt(c.Dir, scene), session.Project.Root)
	limited, cancel := context.WithTimeout(ctx, maxTask)
	defer cancel()
	cover := g.keeper.Protect(limited, worktree.Call{Trees: []string{root}, Home: scene.Home, Intent: worktree.Intent{Session: session.ID, Program: true, Git: true}})
	defer g.keeper.Release(cover.Snapshot)
	if cover.Uncovered != nil {
		return nil, fmt.Errorf("the run could not be undone: %w", cover.Uncovered)
	}
	s := &store.Saved{Worktree: root, Began: time.Now(), Snapshots: []*worktree.Snapshot{cover.Snapshot}}
	err = g.receive(c, func(v *visit) { v.keepSnapshot(s, v.note("", ledger.Turn, "began", what, v.session.Prompt), false) })
	return func() {
		seen := g.observe(context.WithoutCancel(ctx), session, s, false)
		defer g.release(seen)
		// If this fails the snapshot stays open, and undo looks again.
		_ = g.updateIn(ownLedger, func(v *visit) error {
			v.keepObserved(seen)
			return nil
		})
	}, err
}

// EndTask records the end of a task, and moves its agent's trust.
func (g *Gate) EndTask(e *Ending) (account Account, err error) {
	if err := CheckCaller(&e.Caller); err != nil {
		return account, err
	}
	var filter store.Filter
	var actor string
	err = g.receive(&e.Caller, func(v *visit) {
		v.lapse()
		v.worked = true // even a command that failed may have changed files
		id := v.note("", ledger.Turn, string(cmp.Or(e.Status, "ended")), e.Text, v.session.Prompt)
		switch {
		case e.Status == action.Failed:
			v.move(trust.Failed, id)
		case e.Status == action.Succeeded && e.Verified:
			v.verified(id, v.runs(), claim.Check{})
		}
		name, from, _ := ledger.ParseID(cmp.Or(v.session.Prompt, id)) // the ledger made both
		if own, _, _ := ledger.ParseID(id); name != own {
			from = v.IndexAt(v.session.Spoke) // another daemon took the prompt
		}
		filter, actor = store.Filter{From: from, Session: v.session.Name}, actorOf(v.session.Host, v.agent)
		account.Trust = v.trustOf(v.agent)
	})
	if err != nil {
		return account, err
	}
	account.Tokens, err = store.Read(g.store, func(tx *store.Tx) (tokens []ledger.Token) {
		for index, r := range tx.Find(filter, false) {
			// Another agent may have given a session the same name.
			if t := r.Inspect("", index); t.Body != nil && t.Body.Context.Actor == actor {
				if tokens = append(tokens, t); len(tokens) == maxAccount {
					break
				}
			}
		}
		return tokens
	})
	return account, err
}

// Reward raises an agent's trust, within the limits on one reward and on a day's.
func (g *Gate) Reward(name string, amount action.Score, why string) (Trust, error) {
	return g.adjust(name, amount, trust.Event{Amount: amount, Limit: trust.Full, Why: why})
}

// Penalize lowers an agent's trust, which may reset or ban it.
func (g *Gate) Penalize(name string, amount action.Score, why string) (Trust, error) {
	return g.adjust(name, amount, trust.Event{Amount: -amount, Why: why})
}

func (g *Gate) adjust(name string, amount action.Score, e trust.Event) (Trust, error) {
	if amount <= 0 || amount > trust.Full {
		return Trust{}, fmt.Errorf("%w: the amount must be from 0.001 to 1", ErrRefused)
	}
	return g.withAgent(named(name), func(v *visit) error {
		v.move(e, "")
		return nil
	})
}

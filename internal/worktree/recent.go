package worktree

import (
	"slices"
	"sync"
	"time"
)

// recentCalls remembers the latest calls, so that what one of them is known to
// have changed is not laid at the door of another that ran at the same time.
type recentCalls struct {
	mu    sync.Mutex
	calls []recentCall
}

type recentCall struct {
	session string
	// roots are the worktrees in which it may have changed anything.
	roots []name
	// ended is zero while the call may be running.
	began, ended time.Time
	changes      []change
}

// maxRunning is how long a call without a result is taken to be running.
const maxRunning = 10 * time.Minute

func rootsOf(m *manifest) (roots []name) {
	for _, c := range m.Checkpoints {
		roots = append(roots, c.Root)
	}
	return roots
}

func (r *recentCalls) begin(m *manifest) {
	if len(m.Checkpoints) > 0 {
		r.add(recentCall{session: m.Intent.Session, roots: rootsOf(m), began: m.Taken})
	}
}

// end notes what the call of an open manifest has changed.
func (r *recentCalls) end(m *manifest, changes []change) {
	r.add(recentCall{session: m.Intent.Session, roots: rootsOf(m), began: m.Taken, ended: time.Now(), changes: changes})
}

func (r *recentCalls) add(call recentCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.calls, func(c recentCall) bool { return c.began.Equal(call.began) }); i >= 0 {
		r.calls = slices.Delete(r.calls, i, i+1)
	}
	r.calls = append(r.calls, call)
	changes := 0
	for i, c := range slices.Backward(r.calls) {
		if changes += len(c.changes); changes > maxNeeded || len(r.calls)-i > maxRecent {
			r.calls = slices.Delete(r.calls, 0, i+1)
			return
		}
	}
}

// changesSince returns what other calls have changed since an open manifest was
// taken: all of it, or only what they named.
func (r *recentCalls) changesSince(m *manifest, all bool) changeSet {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes := changeSet{}
	for _, call := range r.calls {
		if !call.ended.After(m.Taken) {
			continue
		}
		for _, c := range call.changes {
			if all || c.Named {
				changes.add(c)
			}
		}
	}
	return changes
}

// running reports whether a program may be running, in any worktree.
func (r *recentCalls) running() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.calls, func(call recentCall) bool { return call.ended.IsZero() && time.Since(call.began) < maxRunning })
}

// shared reports whether another session has run a program in the worktrees of an
// open manifest since it was taken.
func (r *recentCalls) shared(m *manifest) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	roots := rootsOf(m)
	return slices.ContainsFunc(r.calls, func(call recentCall) bool {
		running := call.ended.After(m.Taken) || call.ended.IsZero() && time.Since(call.began) < maxRunning
		return running && call.session != m.Intent.Session && slices.ContainsFunc(call.roots, func(root name) bool { return slices.Contains(roots, root) })
	})
}

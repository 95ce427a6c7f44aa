package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// A tracker follows one worktree from checkpoint to checkpoint. It holds nothing
// that a restart would miss: each checkpoint is in the vault.
type tracker struct {
	root, home string
	began      time.Time
	// used is guarded by the Keeper's mu.
	used   time.Time
	latest atomic.Pointer[checkpoint]
	// cramped reports that files were left out for lack of disk space.
	cramped atomic.Bool

	// turn holds a value while someone uses the fields below.
	turn    chan struct{}
	dropped bool
	tree    *tree
	watcher *watcher
	// scanned is when every file was last looked at.
	scanned time.Time
	// steps lead to the latest checkpoint, oldest first.
	steps []step
	// sinceList counts the checkpoints, and their changes, since the last full list.
	sinceList struct{ steps, changes int }
}

// A step is what changed between a checkpoint and the next.
type step struct {
	from    string
	changes changeSet
}

var errDropped = errors.New("the checkpoint was given up")

// tracker returns the tracker of a worktree, and starts one if there is none.
func (k *Keeper) tracker(root, home string) *tracker {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.trackers[root]
	if t == nil {
		if len(k.trackers) == maxTrackers {
			k.dropLocked(slices.MinFunc(slices.Collect(maps.Values(k.trackers)), func(a, b *tracker) int { return a.used.Compare(b.used) }))
		}
		t = &tracker{root: root, home: home, began: time.Now(), turn: make(chan struct{}, 1)}
		k.trackers[root] = t
	}
	t.used = time.Now()
	return t
}

func (k *Keeper) dropTrackers(chosen func(*tracker) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.trackers {
		if chosen(t) {
			k.dropLocked(t)
		}
	}
}

func (k *Keeper) dropLocked(t *tracker) {
	delete(k.trackers, t.root)
	k.jobs.Go(func() {
		t.turn <- struct{}{}
		defer func() { <-t.turn }()
		t.watcher.close()
		t.dropped, t.tree, t.steps = true, nil, nil
	})
}

// Prepare starts on the checkpoint of a worktree, so that the next call there
// need not wait for it. The person's git settings are read from home.
func (k *Keeper) Prepare(root, home string) {
	k.dropTrackers(func(t *tracker) bool {
		return t.root == root && (t.cramped.Load() || time.Since(t.began) > maxTrackerAge)
	})
	k.start(root, home, func(ctx context.Context, t *tracker) error {
		return t.refresh(ctx, k, time.Since(t.scanned) > rescanAfter, nil)
	})
}

// start runs work in the background when it is a worktree's turn, and returns a
// channel for its outcome. If work fails, the tracker starts afresh next time.
func (k *Keeper) start(root, home string, work func(context.Context, *tracker) error) <-chan error {
	t, done := k.tracker(root, home), make(chan error, 1)
	k.jobs.Go(func() {
		t.turn <- struct{}{}
		defer func() { <-t.turn }()
		ctx, cancel := context.WithTimeout(k.ctx, maxScan)
		defer cancel()
		err := errDropped
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("internal error: %v", p)
			}
			if err != nil {
				t.dropped = true
				k.dropTrackers(func(other *tracker) bool { return other == t })
			}
			done <- err
		}()
		if !t.dropped {
			err = work(ctx, t)
		}
	})
	return done
}

// inTurn is start for a caller who waits until ctx ends. The work goes on after
// that, so its results may be read only if the error is nil.
func (k *Keeper) inTurn(ctx context.Context, root, home string, work func(context.Context, *tracker) error) error {
	for {
		select {
		case err := <-k.start(root, home, work):
			if !errors.Is(err, errDropped) || k.ctx.Err() != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// refresh takes a checkpoint, if anything has changed since the last. It calls
// inspect, if that is set, before anything is copied.
func (t *tracker) refresh(ctx context.Context, k *Keeper, everyFile bool, inspect func(*scan)) error {
	if t.tree == nil {
		t.tree, t.watcher = t.newTree(), newWatcher()
	}
	s := k.scan(ctx, t.tree)
	s.watcher = t.watcher
	var err error
	if paths, complete := t.watcher.changed(); complete && !everyFile && !t.scanned.IsZero() {
		err = s.some(paths)
	} else {
		t.scanned, err = time.Now(), s.all()
	}
	if err != nil || len(s.changes) == 0 && t.latest.Load() != nil {
		return err
	}
	if inspect != nil {
		inspect(s)
	}
	b := k.vault.Batch()
	if err := errors.Join(s.save(s.unreadFiles(), b, checkpointBudget), s.save(s.byWorth(s.built), b, builtBudget)); err != nil {
		return err
	}
	changes, last := t.tree.takeChanges(), t.latest.Load()
	sum, err := t.manifest(changes, last).store(b)
	if err = errors.Join(err, b.Sync()); err != nil {
		return err
	}
	if last != nil {
		t.remember(step{last.Sum, changes})
	}
	t.latest.Store(&checkpoint{Root: name(t.root), Sum: sum})
	return nil
}

func (t *tracker) newTree() *tree {
	var roots, gitDirs []string
	// The hosts' own files are in the home directory, and all of the person's secrets.
	holdsHome := action.Within(t.home, t.root)
	if !holdsHome {
		roots = []string{t.root}
	}
	w, inRepo := git.Find(t.root)
	if inRepo && w.Root == t.root {
		for _, path := range []string{t.root + "/.git", w.Common} {
			if !withinAny(path, roots) {
				roots = append(roots, path)
			}
		}
		gitDirs = []string{w.Common}
	}
	tree := newTree(roots, name(t.home), maxTracked)
	if tree.gitDirs = gitDirs; holdsHome {
		tree.gaps[t.root] = "no checkpoint is taken of the home directory"
	}
	return tree
}

// manifest returns the next checkpoint: the changes alone, or now and then a full list.
func (t *tracker) manifest(changes changeSet, last *checkpoint) *manifest {
	t.sinceList.steps++
	t.sinceList.changes += len(changes)
	newRepo := false
	for k, c := range changes {
		newRepo = newRepo || t.tree.dotGits[k.path()]
		if c.After.Why == name(errNoRoom.Error()) {
			t.cramped.Store(true)
		}
	}
	m := &manifest{}
	if last == nil || newRepo || t.sinceList.steps > maxSteps || t.sinceList.changes > max(len(t.tree.files), maxOptional) {
		m, t.sinceList.steps, t.sinceList.changes = t.tree.manifest(), 0, 0
	} else {
		m.Parent = last.Sum
		for _, c := range changes.list() {
			m.Changes = append(m.Changes, change{key: c.key, After: c.After})
		}
	}
	m.Taken = time.Now()
	return m
}

// remember adds a step, and forgets the oldest ones, which the vault also holds.
func (t *tracker) remember(s step) {
	t.steps = append(t.steps, s)
	changes := 0
	for i, s := range slices.Backward(t.steps) {
		if changes += len(s.changes); changes > maxNeeded || len(t.steps)-i > maxSteps {
			t.steps = slices.Delete(t.steps, 0, i+1)
			return
		}
	}
}

// since returns the changes since a checkpoint, if the tracker remembers them.
func (t *tracker) since(sum string) (changeSet, bool) {
	changes := changeSet{}
	first := slices.IndexFunc(t.steps, func(s step) bool { return s.from == sum })
	if first < 0 {
		return changes, t.latest.Load().Sum == sum
	}
	for _, s := range t.steps[first:] {
		for _, c := range s.changes {
			changes.add(c)
		}
	}
	return changes, true
}

// loadCheckpoint reads the tree of a checkpoint from the vault.
func (k *Keeper) loadCheckpoint(sum string) (*tree, error) {
	var chain []*manifest
	for sum != "" {
		m, err := k.load(&Snapshot{Manifest: sum})
		if err != nil {
			return nil, err
		}
		chain, sum = append(chain, m), m.Parent
	}
	slices.Reverse(chain)
	return treeOf(chain[0], maxTracked, chain[1:]...), nil
}

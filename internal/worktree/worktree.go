// Package worktree keeps Belay's promise: a call either asks first, or can be undone.
//
// Before a call, [Keeper.Protect] copies what git could not give back, and says
// whether that covers the call. After it, [Keeper.Observe] compares the disk with
// the copy and reports what really changed. [Keeper.Plan] works out how to put
// that back, and [Keeper.Undo] does it and says what is still missing.
//
// Nothing here rests on a prediction. What could not be seen or copied is listed
// as such, and never taken to be empty or unchanged. Copies are on disk before
// Protect returns, and never in a repository. Nothing is written through a
// symlink, and no FIFO or device is opened.
package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/vault"
)

// A Snapshot is what one call's undo starts from. [Keeper.Protect] returns one
// that is open, and [Keeper.Observe] one that is sealed.
type Snapshot = vault.Snapshot

// A Keeper holds the copies of one state directory. It is safe for concurrent use.
type Keeper struct {
	vault   *vault.Vault
	mirrors mirrors
	// own are Belay's directories, which are never copied or turned back.
	own []string

	// ctx ends when the Keeper is closed, and jobs counts the scans under way.
	ctx    context.Context
	cancel context.CancelFunc
	jobs   sync.WaitGroup
	// eraseMu is held for reading while copies are made that no snapshot names
	// yet, and for writing by an erasure, which spares no such copy.
	eraseMu sync.RWMutex

	known  knownFiles
	recent recentCalls

	mu       sync.Mutex
	trackers map[string]*tracker
	// held are the snapshots that have been handed out and may not be stored yet.
	held map[*Snapshot]time.Time
}

// Open opens the copies in dir, and creates it if need be. No snapshot holds
// anything under dir or own.
func Open(dir string, own ...string) (*Keeper, error) {
	v, err := vault.Open(dir)
	if err != nil {
		return nil, err
	}
	k := &Keeper{
		vault: v, mirrors: mirrors(filepath.Join(dir, "history")), own: append([]string{dir}, own...),
		trackers: map[string]*tracker{}, held: map[*Snapshot]time.Time{},
	}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	return k, nil
}

// Close ends the work in the background.
func (k *Keeper) Close() {
	k.cancel()
	k.dropTrackers(func(*tracker) bool { return true })
	k.jobs.Wait()
}

// hold keeps a snapshot's copies from being swept until it is released, or for maxHeld.
func (k *Keeper) hold(s *Snapshot) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[s] = time.Now()
}

// Release says that snapshots have been stored, or will not be.
func (k *Keeper) Release(snapshots ...*Snapshot) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range snapshots {
		delete(k.held, s)
	}
}

// inUse returns the snapshots that are needed and are not stored.
func (k *Keeper) inUse() []*Snapshot {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.held, func(_ *Snapshot, since time.Time) bool { return time.Since(since) > maxHeld })
	snapshots := slices.Collect(maps.Keys(k.held))
	for _, t := range k.trackers {
		if c := t.latest.Load(); c != nil {
			snapshots = append(snapshots, &Snapshot{Manifest: c.Sum})
		}
	}
	return snapshots
}

func withinAny[S ~string](path string, dirs []S) bool {
	return slices.ContainsFunc(dirs, func(dir S) bool { return action.Within(path, string(dir)) })
}

// A pathSet is a set of files and trees.
type pathSet map[string]bool

func setOf[S ~string](paths []S) pathSet {
	set := pathSet{}
	for _, path := range paths {
		set[string(path)] = true
	}
	return set
}

// holds reports whether path is in the set, or lies under something that is.
func (s pathSet) holds(path string) bool {
	for ; len(s) > 0 && !s[path]; path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return false
		}
	}
	return len(s) > 0
}

package worktree

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/state/vault"
)

// holdings are the copies and mirrors that some snapshots rely on.
type holdings struct {
	keeper *Keeper
	// manifests never go early.
	manifests map[string]bool
	copies    map[string]*holding
	// mirrors maps to true for one that holds what its repository has lost.
	mirrors map[string]bool
}

// A holding is one copy.
type holding struct {
	sum, name string
	// unique reports that it is work that a call destroyed, and that existed nowhere else.
	unique bool
	// isPack reports that it is a pack of git's objects.
	isPack bool
	// calls are the indexes of the sealed snapshots that need it.
	calls []int
	parts map[string]int64
	size  int64
}

func (k *Keeper) holdings(snapshots []*Snapshot) (*holdings, error) {
	h := &holdings{keeper: k, manifests: map[string]bool{}, copies: map[string]*holding{}, mirrors: map[string]bool{}}
	for i, s := range snapshots {
		if err := h.add(s, i); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// add adds what a snapshot relies on. One whose manifest is lost relies on nothing.
func (h *holdings) add(s *Snapshot, index int) error {
	if h.manifests[s.Manifest] && s.Manifest != "" {
		return nil
	}
	m, err := h.keeper.load(s)
	if errors.Is(err, vault.ErrGone) || errors.Is(err, vault.ErrDamaged) {
		return nil
	}
	if err != nil {
		return err
	}
	h.manifests[s.Manifest] = true
	hold := func(sum string, what name, unique bool) {
		if sum == "" {
			return
		}
		if h.copies[sum] == nil {
			h.copies[sum] = &holding{sum: sum, name: string(what)}
		}
		if c := h.copies[sum]; s.Sealed {
			c.unique, c.calls = c.unique || unique, append(c.calls, index)
		}
	}
	mirror := func(store string, lost bool) {
		dir := h.keeper.mirrors.of(store)
		h.mirrors[dir] = h.mirrors[dir] || lost
	}
	for _, c := range m.Changes {
		if hold(c.Before.Sum, c.Name, c.Unique); !s.Sealed {
			hold(c.After.Sum, c.Name, false)
		}
		if c.Before.Form == objects || c.After.Form == objects && !s.Sealed {
			mirror(c.path(), s.Sealed)
		}
	}
	for _, r := range m.Repos {
		h.manifests[r.Index] = true
		mirror(string(r.Common)+"/objects", slices.Contains(m.Packs, pack{Repo: r.Root}))
	}
	for _, p := range m.Packs {
		if hold(p.Sum, "commits of "+p.Repo, true); p.Sum != "" {
			h.copies[p.Sum].isPack = true
		}
	}
	for _, c := range append(m.Checkpoints, checkpoint{Sum: m.Parent}) {
		if c.Sum != "" {
			err = cmp.Or(err, h.add(&Snapshot{Manifest: c.Sum}, index))
		}
	}
	return err
}

// sweep removes all else that has not been used since a time.
func (h *holdings) sweep(since time.Time) error {
	kept := slices.AppendSeq(slices.Collect(maps.Keys(h.manifests)), maps.Keys(h.copies))
	err := h.keeper.vault.Sweep(slices.Values(kept), since)
	dirs, _ := os.ReadDir(string(h.keeper.mirrors)) // there may be none yet
	for _, d := range dirs {
		dir := filepath.Join(string(h.keeper.mirrors), d.Name())
		if _, held := h.mirrors[dir]; !held {
			if info, _ := d.Info(); info != nil && info.ModTime().Before(since) {
				err = errors.Join(err, os.RemoveAll(dir))
			}
		}
	}
	return err
}

// An Eviction is a copy that went before its time.
type Eviction struct {
	// Name says what it was a copy of.
	Name string
	Size int64
	// Calls are the indexes of the snapshots that can no longer be undone in full.
	Calls []int
}

// Tidy removes the copies that no live snapshot needs. If the rest take more than
// limit bytes, or the disk is nearly full, some go early, and it returns those that
// a call's undo needed.
func (k *Keeper) Tidy(live []*Snapshot, limit int64) ([]Eviction, error) {
	began := time.Now()
	k.dropTrackers(func(t *tracker) bool { return time.Since(t.used) > maxTrackerIdle })
	h, err := k.holdings(append(slices.Clip(live), k.inUse()...))
	if err != nil {
		return nil, err
	}
	if err := h.sweep(began.Add(-sweepGrace)); err != nil {
		return nil, err
	}
	for dir, lost := range h.mirrors {
		before := began.Add(-orphanAge)
		if lost {
			before = time.Time{}
		}
		limit -= pruneMirror(dir, before)
	}
	evicted := h.evict(limit, -k.vault.Room())
	if len(evicted) == 0 {
		return nil, nil
	}
	// The trackers would go on naming copies that are gone.
	k.eraseMu.Lock()
	defer k.eraseMu.Unlock()
	k.dropTrackers(func(*tracker) bool { return true })
	var list []Eviction
	var sums []string
	for _, c := range evicted {
		sums = append(sums, c.sum)
		if calls := slices.DeleteFunc(c.calls, func(i int) bool { return i >= len(live) }); len(calls) > 0 {
			list = append(list, Eviction{Name: c.name, Size: c.size, Calls: calls})
		}
	}
	return list, k.vault.Remove(sums, maps.Keys(h.copies))
}

// Small copies, and unique work, never go early for a disk that others have filled.
const minEvicted = vault.ChunkSize

// uniqueWorth is how many bytes of replaceable copies a byte of unique work outweighs.
const uniqueWorth = 1000

// evict takes copies out until the rest fit in limit, and lacking more bytes are
// free. The large and replaceable go before the small and unique.
func (h *holdings) evict(limit, lacking int64) (evicted []*holding) {
	users, total := map[string]int{}, int64(0)
	for _, c := range h.copies {
		c.parts = h.keeper.vault.Parts(c.sum)
		for part, size := range c.parts {
			if c.size, users[part] = c.size+size, users[part]+1; users[part] == 1 {
				total += size
			}
		}
	}
	burden := func(c *holding) int64 {
		if c.unique {
			return c.size
		}
		return c.size * uniqueWorth
	}
	order := slices.SortedFunc(maps.Values(h.copies), func(a, b *holding) int { return cmp.Compare(burden(b), burden(a)) })
	for _, c := range order {
		if c.size == 0 || total <= limit && (lacking <= 0 || c.size < minEvicted || c.unique) {
			continue
		}
		for part, size := range c.parts {
			if users[part]--; users[part] == 0 {
				total, lacking = total-size, lacking-size
			}
		}
		delete(h.copies, c.sum)
		evicted = append(evicted, c)
	}
	return evicted
}

// NextTidy returns how soon Tidy could free the memory of a worktree that is no
// longer worked in, or 0 if none is held.
func (k *Keeper) NextTidy() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.trackers) == 0 {
		return 0
	}
	return maxTrackerIdle
}

// Added returns how many bytes have been stored since the Keeper was opened.
func (k *Keeper) Added() int64 { return k.vault.Added() }

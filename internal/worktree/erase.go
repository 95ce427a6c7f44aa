package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/state/vault"
)

// Erase removes at once every copy that no live snapshot needs, and with a text,
// every copy that holds it in any letter case. live is called when no new snapshot
// can be made. It returns the names of the files whose copies held the text.
func (k *Keeper) Erase(ctx context.Context, text string, live func() ([]*Snapshot, error)) ([]string, error) {
	k.eraseMu.Lock()
	defer k.eraseMu.Unlock()
	k.dropTrackers(func(*tracker) bool { return true })
	unstored := k.inUse()
	stored, err := live()
	if err != nil {
		return nil, err
	}
	h, err := k.holdings(append(stored, unstored...))
	if err != nil {
		return nil, err
	}
	names, err := h.dropHolders(ctx, text)
	if err != nil {
		return nil, err
	}
	return names, h.sweep(time.Now().Add(MaxAge))
}

// Holders returns the names of the files whose copies hold a text, and removes nothing.
func (k *Keeper) Holders(ctx context.Context, text string, live []*Snapshot) ([]string, error) {
	h, err := k.holdings(append(live, k.inUse()...))
	if err != nil {
		return nil, err
	}
	return h.dropHolders(ctx, text)
}

// Mentions reports whether a snapshot's own list holds a text, in the name of a file or a ref.
func (k *Keeper) Mentions(s *Snapshot, text string) bool {
	m, err := k.load(s)
	if err != nil || strings.TrimSpace(text) == "" {
		return false
	}
	f := newFinder(text)
	names := slices.Concat(m.Trees, m.Named, m.Lost)
	for _, c := range m.Changes {
		names = append(names, c.Name, c.MovedTo, c.Before.Text, c.After.Text)
	}
	for _, c := range m.Repos {
		if c.Listing != nil {
			names = append(names, *c.Listing)
		}
	}
	return slices.ContainsFunc(names, func(n name) bool { return f.in([]byte(n)) })
}

// dropHolders takes out all that holds a text, and returns the names.
func (h *holdings) dropHolders(ctx context.Context, text string) (names []string, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	for sum := range h.manifests {
		if sum != "" && h.keeper.Mentions(&Snapshot{Manifest: sum}, text) {
			delete(h.manifests, sum)
		}
	}
	for sum, c := range h.copies {
		f := newFinder(text)
		if c.isPack {
			f.found = h.keeper.packHolds(ctx, sum, text)
		} else {
			_ = h.keeper.vault.CopyTo(f, sum) // a damaged copy is searched as far as it goes
		}
		if f.found {
			delete(h.copies, sum)
			names = append(names, c.name)
		}
	}
	for dir, lost := range h.mirrors {
		// Any other mirror is only a second name for what its repository still has.
		switch {
		case !lost:
			delete(h.mirrors, dir)
		case exists(dir) && objectsHold(ctx, dir, text):
			delete(h.mirrors, dir)
			names = append(names, "the history of a repository that was deleted")
		}
	}
	slices.Sort(names)
	return slices.Compact(names), ctx.Err()
}

// packHolds reports whether a pack of git's objects holds a text, or cannot be searched.
func (k *Keeper) packHolds(ctx context.Context, sum, text string) bool {
	data, err := k.vault.Read(sum)
	if errors.Is(err, vault.ErrGone) {
		return false
	}
	for _, sha256 := range []bool{false, true} {
		dir := k.mirrors.of(sum)
		defer os.RemoveAll(dir)
		if errors.Join(err, os.RemoveAll(dir), initBare(dir, sha256)) == nil && addPack(ctx, dir, data, "") == nil {
			return objectsHold(ctx, dir, text)
		}
	}
	return true
}

// objectsHold reports whether a bare repository holds a text, or cannot be searched.
func objectsHold(ctx context.Context, dir, text string) bool {
	r, err := openBare(ctx, dir, "")
	if err != nil {
		return true
	}
	ids, err := r.Run(ctx, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
	if err != nil || len(ids) == 0 {
		return err != nil
	}
	found := false
	err = r.ReadBlobs(ctx, strings.Fields(string(ids)), int(neededBudget.largest), func(_, size int, data []byte) {
		found = found || len(data) < size || newFinder(text).in(data)
	})
	return found || err != nil
}

// A finder looks for a text, in any letter case, in all that is written to it.
type finder struct {
	text  []byte
	found bool
	// tail is the end of what came before, as a match may span two writes.
	tail []byte
}

func newFinder(text string) *finder { return &finder{text: bytes.ToLower([]byte(text))} }

func (f *finder) in(data []byte) bool { return bytes.Contains(bytes.ToLower(data), f.text) }

func (f *finder) Write(p []byte) (int, error) {
	window := slices.Concat(f.tail, p)
	if f.in(window) {
		f.found = true
		return 0, errEnough
	}
	f.tail = slices.Clone(window[max(len(window)-2*len(f.text), 0):])
	return len(p), nil
}

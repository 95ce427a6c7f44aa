package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// Capture saves what keep lists. If keep is needed it saves all of it or fails;
// otherwise it leaves out what is not cheap, and marks the snapshot partial.
// The person's git settings are read from home.
//
// In a small repository the snapshot covers every file that git does not
// ignore. In a large one it covers only those listed, and is partial too.
func (v *Vault) Capture(ctx context.Context, keep action.Keep, home string) (*Snapshot, error) {
	c := v.capture(cheapLimit, home)
	if c.needed, c.unpruned = keep.Needed, keep.Unpruned; c.needed {
		c.limit = neededLimit
	}
	for _, path := range keep.Paths {
		if err := c.tree(ctx, path); err != nil {
			if err = c.excuse(path, err); err != nil {
				return nil, err
			}
			c.Lost = append(c.Lost, name(path))
		}
	}
	for _, root := range keep.Repos {
		err := errors.New("the repository is large")
		if large := largeRepo(root); c.needed || !large {
			err = c.repo(ctx, root, large)
		}
		if err = c.excuse(root, err); err != nil {
			return nil, err
		}
	}
	return c.finish()
}

// Checkpoint saves what git could not bring back in the worktree at root: its
// dirty and untracked files, refs, stashes and index. Outside a repository it
// saves the whole of root. It serves any number of calls; see [Vault.Seal].
func (v *Vault) Checkpoint(ctx context.Context, root, home string) (*Snapshot, error) {
	if action.Within(home, root) {
		// The hosts' own files are there, and all of the person's secrets.
		return nil, fmt.Errorf("no checkpoint is taken of %s, which holds the home directory", action.Printable(root))
	}
	c := v.capture(checkpointLimit, home)
	var err error
	if _, ok := git.Find(root); ok {
		err = c.repo(ctx, root, false)
	} else {
		err = c.tree(ctx, root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take a checkpoint of %s: %w", action.Printable(root), err)
	}
	return c.finish()
}

// A capture is a snapshot in the making.
type capture struct {
	*batch
	manifest
	budget
	disk   disk
	held   state
	needed bool
	// unpruned is [action.Keep.Unpruned].
	unpruned bool
	large    bool
}

func (v *Vault) capture(l limit, home string) *capture {
	return &capture{
		batch: v.batch(), manifest: manifest{Home: name(home), Taken: time.Now()},
		budget: budget{limit: l}, disk: newDisk(), held: state{},
	}
}

// excuse notes a failure to save what, unless the snapshot cannot do without.
func (c *capture) excuse(what string, err error) error {
	switch {
	case err == nil:
	case c.needed:
		return fmt.Errorf("cannot save a copy of %s: %w", action.Printable(what), err)
	default:
		c.skip(what, err)
	}
	return nil
}

func (c *capture) finish() (*Snapshot, error) {
	c.list(c.held)
	s, err := c.save(&c.manifest, false)
	if err == nil {
		err = c.sync()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot save a snapshot: %w", err)
	}
	s.Large = c.large || len(c.held) > maxQuickSeal
	s.Partial = s.Partial || slices.ContainsFunc(c.Repos, func(r checkout) bool { return r.Shallow })
	return s, nil
}

// tree saves path and everything under it, or nothing.
func (c *capture) tree(ctx context.Context, path string) error {
	if !filepath.IsAbs(path) {
		return errors.New("the path is not absolute")
	}
	path = filepath.Clean(path)
	top, err := lstat(path)
	if err != nil {
		return err
	}
	if dir := filepath.Dir(path); top.Form != absent && !c.disk.isDir(dir) {
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return err
		}
		path = filepath.Join(dir, filepath.Base(path))
	}
	// Sizes come first, so that a tree past the limit costs no copying.
	found, left := state{}, c.budget
	err = c.walk(ctx, path, top, func(path string, v value) error {
		if _, ok := c.held[fileKey(path)]; ok {
			return nil
		}
		found[fileKey(path)] = v
		return left.take(v.Size)
	})
	if err != nil {
		return err
	}
	for k, v := range found {
		if found[k], err = fill(ctx, string(k.Name), v, c.putFrom); err != nil {
			return err
		}
	}
	maps.Copy(c.held, found)
	c.budget = left
	c.Trees = append(c.Trees, name(path))
	if top.Form == absent {
		c.missingParents(path)
	}
	return nil
}

// missingParents records the directories that a call must make to create path.
func (c *capture) missingParents(path string) {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if v, err := lstat(dir); err != nil || v.Form != absent {
			return
		}
		c.held[fileKey(dir)] = value{}
	}
}

func largeRepo(root string) bool {
	w, _ := git.Find(root)
	index, err := os.Stat(filepath.Join(w.Dir, "index"))
	return err == nil && index.Size() > maxCheapIndex
}

// repo saves a worktree's git state and, unless it is to be shallow, the files
// that differ from its index.
func (c *capture) repo(ctx context.Context, root string, shallow bool) error {
	r, err := openRepo(ctx, root, c.Home)
	if err != nil || slices.ContainsFunc(c.Repos, func(o checkout) bool { return o.Root == r.root }) {
		return err
	}
	now, err := r.survey(ctx, shallow)
	if err != nil {
		return err
	}
	if c.needed && !c.unpruned {
		// The call itself may prune, so sealing would be too late for this.
		fragile, err := r.packUnshared(ctx, c.batch, &c.manifest, now)
		if err != nil {
			return err
		}
		now.dirty = append(now.dirty, fragile...)
	}
	listing, err := c.put(now.index.text)
	if err != nil {
		return err
	}
	for _, path := range r.workingState() {
		if err := c.tree(ctx, path); err != nil {
			return err
		}
	}
	if err := c.files(ctx, now.dirty, string(r.root)); err != nil {
		return err
	}
	maps.Copy(c.held, now.refs.state)
	c.Repos = append(c.Repos, checkout{Root: r.root, Index: listing, Shallow: shallow, Unseen: now.unseen})
	c.large = c.large || largeRepo(root)
	return nil
}

// files saves single files, the smallest first, and their directories below
// root. Those that are past the limit or unreadable are only described.
func (c *capture) files(ctx context.Context, paths []string, root string) error {
	var found []change
	for _, path := range paths {
		for _, path := range lineage(path, root) {
			k := fileKey(path)
			if _, ok := c.held[k]; ok || c.owns(path) {
				break
			}
			v, err := c.disk.look(path)
			if err != nil {
				return err
			}
			c.held[k] = v
			found = append(found, change{key: k, Before: v})
		}
	}
	slices.SortFunc(found, func(a, b change) int { return cmp.Compare(a.Before.Size, b.Before.Size) })
	for _, f := range found {
		if f.Before.Form == regular && c.take(f.Before.Size) == nil {
			c.held[f.key], _ = fill(ctx, string(f.Name), f.Before, c.putFrom)
		}
	}
	return ctx.Err()
}

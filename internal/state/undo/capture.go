package undo

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// Capture saves what keep lists. If keep is needed it saves all of it or fails;
// otherwise it leaves out what is not cheap, and marks the snapshot partial.
// The person's git settings are read from home.
func (v *Vault) Capture(ctx context.Context, keep action.Keep, home string) (*Snapshot, error) {
	c := &capture{batch: v.batch(), budget: budget{limit: cheapLimit}, held: state{}, needed: keep.Needed}
	if keep.Needed {
		c.limit, c.Thorough = neededLimit, true
	}
	for _, path := range keep.Paths {
		if err := c.excuse(path, c.tree(ctx, path)); err != nil {
			return nil, err
		}
	}
	c.Home = name(home)
	return c.finish()
}

// A capture is a snapshot in the making.
type capture struct {
	*batch
	manifest
	budget
	held   state
	needed bool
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
	return s, nil
}

// tree saves path and everything under it, or nothing.
func (c *capture) tree(ctx context.Context, path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("the path is not absolute")
	}
	path = filepath.Clean(path)
	top, err := lstat(path)
	if err != nil {
		return err
	}
	// Sizes come first, so that a tree past the limit costs no copying.
	found, left := state{}, c.budget
	err = walk(ctx, path, top, func(path string, v value) error {
		if _, ok := c.held[fileKey(path)]; ok {
			return nil
		}
		found[fileKey(path)] = v
		return left.take(1, v.Size)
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
	if !slices.Contains(c.Trees, name(path)) {
		c.Trees = append(c.Trees, name(path))
	}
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

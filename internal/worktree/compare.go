package worktree

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/git"
)

// A comparison is how the disk differs from an open snapshot.
type comparison struct {
	changes changeSet
	skipped []omission
	// repos are the repositories as they are now, and checkouts those that held the
	// changed files, even if they are gone.
	repos     map[name]*repoState
	checkouts map[name]checkout
	// output holds the changed files that are named like build output, and gitFiles
	// those that are git's own.
	output, gitFiles pathSet
}

func newComparison() *comparison {
	return &comparison{changes: changeSet{}, repos: map[name]*repoState{}, checkouts: map[name]checkout{}, output: pathSet{}, gitFiles: pathSet{}}
}

// add takes in what another comparison has and this one lacks.
func (c *comparison) add(o *comparison) {
	for k, change := range o.changes {
		// A copy is worth more than a closer look.
		if first, ok := c.changes[k]; !ok || first.Before.unsaved() && !change.Before.unsaved() {
			change.Named = change.Named || first.Named
			c.changes[k] = change
		}
	}
	c.skipped = append(c.skipped, o.skipped...)
	maps.Copy(c.repos, o.repos)
	maps.Copy(c.checkouts, o.checkouts)
	maps.Copy(c.output, o.output)
	maps.Copy(c.gitFiles, o.gitFiles)
}

// compare compares the disk with what an open manifest holds.
func (k *Keeper) compare(ctx context.Context, m *manifest) (*comparison, error) {
	named := treeOf(m, maxNeeded)
	named.byHand = m.changesByHand()
	all, err := k.compareTree(ctx, named)
	if err != nil {
		return nil, err
	}
	all.skipped = append(all.skipped, m.Skipped...)
	all.keepNamed(m)
	for _, c := range m.Checkpoints {
		whole, err := k.compareCheckpoint(ctx, c, m)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			all.skipped = append(all.skipped, omission{c.Root, name(err.Error())})
			continue
		}
		all.add(whole)
	}
	all.markNamed(m)
	return all, nil
}

// changesByHand returns a test for the changes to git's own files that the call made
// without git: to what it names in a git directory, and what it deletes in a named tree.
// Where there is a checkpoint, that puts git's state back instead.
func (m *manifest) changesByHand() func(change) bool {
	inside := setOf(slices.DeleteFunc(slices.Clone(m.Named), func(path name) bool { return !strings.Contains(string(path)+"/", "/.git/") }))
	return func(c change) bool {
		return !withinAny(c.path(), rootsOf(m)) && (inside.holds(c.path()) || c.After.Form == absent)
	}
}

// keepNamed leaves out what only lies beside the named files, in the directories made for them.
func (c *comparison) keepNamed(m *manifest) {
	if len(m.Named) > 0 {
		named, above := setOf(m.Named), ancestors(m.Named)
		maps.DeleteFunc(c.changes, func(k key, _ change) bool { return k.Kind == File && !named.holds(k.path()) && !above[k.path()] })
	}
}

// markNamed marks the changes that the call's own words account for. What a
// program may have put into a named directory is not among them.
func (c *comparison) markNamed(m *manifest) {
	named, above := setOf(m.Named), ancestors(m.Named)
	for k, change := range c.changes {
		path, isNew := k.path(), change.Before.Form == absent
		if k.Kind == File && (named[path] || above[path] || named.holds(path) && (!isNew || !m.Intent.Program)) {
			change.Named = true
			c.changes[k] = change
		}
	}
}

func ancestors(paths []name) pathSet {
	set := pathSet{}
	for _, path := range paths {
		for dir := filepath.Dir(string(path)); !set[dir]; dir = filepath.Dir(dir) {
			set[dir] = true
		}
	}
	return set
}

// compareTree scans a tree that was read from the vault.
func (k *Keeper) compareTree(ctx context.Context, t *tree) (*comparison, error) {
	s := k.scan(ctx, t)
	if err := s.all(); err != nil {
		return nil, err
	}
	// A program that is running could destroy the new contents before any checkpoint has them.
	unread, b := s.unreadFiles(), k.vault.Batch()
	if len(unread) > fewFiles || !k.recent.running() {
		b = nil
	}
	if err := s.save(unread, b, checkpointBudget); err != nil {
		return nil, err
	}
	return t.comparison(ctx, t.takeChanges()), ctx.Err()
}

// compareCheckpoint takes a new checkpoint, and returns the way to it from an earlier one.
func (k *Keeper) compareCheckpoint(ctx context.Context, from checkpoint, m *manifest) (*comparison, error) {
	found := new(*comparison)
	err := k.inTurn(ctx, string(from.Root), string(m.Home), func(ctx context.Context, t *tracker) error {
		if t.latest.Load() == nil {
			return nil
		}
		var inspect func(*scan)
		if m.Intent.Builds {
			inspect = func(s *scan) { s.markBuilt(m) }
		}
		if err := t.refresh(ctx, k, false, inspect); err != nil {
			return err
		}
		if changes, ok := t.since(from.Sum); ok {
			*found = t.tree.comparison(ctx, changes)
		}
		return nil
	})
	if err == nil && *found != nil {
		return *found, nil
	}
	t, err := k.loadCheckpoint(from.Sum)
	if err != nil {
		return nil, err
	}
	return k.compareTree(ctx, t)
}

// comparison reduces changes that led to the tree to those that matter.
func (t *tree) comparison(ctx context.Context, changes changeSet) *comparison {
	c := newComparison()
	// Only a place that is not looked at is a gap for every call. What cannot be read
	// is one when it has changed, and git's state is put back from its files.
	c.skipped = slices.DeleteFunc(t.omissions(), func(o omission) bool {
		change, changed := changes[fileKey(string(o.What))]
		return (!changed || change.Before.Form != directory) && (t.files[string(o.What)].Form != absent || strings.HasSuffix(string(o.What), gitState))
	})
	maps.Copy(c.checkouts, t.checkouts)
	for _, r := range t.repos {
		if r.Repo != nil && t.gaps[string(r.root)+gitState] == "" {
			c.repos[r.root] = r
		}
	}
	kept := t.keptGitFiles(changes)
	for k, change := range changes {
		path := k.path()
		if k.Kind != File {
			if r := c.repos[k.Repo]; r != nil && !r.refs.elsewhere[k] && change.Before != change.After {
				c.changes[k] = change
			}
			continue
		}
		inGitDir := t.inGitDir(path)
		if inGitDir && !kept(change) {
			continue
		}
		if change.After = comparableTo(ctx, path, change.After, change.Before); !change.After.same(change.Before) {
			c.changes[k] = change
			c.gitFiles.mark(path, inGitDir)
			c.output.mark(path, t.looksLikeOutput(path))
		}
	}
	return c
}

// settings are the files and directories in a git directory that are put back as
// files. Refs, stashes and the index are put back through git, one by one.
var settings = []string{
	"config", "config.worktree", "hooks", "info/exclude", "info/attributes", "info/sparse-checkout",
	"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "rebase-apply", "rebase-merge", "sequencer",
}

// keptGitFiles returns a test for the changes to git's own files that undo takes
// back: to its settings, to a git directory that came or went as a whole, and to
// one about which git cannot be asked.
func (t *tree) keptGitFiles(changes changeSet) func(change) bool {
	cameOrWent := func(path string) bool {
		c := changes[fileKey(path)]
		return (c.Before.Form == absent) != (c.After.Form == absent)
	}
	kept := pathSet{}
	for k := range changes {
		if dir, ok := strings.CutSuffix(k.path(), "/HEAD"); ok && k.Kind == File && cameOrWent(k.path()) && (cameOrWent(dir+"/config") || cameOrWent(dir+"/commondir")) {
			kept[dir] = true
		}
	}
	for gap := range t.gaps {
		if root, ok := strings.CutSuffix(gap, gitState); ok {
			w, _ := git.Find(root)
			kept.mark(w.Dir, w.Root == root)
		}
	}
	for root, c := range t.checkouts {
		if r := t.repos[string(root)]; r != nil && r.Repo != nil {
			for _, setting := range settings {
				kept[r.place.Dir+"/"+setting], kept[r.place.Common+"/"+setting] = true, true
			}
		} else if !readable(string(c.Common)) {
			kept[string(c.Common)] = true
		}
	}
	return func(c change) bool {
		return kept.holds(c.path()) || t.byHand != nil && t.byHand(c) || c.Before.Form == objects && (c.After.Form == absent || c.After.Text == damaged)
	}
}

// readable reports whether git would take dir for a git directory.
func readable(dir string) bool {
	return exists(dir+"/HEAD") && exists(dir+"/refs") && exists(dir+"/objects")
}

// checkoutAround returns the checkout that holds path.
func checkoutAround(checkouts map[name]checkout, path string) (checkout, bool) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if c, ok := checkouts[name(dir)]; ok || dir == filepath.Dir(dir) {
			return c, ok
		}
	}
}

// checkoutOf returns the checkout that holds or held path, and adds it to the comparison's.
func (c *comparison) checkoutOf(path string) (checkout, bool) {
	if held, ok := checkoutAround(c.checkouts, path); ok {
		return held, true
	}
	w, ok := git.Find(filepath.Dir(path))
	if ok {
		c.checkouts[name(w.Root)] = checkout{Root: name(w.Root), Common: name(w.Common)}
	}
	return c.checkouts[name(w.Root)], ok
}

// indexEntry returns the id that the index now has for path, or "".
func (c *comparison) indexEntry(path string) string {
	held, _ := checkoutAround(c.checkouts, path)
	if r := c.repos[held.Root]; r != nil {
		if e := entries(r.index.get(r.rel(path))); len(e) > 0 {
			return e[0].id
		}
	}
	return ""
}

// restaged returns the change to path's entry in the index, if there is one.
func (c *comparison) restaged(path string) (change, bool) {
	held, ok := checkoutAround(c.checkouts, path)
	if !ok {
		return change{}, false
	}
	r := repo{root: held.Root}
	staged, ok := c.changes[r.key(Staged, r.rel(path))]
	return staged, ok
}

// findMoves notes where each file that is gone from its place is now.
func (c *comparison) findMoves() {
	identityOf := func(v value) identity {
		if v.Form.closed() {
			return identity{inode: v.Inode}
		}
		return v.identity()
	}
	movable := func(v value) bool { return v.Inode != 0 && v.Form != directory }
	arrived := map[identity]key{}
	for k, change := range c.changes {
		if movable(change.After) && change.After.Inode != change.Before.Inode {
			arrived[identityOf(change.After)] = k
		}
	}
	for k, change := range c.changes {
		if to, ok := arrived[identityOf(change.Before)]; ok && movable(change.Before) && change.After.Inode != change.Before.Inode {
			change.MovedTo = to.Name
			c.changes[k] = change
		}
	}
}

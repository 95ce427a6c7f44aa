package worktree

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/state/vault"
)

// A Run is a call that has run, or may have.
type Run struct {
	// Before are the open snapshots from before the call.
	Before []*Snapshot
	// Since are those that were taken of the same things while the call waited for
	// a yes, oldest first. They suit only a call that changes each file in one step.
	Since []*Snapshot
	// Unfinished reports that nobody knows when the call ended, or that it goes on
	// in the background.
	Unfinished bool
	// Record is what the call's session has done to files so far. It may be nil.
	Record *Record
}

// An Outcome is what a call really did.
type Outcome struct {
	// Snapshot is sealed, or nil if the call is known to have changed nothing. It is
	// held until it is released.
	Snapshot *Snapshot
	Changes  []Change
	// Losses are the work that the call destroyed and that existed nowhere else.
	Losses []Loss
}

// A Change is one thing that a call made, changed or deleted.
type Change struct {
	Kind Kind
	// Name is a file's absolute path, or the name of a ref.
	Name          string
	Made, Deleted bool
}

// An observation reads the changes of one call.
type observation struct {
	*comparison
	ctx    context.Context
	keeper *Keeper
	run    Run
	open   *manifest
	// early holds the things that had changed before the call's last snapshot.
	early map[key]bool
}

// Observe compares the disk with a call's open snapshots, which stay as they are.
func (k *Keeper) Observe(ctx context.Context, run Run) (Outcome, error) {
	k.eraseMu.RLock()
	defer k.eraseMu.RUnlock()
	o := &observation{comparison: newComparison(), ctx: ctx, keeper: k, run: run, early: map[key]bool{}}
	if err := o.compare(); err != nil {
		return Outcome{}, err
	}
	o.leaveToOthers()
	o.findMoves()
	o.findRemovedWorktrees()
	b := k.vault.Batch()
	sealed := &manifest{Home: o.open.Home, Taken: time.Now(), Tips: o.tips()}
	sealed.Packs = o.packReplaced(b)
	losses := o.findLosses(sealed.Packs)
	o.markGuesses()
	o.markDisposable()
	sealed.Changes, sealed.Skipped, sealed.Repos = o.changes.list(), o.skipped, o.reliedOn()
	if !run.Unfinished {
		k.recent.end(o.open, sealed.Changes)
	}
	if len(sealed.Changes)+len(sealed.Skipped) == 0 {
		return Outcome{}, ctx.Err()
	}
	s, err := sealed.snapshot(b, true)
	if err = errors.Join(err, b.Sync(), ctx.Err()); err != nil {
		return Outcome{}, err
	}
	k.hold(s)
	return Outcome{Snapshot: s, Changes: o.summary(sealed.Changes), Losses: losses}, nil
}

func (o *observation) compare() error {
	for _, s := range o.run.Before {
		m, c, err := o.keeper.loadAndCompare(o.ctx, s)
		if err != nil {
			return err
		}
		if o.add(c); o.open == nil {
			o.open = m
		}
	}
	if o.open == nil {
		return errors.New("the call has no snapshot")
	}
	for i, s := range o.run.Since {
		_, later, err := o.keeper.loadAndCompare(o.ctx, s)
		if err != nil {
			return err
		}
		// The call destroyed the last version that was there, and not the first.
		for k, c := range later.changes {
			if k.Kind == File && c.Before.Form != absent && (!c.Before.unsaved() || o.changes[k].Before.Form == absent) {
				o.changes[k] = c
			}
		}
		if i == len(o.run.Since)-1 {
			for k := range o.changes {
				_, changedSince := later.changes[k]
				o.early[k] = !changedSince
			}
		}
	}
	return nil
}

func (k *Keeper) loadAndCompare(ctx context.Context, s *Snapshot) (*manifest, *comparison, error) {
	m, err := k.load(s)
	if err == nil {
		err = k.migrate(m)
	}
	if err != nil {
		return nil, nil, err
	}
	c, err := k.compare(ctx, m)
	return m, c, err
}

// leaveToOthers takes out what other calls are known to have changed meanwhile.
func (o *observation) leaveToOthers() {
	for k, other := range o.keeper.recent.changesSince(o.open, o.run.Unfinished) {
		c, ok := o.changes[k]
		switch {
		case !ok && o.cameAndWent(other):
			c = change{key: k, Before: other.After}
		case !ok || c.Named && !o.run.Unfinished:
			continue
		case c.Before.same(other.Before):
			c.Before = other.After
		case c.After.same(other.After) && !other.byUndo:
			c.After = other.Before
		}
		if o.changes[k] = c; c.Before.same(c.After) {
			delete(o.changes, k)
		}
	}
}

// cameAndWent reports whether a file that another call made in this call's
// worktrees is gone again.
func (o *observation) cameAndWent(other change) bool {
	return other.Kind == File && other.After.Form == regular && other.Before.Form == absent && !o.run.Unfinished &&
		withinAny(other.path(), rootsOf(o.open)) && !exists(other.path())
}

// findRemovedWorktrees adds each worktree that a program has had git remove, and
// that lay beyond the call's checkpoints. Its files were never seen.
func (o *observation) findRemovedWorktrees() {
	for _, c := range o.changes.list() {
		if !o.gitFiles[c.path()] || filepath.Base(c.path()) != "gitdir" || c.After.Form != absent {
			continue
		}
		pointer, err := o.keeper.vault.Read(c.Before.Sum)
		root := filepath.Dir(strings.TrimSpace(string(pointer)))
		_, seen := o.changes[fileKey(root)]
		// One that was gone before the call has only been forgotten now.
		around, _ := lstat(filepath.Dir(root))
		if err == nil && !seen && !exists(root) && time.Unix(0, around.Modified).After(o.open.Taken.Add(-tick)) {
			o.changes.add(change{key: fileKey(root), Before: value{Form: unlisted, Why: "it is another worktree than the program ran in"}})
		}
	}
}

func (o *observation) markDisposable() {
	disposable, above := setOf(o.open.Disposable), ancestors(o.open.Disposable)
	for k, c := range o.changes {
		if k.Kind == File && (disposable.holds(k.path()) || above[k.path()]) && (c.Before.Form == absent || o.run.Record.owns(c)) {
			c.Disposable = true
			o.changes[k] = c
		}
	}
}

// tips returns, for each commit that has become a ref's tip, the tip that it
// replaced. In a new repository all tips are new.
func (o *observation) tips() map[string]string {
	replaced := map[string]string{}
	for k, c := range o.changes {
		if now := tips(k.Kind, c.After); k.Kind != File && k.Kind != Staged && len(now) > 0 && o.open.Intent.Git {
			replaced[now[0]] = append(tips(k.Kind, c.Before), o.headBefore(k.Repo))[0]
		}
	}
	for _, r := range o.repos {
		if c, ok := o.changes[fileKey(r.place.Common)]; ok && c.Before.Form == absent {
			for _, tip := range r.refs.state.tips() {
				replaced[tip] = ""
			}
		}
	}
	maps.DeleteFunc(replaced, func(tip, before string) bool { return tip == before })
	return replaced
}

// headBefore returns the commit that a worktree had checked out before the call.
func (o *observation) headBefore(root name) string {
	r := o.repos[root]
	before := func(k key) value {
		if c, ok := o.changes[k]; ok {
			return c.Before
		}
		return r.refs.state[k]
	}
	head := string(before(r.key(Ref, "HEAD")).Text)
	if branch, ok := cutSymbolic(head); ok {
		return string(before(r.key(Ref, branch)).Text)
	}
	return head
}

// packReplaced copies out of git the commits and staged files that nothing leads
// to any more, as git may prune them.
func (o *observation) packReplaced(b *vault.Batch) (packs []pack) {
	replaced := map[name][]string{}
	for k, c := range o.changes {
		// A committed file's old entry is reached from the old commit.
		if file := o.changes[fileKey(string(k.Repo)+"/"+k.path())].Before; k.Kind != File && (k.Kind != Staged || file.Sum != "" || file.Blob == "") {
			replaced[k.Repo] = append(replaced[k.Repo], tips(k.Kind, c.Before)...)
		}
	}
	for root, wanted := range replaced {
		r := o.repos[root]
		mirrored := r.withObjects(o.keeper.mirrors.objectsOf(r.place.Common + "/objects"))
		more, err := mirrored.pack(o.ctx, b, wanted, append(r.refs.state.tips(), r.refs.shared...))
		if err != nil {
			more = []pack{{Repo: root}} // undo will need the mirror
		}
		packs = append(packs, more...)
	}
	return packs
}

// reliedOn returns the checkouts from which undo would get something.
func (o *observation) reliedOn() (list []checkout) {
	used := map[name]bool{}
	for k, c := range o.changes {
		if held, ok := checkoutAround(o.checkouts, k.path()); k.Kind == File && ok && c.Before.Blob != "" {
			used[held.Root] = true
		}
		used[k.Repo] = true
	}
	for _, root := range slices.Sorted(maps.Keys(o.checkouts)) {
		c := o.checkouts[root]
		if r := o.repos[root]; r != nil {
			// A detached HEAD moves with each commit, which shows as a later edit anyway.
			if head := r.refs.state[r.key(Ref, "HEAD")].Text; strings.HasPrefix(string(head), symbolic) {
				c.Head = head
			}
		}
		if used[root] {
			list = append(list, c)
		}
	}
	return list
}

// summary returns the changes that a person would count.
func (o *observation) summary(changes []change) (list []Change) {
	for _, c := range changes {
		listed := c.Before.Form == directory || c.After.Form == directory
		if c.Kind != Staged && (c.Kind != File || !listed && !o.gitFiles[c.path()]) {
			list = append(list, Change{Kind: c.Kind, Name: c.path(), Made: c.Before.Form == absent, Deleted: c.After.Form == absent})
		}
	}
	return list
}

// Changed reports whether the disk differs from an open snapshot.
func (k *Keeper) Changed(ctx context.Context, s *Snapshot) bool {
	_, c, err := k.loadAndCompare(ctx, s)
	return err == nil && len(c.changes) > 0
}

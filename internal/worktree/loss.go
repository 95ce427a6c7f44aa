package worktree

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// A Loss is work that a call destroyed, and that existed nowhere else.
type Loss struct {
	Kind Kind
	// Name is a file's absolute path, or the name of a ref.
	Name string
	// Deleted reports that it is gone. Otherwise it was replaced.
	Deleted bool
	// Unsaved says why undo cannot bring it back, or is empty if it can.
	Unsaved string
}

// findLosses marks the changes that destroyed unique work, and returns them.
// Edits, formatting, builds and a session's clearing up after itself are no losses.
func (o *observation) findLosses(packs []pack) (losses []Loss) {
	arrived, disposable := map[string]bool{}, setOf(o.open.Disposable)
	for _, c := range o.changes {
		arrived[c.After.Sum] = c.After.Sum != ""
	}
	// Of two calls that ran side by side, the first to end has told.
	told := o.keeper.recent.changesSince(o.open, true)
	var files, lost []change
	for _, c := range o.changes.list() {
		switch {
		case c.Kind == Staged, c.MovedTo != "", c.Before.Form == absent:
		case c.Kind != File:
			// What git was told to drop has been asked about, or shown to be safe.
			orphans := slices.ContainsFunc(packs, func(p pack) bool { return p.Repo == c.Repo })
			if orphans && !o.open.Intent.Git && !o.onlyAdds(c) {
				lost = append(lost, c)
			}
		case disposable.holds(c.path()):
		case c.Before.Form == objects, c.Before.Form == unlisted:
			if (c.After.Form != c.Before.Form || c.After.Text == damaged) && (!c.Named || c.Before.Form == unlisted) && !o.run.Record.owns(c) && !strings.Contains(c.path(), "/lfs/") {
				lost = append(lost, c)
			}
		case c.Before.Form == regular && !arrived[c.Before.Sum] && o.mayBeWork(c) && o.destroys(c):
			files = append(files, c)
		}
	}
	for _, c := range append(lost, o.notInGit(files)...) {
		c.Unique = true
		if o.changes[c.key] = c; told[c.key].Unique && told[c.key].Before.same(c.Before) {
			continue
		}
		loss := Loss{Kind: c.Kind, Name: c.path(), Deleted: c.After.Form == absent}
		if c.Before.unsaved() {
			loss.Unsaved = action.Printable(string(c.Before.Why))
		}
		if c.Before.Form == objects {
			loss.Name = filepath.Dir(loss.Name)
		}
		losses = append(losses, loss)
	}
	return losses
}

// mayBeWork reports whether a file's old contents may have been worth keeping.
func (o *observation) mayBeWork(c change) bool {
	path, intent := c.path(), o.open.Intent
	committed := c.Before.Sum == "" && c.Before.Blob != ""
	if c.Before.Built || c.Before.Size == 0 || committed || o.gitFiles[path] || isByproduct(path) {
		return false
	}
	t, touched := o.run.Record.touch(c)
	switch {
	case o.output[path] && (intent.Builds || intent.Checks || touched), touched && !t.named && c.Before.Mode&0o111 != 0:
		return false
	case !touched:
		return true
	case t.made():
		return !c.Named && t.named
	}
	return c.After.Form == absent || !c.Named && t.named
}

// isByproduct reports whether a file is named like one that only tools write.
func isByproduct(path string) bool {
	return filepath.Base(path) == ".git" || place.Generated(filepath.Base(path)) || place.Lockfile(path) || strings.HasSuffix(path, "-shm") || strings.HasSuffix(path, "-wal")
}

// destroys reports whether a change took away a file's contents, where an edit
// would have kept most of them.
func (o *observation) destroys(c change) bool {
	switch {
	case c.After.Form != regular:
		return true
	case o.open.Intent.Edits || c.After.Sum != "" && c.After.Sum == c.Before.Sum:
		return false
	case c.Before.unread():
		// Without a copy, only a file that grew in place is taken for edited.
		return c.After.Size <= c.Before.Size && c.After.Modified != c.Before.Modified || c.After.Inode != c.Before.Inode
	case c.Before.Size > maxCompared && 2*c.After.Size < c.Before.Size:
		return true
	}
	d, ok := o.wordDiff(c)
	switch shrank := d.removed > d.added; {
	case d.generated:
		return false
	case !ok, d.removed > d.kept, shrank && (4*d.removed > d.kept || place.Secret(c.path())):
		return true
	}
	lost, of := o.uncommittedLoss(c, d)
	return 2*lost > of
}

// uncommittedLoss returns how many of a tracked file's uncommitted words a change
// took away, and how many there were.
func (o *observation) uncommittedLoss(c change, d wordDiff) (lost, of int) {
	if d.removed == 0 || o.indexEntry(c.path()) == "" {
		return 0, 0
	}
	committed, err := o.committedWords(c)
	if err != nil {
		return 0, 0
	}
	uncommitted := d.before.minus(committed)
	return uncommitted.minus(d.after.minus(committed)).count(), uncommitted.count()
}

// committedWords returns the words that the index had for a file before the call.
func (o *observation) committedWords(c change) (words, error) {
	id := o.indexEntry(c.path())
	if staged, ok := o.restaged(c.path()); ok {
		id = append(tips(Staged, staged.Before), id)[0]
	}
	if id == c.Before.Blob {
		return nil, errNotInGit // nothing was uncommitted
	}
	text, err := o.keeper.beginningOf(o.ctx, change{key: c.key, Before: value{Blob: id}}, o.checkouts, o.open.Home)
	return wordsOf(text[:min(len(text), maxCompared)]), err
}

// notInGit returns the changes whose old contents git does not have.
func (o *observation) notInGit(changes []change) (unique []change) {
	byRepo := map[checkout][]change{}
	for _, c := range changes {
		held, _ := o.checkoutOf(c.path())
		byRepo[held] = append(byRepo[held], c)
	}
	for held, changes := range byRepo {
		// If git cannot be asked, it is not relied on.
		r, err := repo{}, errRepoGone
		if held.Root != "" {
			r, err = o.keeper.mirrors.open(o.ctx, held, o.open.Home)
		}
		var found map[string]bool
		ids := map[key][]string{}
		if err == nil {
			var questions []string
			nullID := git.Worktree{Common: string(held.Common)}.NullID()
			for _, c := range changes {
				ids[c.key] = o.blobIDs(c, nullID)
				questions = append(questions, o.questionsOn(r, c, ids[c.key])...)
			}
			found, _ = r.has(o.ctx, questions)
		}
		for _, c := range changes {
			if !slices.ContainsFunc(ids[c.key], func(id string) bool { return found[id] }) && !inLFS(held, c.Before.Sum) {
				unique = append(unique, c)
			}
		}
	}
	slices.SortFunc(unique, func(a, b change) int { return a.compare(b.key) })
	return unique
}

// blobIDs returns the ids under which git may have what a change destroyed. If the
// session clears away its own edits, that is what it first found there.
func (o *observation) blobIDs(c change, like string) []string {
	v := c.Before
	if t, touched := o.run.Record.touch(c); touched && c.Named {
		v = t.first
	}
	if v.Sum == "" || v.Size > maxCompared {
		return strings.Fields(v.Blob)
	}
	content, err := o.keeper.vault.Read(v.Sum)
	if err != nil {
		return nil
	}
	return git.BlobIDs(like, content)
}

// questionsOn returns what to ask git about a file. A file that was only staged is
// still among git's objects when its entry has gone, so then HEAD must have it.
func (o *observation) questionsOn(r repo, c change, ids []string) []string {
	if _, restaged := o.restaged(c.path()); restaged && o.repos[r.root] != nil && !o.open.Intent.Git && !o.refsChanged(r.root) && !strings.Contains(c.path(), "\n") {
		return []string{"HEAD:" + r.rel(c.path())}
	}
	return ids
}

func (o *observation) refsChanged(root name) bool {
	r := o.repos[root]
	_, stashed := o.changes[r.key(Stashes, "")]
	head, _ := cutSymbolic(string(r.refs.state[r.key(Ref, "HEAD")].Text))
	_, moved := o.changes[r.key(Ref, head)]
	_, switched := o.changes[r.key(Ref, "HEAD")]
	return stashed || moved || switched
}

// inLFS reports whether Git LFS, which also names contents by their SHA-256, has a copy.
func inLFS(c checkout, sum string) bool {
	return sum != "" && c.Common != "" && exists(filepath.Join(string(c.Common), "lfs/objects", sum[:2], sum[2:4], sum))
}

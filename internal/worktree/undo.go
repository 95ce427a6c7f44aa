package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/vault"
)

var errChanged = errors.New("it changed while undo was under way")

// Undo takes a plan's steps, with its guesses or without. First it saves all that
// they overwrite and passes that sealed snapshot, which undoes the undo, to record.
// Until record has returned nil no file or ref is changed.
//
// A step that fails does not stop the others, and the error names each. If Undo is
// cut short, a new plan from the same snapshots holds the steps that remain.
func (k *Keeper) Undo(ctx context.Context, p *Plan, guesses bool, record func(*Snapshot) error) error {
	k.eraseMu.RLock()
	defer k.eraseMu.RUnlock()
	files, inRepos := split(p.Chosen(guesses))
	b, reverse := k.vault.Batch(), &manifest{Home: p.home, Taken: time.Now()}
	if err := k.fetchBlobs(ctx, p, files, b); err != nil {
		return fmt.Errorf("cannot read committed files from git: %w", err)
	}
	files, failures := k.prepareFiles(ctx, files, b)
	reverse.Changes = reversed(files)
	repos := map[name]repo{}
	for root, steps := range inRepos {
		r, packs, err := k.prepareRepo(ctx, root, p, steps, b)
		if err != nil {
			failures = append(failures, failure(root+gitState, err))
			continue
		}
		repos[root], reverse.Packs, reverse.Changes = r, append(reverse.Packs, packs...), append(reverse.Changes, reversed(steps)...)
	}
	if len(reverse.Changes) == 0 && len(failures) > 0 {
		return errors.Join(failures...)
	}
	s, err := reverse.snapshot(b, true)
	if err = errors.Join(err, b.Sync(), ctx.Err()); err != nil {
		return fmt.Errorf("cannot save what undo would overwrite: %w", err)
	}
	if err := record(s); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // half an undo is worse than a slow one
	for root, r := range repos {
		// The index goes first: it is what a running git command has locked.
		err := r.restoreIndex(ctx, inRepos[root])
		if err == nil {
			err = r.restoreRefs(ctx, inRepos[root])
		}
		if err != nil {
			failures = append(failures, failure(root+gitState, err))
		}
	}
	failures = append(failures, k.restoreFiles(files)...)
	k.recent.end(reverse, reverse.Changes)
	return errors.Join(failures...)
}

func failure(what name, err error) error {
	return errors.New(action.Printable(fmt.Sprintf("%s: %s", what, cause(err))))
}

func split(steps []Step) (files []Step, inRepos map[name][]Step) {
	inRepos = map[name][]Step{}
	for _, s := range steps {
		if s.key.Kind == File {
			files = append(files, s)
		} else {
			inRepos[s.key.Repo] = append(inRepos[s.key.Repo], s)
		}
	}
	return files, inRepos
}

// reversed returns the changes that taking steps makes.
func reversed(steps []Step) []change {
	changes := changeSet{}
	for _, s := range steps {
		changes[s.key] = change{key: s.key, Before: s.from, After: s.to, Named: true, byUndo: true}
	}
	for _, s := range steps {
		if s.source != "" {
			k := fileKey(s.source)
			changes[k] = change{key: k, Before: s.to, After: changes[k].After, MovedTo: s.key.Name, Named: true}
		}
	}
	return changes.list()
}

// prepareFiles saves the files that steps overwrite, and checks their replacements.
// It returns the steps that can be taken.
func (k *Keeper) prepareFiles(ctx context.Context, steps []Step, b *vault.Batch) (ready []Step, failures []error) {
	sources := pathSet{}
	for _, s := range steps {
		sources[s.source] = true
	}
	for _, s := range steps {
		var err error
		if !sources[s.key.path()] {
			var now value
			if now, err = read(ctx, s.key.path(), s.from, b); err == nil && now.Sum != s.from.Sum {
				err = errChanged
			}
		}
		if err == nil && s.to.Form == regular && s.source == "" {
			err = k.vault.CopyTo(io.Discard, s.to.Sum)
		}
		if err != nil {
			failures = append(failures, failure(s.key.Name, err))
		} else {
			ready = append(ready, s)
		}
	}
	return ready, failures
}

// prepareRepo gives git the objects that steps need, and saves those they let go.
func (k *Keeper) prepareRepo(ctx context.Context, root name, p *Plan, steps []Step, b *vault.Batch) (repo, []pack, error) {
	r, err := openRepo(ctx, root, p.home)
	if err != nil {
		return r, nil, err
	}
	now, err := r.readRefs(ctx)
	if err != nil {
		return r, nil, err
	}
	var from, to []string
	for _, s := range steps {
		from, to = append(from, tips(s.key.Kind, s.from)...), append(to, tips(s.key.Kind, s.to)...)
		if s.key.Kind != Staged {
			now.state[s.key] = s.to
		}
	}
	if err := k.recoverObjects(ctx, r, p.packs, to); err != nil {
		return r, nil, err
	}
	packs, err := r.pack(ctx, b, from, slices.Concat(now.state.tips(), now.shared))
	return r, packs, err
}

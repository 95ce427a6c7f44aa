package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

var errChanged = errors.New("it changed while undo was under way")

// Restore carries out a plan. First it saves all that the plan overwrites and
// passes that sealed snapshot, which undoes the undo, to record. Until record
// has returned nil no file or ref is changed.
//
// Files are replaced one at a time, each at once. If Restore fails midway, a
// new plan from the same snapshots holds the steps that remain.
func (v *Vault) Restore(ctx context.Context, p *Plan, record func(*Snapshot) error) error {
	files, inRepos := split(p.Steps)
	b, m := v.batch(), &manifest{Home: p.home}
	if err := b.prepareFiles(ctx, files); err != nil {
		return err
	}
	repos := map[name]*repo{}
	for root, steps := range inRepos {
		r, err := reopen(ctx, root, p.home)
		if err == nil {
			err = r.prepare(ctx, b, m, p.packs, steps)
		}
		if err != nil {
			return failure(root, err)
		}
		repos[root] = r
	}
	for _, s := range p.Steps {
		m.Changes = append(m.Changes, change{s.key, s.from, s.to})
	}
	reverse, err := b.save(m, true)
	if err = errors.Join(err, b.sync()); err != nil {
		return fmt.Errorf("cannot save what undo would overwrite: %w", err)
	}
	if err := record(reverse); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // half an undo is worse than a slow one
	for root, r := range repos {
		// The index goes first: it is what a running git command has locked.
		if err := r.restoreIndex(ctx, inRepos[root]); err != nil {
			return failure(root, err)
		}
		if err := r.restoreRefs(ctx, inRepos[root]); err != nil {
			return failure(root, err)
		}
	}
	return v.restoreFiles(files)
}

func failure(what name, err error) error {
	return fmt.Errorf("cannot restore %s: %w", action.Printable(string(what)), err)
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

// prepareFiles saves the files that steps overwrite, and checks their replacements.
func (b *batch) prepareFiles(ctx context.Context, steps []Step) error {
	for _, s := range steps {
		if s.from.unread() {
			return failure(s.key.Name, fmt.Errorf("it is now larger than %d MiB, too large to save; move it away", neededLimit.bytes>>20))
		}
		now, err := fill(ctx, string(s.key.Name), s.from, b.putFrom)
		if err == nil && now != s.from {
			err = errChanged
		}
		if err == nil && s.to.Form == regular {
			err = b.copyTo(io.Discard, s.to.Sum)
		}
		if err != nil {
			return failure(s.key.Name, err)
		}
	}
	return nil
}

// prepare gives git the objects that steps need, and saves those they let go.
func (r *repo) prepare(ctx context.Context, b *batch, m *manifest, packs []pack, steps []Step) error {
	now, err := r.refs(ctx)
	if err != nil {
		return err
	}
	var from, to []string
	for _, s := range steps {
		from, to = append(from, tips(s.key.Kind, s.from)...), append(to, tips(s.key.Kind, s.to)...)
		if s.key.Kind != Staged {
			now.state[s.key] = s.to
		}
	}
	if err := r.unpack(ctx, b.Vault, packs, to); err != nil {
		return err
	}
	_, err = r.pack(ctx, b, m, from, slices.Concat(now.state.tips(), now.shared))
	return err
}

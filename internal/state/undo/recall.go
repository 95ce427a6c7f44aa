package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// repo compares a worktree's refs and index, and finds the files to compare.
func (z *sealer) repo(ctx context.Context, was checkout) error {
	r, err := reopen(ctx, was.Root, z.Home)
	if err != nil {
		return err
	}
	now, err := r.survey(ctx, was.Shallow)
	if err != nil {
		return err
	}
	listing, err := z.read(was.Index)
	if err != nil {
		return err
	}
	old := parseIndex(listing)
	paths := now.dirty
	for _, path := range old.differences(now.index) {
		z.assume(r.key(Staged, path), old.get(path))
		paths = append(paths, r.abs(path))
	}
	for k := range now.refs.state {
		z.assume(k, value{})
	}
	var replaced []string
	for k, before := range z.before {
		if k.Repo != r.root || now.refs.elsewhere[k] {
			continue
		}
		if z.after[k] = now.refs.state[k]; k.Kind == Staged {
			z.after[k] = now.index.get(string(k.Name))
		}
		if z.after[k] != before {
			replaced = append(replaced, tips(k.Kind, before)...)
		}
	}
	_, err = r.pack(ctx, z.batch, &z.manifest, replaced, append(now.refs.state.tips(), now.refs.shared...))
	if was.Shallow {
		return err
	}
	return errors.Join(err, z.recall(ctx, r, was, old, paths))
}

// assume records what k held before, unless that is known already.
func (z *sealer) assume(k key, v value) {
	if _, ok := z.before[k]; !ok {
		z.before[k] = v
	}
}

// A memory works out what files held from a worktree's old index: one that the
// snapshot does not list was as the index had it, or else absent.
type memory struct {
	*sealer
	repo  *repo
	index index
	// unseen are the paths that git ignored, and occupied their directories.
	unseen, occupied map[string]bool
	clean            map[string]clean
}

// recall records what paths held before.
func (z *sealer) recall(ctx context.Context, r *repo, was checkout, old index, paths []string) error {
	m := &memory{z, r, old, map[string]bool{}, map[string]bool{}, map[string]clean{}}
	for _, path := range was.Unseen {
		m.unseen[string(path)] = true
		for dir := filepath.Dir(string(path)); !m.occupied[dir]; dir = filepath.Dir(dir) {
			m.occupied[dir] = true
		}
		_, listed := z.before[fileKey(string(path))]
		if now, _ := z.disk.look(string(path)); now.Form == absent && !listed {
			z.vanished = append(z.vanished, path)
		}
	}
	for _, path := range paths {
		m.recall(path)
	}
	return z.recallClean(ctx, r, slices.Collect(maps.Values(m.clean)))
}

// recall records what path and its directories held, from the top down.
func (m *memory) recall(path string) {
	reachable := true
	for _, path := range slices.Backward(lineage(path, string(m.repo.root))) {
		if m.unseen[path] || m.owns(path) {
			return
		}
		k, rel := fileKey(path), m.repo.rel(path)
		before, listed := m.before[k]
		switch e := entries(m.index.get(rel)); {
		case listed:
			reachable = before.Form == directory
		case reachable && (m.occupied[path] || len(m.index.under(rel)) > 0):
			m.recallDir(path)
		case !reachable || len(e) == 0 || e[0].tag == sparseTag:
			m.before[k] = value{}
		case e[0].mode != submoduleMode:
			m.clean[path] = clean{rel, e[0]}
		}
	}
}

// recallDir records that path was a directory, if it is one no longer.
func (m *memory) recallDir(path string) {
	if m.disk.isDir(path) {
		return
	}
	m.before[fileKey(path)] = value{Form: directory, Mode: dirMode}
	for _, line := range m.index.under(m.repo.rel(path)) {
		m.recall(m.repo.abs(pathOf(line))) // git is silent on files behind a loop of symlinks
	}
}

// lineage returns path and its directories below root.
func lineage(path, root string) (paths []string) {
	for ; len(path) > len(root); path = filepath.Dir(path) {
		paths = append(paths, path)
	}
	return paths
}

// recallClean copies out of git what clean files held.
func (z *sealer) recallClean(ctx context.Context, r *repo, files []clean) error {
	if len(files) == 0 {
		return nil
	}
	contents, err := r.checkOut(ctx, files)
	if err != nil {
		return fmt.Errorf("files that were committed: %w", err)
	}
	for i, f := range files {
		now, _ := z.disk.look(r.abs(f.path))
		v := value{Form: regular, Mode: modeFromGit(f.mode, now), Size: int64(len(contents[i]))}
		switch {
		case contents[i] == nil:
		case f.mode == symlinkMode:
			v = value{Form: symlink, Text: name(contents[i])}
		default:
			if v.Sum, err = z.put(contents[i]); err != nil {
				return err
			}
		}
		z.before[fileKey(r.abs(f.path))] = v
	}
	return nil
}

// modeFromGit returns the mode of a file of which git knows only whether it was
// executable. The rest is taken from what the file is now.
func modeFromGit(mode string, now value) fs.FileMode {
	base, executable := fs.FileMode(0o644), mode == executableMode
	if now.Form == regular {
		base = now.Mode
	}
	switch {
	case executable == (base&0o100 != 0):
		return base
	case executable:
		return base | 0o100 | base&0o044>>2
	}
	return base &^ 0o111
}

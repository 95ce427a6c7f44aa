package undo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// tips returns the git objects that v, the value of a kind of thing, names.
func tips(kind Kind, v value) (ids []string) {
	switch kind {
	case Ref, Stashes:
		for line := range records(v.Text, "\n") {
			if id, _, _ := strings.Cut(line, " "); !strings.HasPrefix(line, symbolic) {
				ids = append(ids, id)
			}
		}
	case Staged:
		for _, e := range entries(v) {
			if e.mode != submoduleMode {
				ids = append(ids, e.id)
			}
		}
	}
	return ids
}

func (s state) tips() (ids []string) {
	for k, v := range s {
		ids = append(ids, tips(k.Kind, v)...)
	}
	return ids
}

// revisions spells, for git rev-list, what wanted reaches and safe does not.
// The order is fixed so that the same objects make the same pack.
func revisions(wanted, safe []string) (input []byte) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		input = fmt.Appendf(input, "%s\n", id)
	}
	for _, id := range safe {
		input = fmt.Appendf(input, "^%s\n", id)
	}
	return input
}

// packUnshared saves the git objects that exist only in this repository, but
// for the older part of HEAD's history. It returns the files whose contents are
// among them, for which git cannot be relied on.
func (r *repo) packUnshared(ctx context.Context, b *batch, m *manifest, now *survey) (paths []string, err error) {
	wanted := now.refs.state.tips()
	for _, path := range now.staged {
		wanted = append(wanted, tips(Staged, now.index.get(path))...)
	}
	out, err := r.Run(ctx, "rev-list", "--ignore-missing", "--first-parent", "-n", strconv.Itoa(recentCommits), "HEAD", "--")
	if err != nil {
		return nil, err
	}
	recent := strings.Fields(string(out))
	objects, err := r.pack(ctx, b, m, wanted, slices.Concat(now.refs.shared, recent[max(len(recent)-1, 0):]))
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	slices.Sort(objects)
	for _, line := range now.index.lines {
		if _, packed := slices.BinarySearch(objects, idOf(line)); packed {
			paths = append(paths, r.abs(pathOf(line)))
		}
	}
	return paths, nil
}

// pack saves and returns the git objects that wanted reaches and safe does not.
func (r *repo) pack(ctx context.Context, b *batch, m *manifest, wanted, safe []string) ([]string, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	list := []string{"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"}
	input := revisions(wanted, safe)
	objects, err := r.Feed(ctx, input, list...)
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	usage, err := r.Feed(ctx, input, append(list, "--disk-usage")...)
	if err != nil {
		return nil, err
	}
	if size, _ := strconv.Atoi(strings.TrimSpace(string(usage))); size > maxFromGit {
		return nil, fmt.Errorf("more than %d MiB of commits that no remote has", maxFromGit>>20)
	}
	data, err := r.Feed(ctx, objects, "pack-objects", "--stdout", "--quiet", "--window=0")
	if err != nil {
		return nil, err
	}
	sum, err := b.put(data)
	if err == nil {
		m.Packs = append(m.Packs, pack{Repo: r.root, Sum: sum})
	}
	return strings.Fields(string(objects)), err
}

// unpack gives git back whatever it has pruned of the packs, and checks that it
// then has all that wanted reaches.
func (r *repo) unpack(ctx context.Context, v *Vault, packs []pack, wanted []string) error {
	for _, p := range packs {
		if p.Repo != r.root {
			continue
		}
		data, err := v.read(p.Sum)
		if err == nil {
			err = r.feedAny(ctx, data, "unpack-objects", "-q")
		}
		if err != nil {
			return err
		}
	}
	return r.feedAny(ctx, revisions(wanted, nil), "rev-list", "--objects", "--quiet", "--stdin", "--not", "--all")
}

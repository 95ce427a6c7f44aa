package worktree

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/state/vault"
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

// listObjects asks git rev-list about the objects that wanted reaches and safe does not.
func (r repo) listObjects(ctx context.Context, wanted, safe []string, options ...string) ([]byte, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	args := []string{"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"}
	return r.Feed(ctx, revisions(wanted, safe), append(args, options...)...)
}

// pack copies the objects that wanted reaches and safe does not. It returns no
// pack if there are none.
func (r repo) pack(ctx context.Context, b *vault.Batch, wanted, safe []string) ([]pack, error) {
	list, err := r.listObjects(ctx, wanted, safe)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	data, err := r.packWithin(ctx, list, wanted, safe, maxPack)
	if err != nil {
		return nil, err
	}
	sum, err := b.Put(data)
	if err != nil {
		return nil, err
	}
	return []pack{{Repo: r.root, Sum: sum}}, nil
}

// packWithin returns a pack of the listed objects, unless they take more than limit bytes.
func (r repo) packWithin(ctx context.Context, list []byte, wanted, safe []string, limit int64) ([]byte, error) {
	usage, err := r.listObjects(ctx, wanted, safe, "--disk-usage")
	if err != nil {
		return nil, err
	}
	if size, _ := strconv.ParseInt(strings.TrimSpace(string(usage)), 10, 64); size > limit {
		return nil, fmt.Errorf("there is no room for %d MiB of commits that no remote has", size>>20)
	}
	return r.Feed(ctx, list, "pack-objects", "--stdout", "--quiet", "--window=0")
}

// recoverObjects gives git back what it has pruned of all that wanted reaches,
// from the packs or else from the mirror.
func (k *Keeper) recoverObjects(ctx context.Context, r repo, packs []pack, wanted []string) error {
	whole := func() error {
		return r.feedAny(ctx, revisions(wanted, nil), "rev-list", "--objects", "--quiet", "--stdin", "--not", "--all")
	}
	if whole() == nil {
		return nil
	}
	for _, p := range packs {
		if data, err := k.vault.Read(p.Sum); err == nil && p.Repo == r.root {
			_ = r.feedAny(ctx, data, "unpack-objects", "-q") // the check below tells
		}
	}
	if store := r.place.Common + "/objects"; whole() != nil {
		_ = k.mirrors.putBack(store)
	}
	return whole()
}

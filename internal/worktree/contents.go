package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/belay-dev/belay/internal/state/vault"
)

var errNotInGit = errors.New("git no longer has it")

// beginningOf returns the first maxCompared bytes that a file held before a change.
func (k *Keeper) beginningOf(ctx context.Context, c change, checkouts map[name]checkout, home name) ([]byte, error) {
	if c.Before.Sum != "" {
		w := &prefixWriter{limit: maxCompared}
		if err := k.vault.CopyTo(w, c.Before.Sum); err == nil || errors.Is(err, errEnough) {
			return w.data, nil
		}
	}
	held, ok := checkoutAround(checkouts, c.path())
	if !ok || c.Before.Blob == "" || c.Before.Size > maxCompared {
		return nil, vault.ErrGone
	}
	r, err := k.mirrors.open(ctx, held, home)
	if err != nil {
		return nil, err
	}
	return r.Run(ctx, "cat-file", "blob", c.Before.Blob)
}

var errEnough = errors.New("enough has been read")

// A prefixWriter keeps the first bytes that it is given, and then fails.
type prefixWriter struct {
	data  []byte
	limit int
}

func (w *prefixWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.limit-len(w.data))
	if w.data = append(w.data, p[:n]...); n < len(p) {
		return n, errEnough
	}
	return n, nil
}

// fetchBlobs copies into the vault the files that steps would get from git.
func (k *Keeper) fetchBlobs(ctx context.Context, p *Plan, steps []Step, b *vault.Batch) error {
	byRepo := map[checkout][]int{}
	for i, s := range steps {
		if s.fromGit {
			held, _ := checkoutAround(p.checkouts, s.key.path())
			byRepo[held] = append(byRepo[held], i)
		}
	}
	for held, wanted := range byRepo {
		r, err := k.mirrors.open(ctx, held, p.home)
		if err != nil {
			return err
		}
		ids := make([]string, len(wanted))
		for n, i := range wanted {
			ids[n] = steps[i].to.Blob
		}
		var failed error
		err = r.ReadBlobs(ctx, ids, int(neededBudget.largest), func(n, size int, data []byte) {
			if to := &steps[wanted[n]].to; failed == nil && len(data) == size {
				to.Size = int64(size)
				to.Sum, failed = b.Put(data)
			}
		})
		if err = errors.Join(err, failed); err != nil {
			return err
		}
	}
	return nil
}

// OnFile reports whether the step has a regular file before or after it.
func (s Step) OnFile() bool { return s.from.Form == regular || s.to.Form == regular }

// Texts returns what the file of a step holds, and what the step would leave
// there. Whatever is not a regular file is empty. limit is at most a mebibyte.
func (k *Keeper) Texts(ctx context.Context, p *Plan, s Step, limit int64) (now, then []byte, err error) {
	if s.from.Form == regular && s.from.Size > limit || s.to.Form == regular && s.to.Size > limit {
		return nil, nil, fmt.Errorf("it is over %d KiB", limit>>10)
	}
	if s.to.Form == regular {
		then, err = k.beginningOf(ctx, change{key: s.key, Before: s.to}, p.checkouts, p.home)
	}
	if s.from.Form != regular || err != nil {
		return nil, then, err
	}
	f, err := openFile(s.key.path())
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	defer f.Close()
	now, err = io.ReadAll(io.LimitReader(f, limit))
	return now, then, err
}

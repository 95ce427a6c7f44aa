package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"time"
)

// Fit returns how many calls' snapshots fit in maxBytes, from the first on.
func (v *Vault) Fit(calls [][]*Snapshot, maxBytes int64) (int, error) {
	counted := map[string]bool{}
	for i, snapshots := range calls {
		added, err := v.mark(counted, snapshots)
		if err != nil {
			return 0, err
		}
		for _, sum := range added {
			if info, err := os.Lstat(v.path(sum)); err == nil {
				maxBytes -= info.Size()
			}
		}
		if maxBytes < 0 {
			return i, nil
		}
	}
	return len(calls), nil
}

// Sweep removes the objects that no live snapshot holds, except those used
// since the given time, whose snapshots may not be among the live ones yet.
func (v *Vault) Sweep(live []*Snapshot, since time.Time) error {
	kept := map[string]bool{}
	if _, err := v.mark(kept, live); err != nil {
		return err
	}
	files, err := os.ReadDir(v.dir)
	for _, f := range files {
		if !kept[f.Name()] {
			err = cmp.Or(err, v.discard(f.Name(), since))
		}
	}
	return errors.Join(err, withFile(v.dir, (*os.File).Sync))
}

func (v *Vault) discard(sum string, unlessSince time.Time) error {
	v.sweeping.Lock()
	defer v.sweeping.Unlock()
	info, err := os.Lstat(v.path(sum))
	if err == nil && info.ModTime().Before(unlessSince) {
		err = os.Remove(v.path(sum))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// mark adds the objects that snapshots hold to a set, and returns those that
// were not in it. A snapshot whose manifest is lost holds none.
func (v *Vault) mark(set map[string]bool, snapshots []*Snapshot) (added []string, err error) {
	for _, s := range snapshots {
		m, err := v.load(s)
		if errors.Is(err, errGone) || errors.Is(err, errDamaged) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, sum := range append(m.objects(), s.Manifest) {
			if sum != "" && !set[sum] {
				set[sum], added = true, append(added, sum)
			}
		}
	}
	return added, nil
}

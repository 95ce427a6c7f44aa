package undo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Excess returns how many of the snapshots, given oldest first, must go for the
// rest to fit in maxBytes.
func (v *Vault) Excess(snapshots []*Snapshot, maxBytes int64) (int, error) {
	counted := map[string]bool{}
	for i, s := range slices.Backward(snapshots) {
		sums, err := v.objects(s)
		if err != nil {
			return 0, err
		}
		for _, sum := range sums {
			if counted[sum] {
				continue
			}
			counted[sum] = true
			if info, err := os.Lstat(v.path(sum)); err == nil {
				maxBytes -= info.Size()
			}
		}
		if maxBytes < 0 {
			return i + 1, nil
		}
	}
	return 0, nil
}

// Sweep removes the objects that no live snapshot holds, except those used
// since the given time, whose snapshots may not be among the live ones yet.
func (v *Vault) Sweep(live []*Snapshot, since time.Time) error {
	kept := map[string]bool{}
	for _, s := range live {
		sums, err := v.objects(s)
		if err != nil {
			return err
		}
		for _, sum := range sums {
			kept[sum] = true
		}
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

// objects returns the objects that s holds. One whose manifest is lost holds none.
func (v *Vault) objects(s *Snapshot) ([]string, error) {
	m, err := v.load(s)
	if errors.Is(err, errGone) || errors.Is(err, errDamaged) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append(m.objects(), s.Manifest), func(sum string) bool { return sum == "" }), nil
}

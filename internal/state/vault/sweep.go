package vault

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"
)

// Sweep removes every copy but those that are kept, and those used since the
// given time, which a snapshot may be about to name.
func (v *Vault) Sweep(kept iter.Seq[string], since time.Time) error {
	files, err := os.ReadDir(v.dir)
	listed, spared := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if sum, ok := strings.CutSuffix(f.Name(), listSuffix); ok {
			listed[sum] = true
		}
	}
	for sum := range kept {
		if spared[sum] = true; listed[sum] {
			for _, name := range v.filesOf(sum) {
				spared[name] = true
			}
		}
	}
	for _, f := range files {
		if !spared[f.Name()] && !f.IsDir() {
			err = cmp.Or(err, v.remove(f.Name(), since))
		}
	}
	return errors.Join(err, withFile(v.dir, (*os.File).Sync))
}

// Remove removes copies at once, but for the parts that they share with those that are kept.
func (v *Vault) Remove(sums []string, kept iter.Seq[string]) (err error) {
	doomed := map[string]bool{}
	for _, sum := range sums {
		for _, name := range v.filesOf(sum) {
			doomed[name] = true
		}
	}
	for sum := range kept {
		for _, name := range v.filesOf(sum) {
			delete(doomed, name)
		}
	}
	for name := range doomed {
		err = cmp.Or(err, removeIfExists(v.path(name)))
	}
	return errors.Join(err, withFile(v.dir, (*os.File).Sync))
}

// remove removes a file, unless it has been used since the given time.
func (v *Vault) remove(name string, unlessSince time.Time) error {
	v.sweepMu.Lock()
	defer v.sweepMu.Unlock()
	if info, err := os.Lstat(v.path(name)); err == nil && !info.ModTime().Before(unlessSince) {
		return nil
	}
	return removeIfExists(v.path(name))
}

func removeIfExists(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

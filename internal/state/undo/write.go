package undo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// dirMode is the mode of a directory whose own is not known.
const dirMode = 0o755

// restoreFiles carries out steps, which are in the order of their paths. One
// that fails does not stop the others.
func (v *Vault) restoreFiles(steps []Step) error {
	var errs []error
	try := func(s Step, do func(dir *os.Root, base string) error) {
		if err := inParent(string(s.key.Name), do); err != nil {
			errs = append(errs, failure(s.key.Name, err))
		}
	}
	for _, s := range slices.Backward(steps) {
		if s.from.Form != absent && s.from.Form != s.to.Form {
			try(s, s.remove)
		}
	}
	for _, s := range steps {
		if s.to.Form != absent {
			try(s, func(dir *os.Root, base string) error { return v.create(dir, base, s) })
		}
	}
	// Directories get their modes last, as those may shut their owner out.
	for _, s := range slices.Backward(steps) {
		if s.to.Form == directory {
			try(s, func(dir *os.Root, base string) error { return dir.Chmod(base, s.to.Mode) })
		}
	}
	if len(errs) > 1 {
		return fmt.Errorf("%w (and %d more)", errs[0], len(errs)-1)
	}
	return errors.Join(errs...)
}

// expect fails unless the step's path holds want. A file's ctime is no guide
// here, as removing one of its hard links changes it.
func (s Step) expect(want value) error {
	now, err := lstat(string(s.key.Name))
	if err == nil && now.Time != want.Time {
		now, err = fill(context.Background(), string(s.key.Name), now, sumOnly)
	}
	if err == nil && !now.same(want) {
		return errChanged
	}
	return err
}

func (s Step) remove(dir *os.Root, base string) error {
	if err := s.expect(s.from); err != nil {
		return err
	}
	return dir.Remove(base)
}

func (v *Vault) create(dir *os.Root, base string, s Step) error {
	var there value
	if s.from.Form == s.to.Form {
		there = s.from
	}
	switch err := s.expect(there); {
	case err != nil:
		return err
	case there.Form == directory:
		return dir.Chmod(base, s.to.Mode|0o700)
	case s.to.Form == directory:
		return dir.Mkdir(base, 0o700)
	}
	temp := ".belay-" + rand.Text()
	err := v.writeNew(dir, temp, s.to)
	if err == nil {
		err = dir.Rename(temp, base)
	}
	if err != nil {
		_ = dir.Remove(temp) // it may not have been made
	}
	return err
}

func (v *Vault) writeNew(dir *os.Root, base string, to value) error {
	if to.Form == symlink {
		return dir.Symlink(string(to.Text), base)
	}
	f, err := dir.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(v.copyTo(f, to.Sum), f.Chmod(to.Mode), f.Close())
}

// inParent calls do in the directory of path, which it makes if it is missing,
// and makes writable meanwhile if it is not.
func inParent(path string, do func(dir *os.Root, base string) error) error {
	dir, mode, err := openDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if mode&0o200 == 0 && dir.Chmod(".", mode|0o200) == nil {
		return errors.Join(do(dir, filepath.Base(path)), dir.Chmod(".", mode))
	}
	return do(dir, filepath.Base(path))
}

// openDir opens the directory at path, and fails if a symlink leads there.
func openDir(path string) (*os.Root, fs.FileMode, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := inParent(path, func(dir *os.Root, base string) error { return dir.Mkdir(base, dirMode) }); err != nil {
			return nil, 0, err
		}
	}
	dir, err := os.OpenRoot(path + "/") // with the slash, a FIFO is refused and not waited on
	if err != nil {
		return nil, 0, err
	}
	// Checked after opening: from then on no rename can redirect dir.
	opened, err := dir.Stat(".")
	if named, _ := os.Lstat(path); err != nil || !newDisk().isDir(path) || !os.SameFile(opened, named) {
		dir.Close()
		return nil, 0, fmt.Errorf("%s is no longer a directory", action.Printable(path))
	}
	return dir, opened.Mode(), nil
}

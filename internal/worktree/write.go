package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/belay-dev/belay/internal/action"
)

const (
	// dirMode is the mode of a directory whose own is not known.
	dirMode = 0o755
	// tempName is where a file is written before it gets its name. It is always the
	// same, so that an undo that resumes clears it away.
	tempName = ".belay-undo"
)

// A writer carries out the steps of an undo that are about files.
type writer struct {
	keeper *Keeper
	// written gives the first name under which each file with several was put back.
	written map[identity]string
	// failed holds the paths whose steps have failed.
	failed   pathSet
	failures []error
}

// restoreFiles carries out steps, which are in the order of their paths.
func (k *Keeper) restoreFiles(steps []Step) []error {
	w := &writer{keeper: k, written: map[identity]string{}, failed: pathSet{}}
	w.moveBack(steps)
	for _, s := range slices.Backward(steps) {
		if s.from.Form != absent && s.from.Form != s.to.Form {
			w.try(s, s.remove)
		}
	}
	for _, s := range steps {
		if s.to.Form != absent && s.source == "" {
			w.try(s, func(dir *os.Root, base string) error { return w.create(dir, base, s) })
		}
	}
	// Directories get their modes last, as those may shut their owner out.
	for _, s := range slices.Backward(steps) {
		if s.to.Form == directory {
			w.try(s, func(dir *os.Root, base string) error { return dir.Chmod(base, s.to.Mode) })
		}
	}
	return w.failures
}

func (w *writer) try(s Step, do func(dir *os.Root, base string) error) {
	if w.failed[s.key.path()] {
		return
	}
	if err := inParent(s.key.path(), do); err != nil {
		w.failed[s.key.path()], w.failures = true, append(w.failures, failure(s.key.Name, err))
	}
}

// moveBack takes the steps that move something, and updates the steps to match.
// Their sources have no copy, so nothing else may touch one that is still there.
func (w *writer) moveBack(steps []Step) {
	vacated := pathSet{}
	for i, s := range steps {
		if s.source == "" {
			continue
		}
		w.try(s, func(*os.Root, string) error {
			if !vacated[s.key.path()] {
				if err := s.expect(s.from); err != nil {
					return err
				}
				if slices.ContainsFunc(steps, func(o Step) bool { return o.source == s.key.path() }) {
					return errors.New("another file that has no copy is in its place")
				}
			}
			return os.Rename(s.source, s.key.path())
		})
		if w.failed[s.key.path()] {
			w.failed[s.source] = true
		} else {
			vacated[s.source], steps[i].from = true, s.to
		}
	}
	for i, s := range steps {
		if vacated[s.key.path()] && s.source == "" {
			steps[i].from = value{}
		}
	}
}

// expect fails unless the step's path holds want. A file's ctime is no guide
// here, as removing one of its hard links changes it.
func (s Step) expect(want value) error {
	now, err := lstat(s.key.path())
	if now.Form == directory && want.Form.closed() {
		now.Form = want.Form
	}
	if err == nil && !comparableTo(context.Background(), s.key.path(), now, want).same(want) {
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

func (w *writer) create(dir *os.Root, base string, s Step) error {
	var there value
	if s.from.Form == s.to.Form {
		there = s.from
	}
	if s.to.Form == objects {
		return w.keeper.mirrors.putBack(s.key.path())
	}
	switch err := s.expect(there); {
	case err != nil && s.to.Form == directory && newDisk().isDir(s.key.path()), err != nil && s.expect(s.to) == nil:
		return nil // an earlier step has seen to it
	case err != nil:
		return err
	case there.Form == directory:
		return dir.Chmod(base, s.to.Mode|0o700)
	case s.to.Form == directory:
		return errors.Join(dir.Mkdir(base, 0o700), dir.Chmod(base, s.to.Mode|0o700))
	case there.Linked && there.Inode == s.to.Inode:
		return w.overwrite(dir, base, s.to) // so that its other names are mended too
	}
	_ = dir.Remove(tempName) // there is one only if an undo was cut short
	err := w.writeNew(dir, s)
	if err == nil {
		err = dir.Rename(tempName, base)
	}
	if err != nil {
		_ = dir.Remove(tempName) // it may not have been made
	} else if s.to.Linked {
		w.written[s.to.identity()] = s.key.path()
	}
	return err
}

func (w *writer) writeNew(dir *os.Root, s Step) error {
	if s.to.Form == symlink {
		return dir.Symlink(string(s.to.Text), tempName)
	}
	if other, ok := w.written[s.to.identity()]; ok && s.to.Linked && os.Link(other, filepath.Join(dir.Name(), tempName)) == nil {
		return nil
	}
	f, err := dir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return w.fill(f, s.to)
}

func (w *writer) overwrite(dir *os.Root, base string, to value) error {
	if err := dir.Chmod(base, 0o600); err != nil {
		return err
	}
	f, err := dir.OpenFile(base, os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	return w.fill(f, to)
}

// fill gives an empty file its contents and its mode, and closes it.
func (w *writer) fill(f *os.File, to value) error {
	return errors.Join(w.keeper.vault.CopyTo(sparseWriter{f}, to.Sum), f.Truncate(to.Size), f.Chmod(to.Mode), f.Close())
}

// A sparseWriter leaves a hole in a file for each write of nothing but zeros.
type sparseWriter struct{ f *os.File }

func (w sparseWriter) Write(p []byte) (int, error) {
	if len(bytes.TrimLeft(p, "\x00")) > 0 {
		return w.f.Write(p)
	}
	_, err := w.f.Seek(int64(len(p)), io.SeekCurrent)
	return len(p), err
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

package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// lstat describes path without reading its contents.
func lstat(path string) (value, error) {
	var st unix.Stat_t
	switch err := unix.Lstat(path, &st); {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return value{}, nil
	case err != nil:
		return value{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return value{Form: directory, Mode: mode}, nil
	case unix.S_IFREG:
		return value{Form: regular, Mode: mode, Size: st.Size, Time: st.Ctim.Nano()}, nil
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		return value{Form: symlink, Text: name(target)}, err
	}
	return value{Form: special}, nil
}

// A disk describes files as they are now. It takes whatever lies beyond a
// symlink to be absent, since that is another file than the one named.
type disk struct {
	dirs map[string]bool
}

func newDisk() disk { return disk{dirs: map[string]bool{"/": true}} }

func (d disk) look(path string) (value, error) {
	if !d.isDir(filepath.Dir(path)) {
		return value{}, nil
	}
	return lstat(path)
}

func (d disk) isDir(path string) bool {
	is, known := d.dirs[path]
	if !known && filepath.IsAbs(path) {
		v, _ := d.look(path)
		is = v.Form == directory
		d.dirs[path] = is
	}
	return is
}

// changedSince reports whether path may have been changed, made or removed since t.
func (d disk) changedSince(path string, t time.Time) bool {
	if !filepath.IsAbs(path) {
		return true
	}
	var st unix.Stat_t
	if dir := filepath.Dir(path); dir != path && (!d.isDir(dir) || unix.Lstat(path, &st) != nil) {
		return d.changedSince(dir, t)
	}
	lag := tick
	if st.Ctim.Nsec == 0 {
		lag = settled
	}
	return !time.Unix(st.Ctim.Unix()).Before(t.Add(-lag))
}

// A budget is what is left of a limit.
type budget struct {
	limit
	used limit
}

// take charges one file to the budget, if it fits.
func (b *budget) take(bytes int64) error {
	switch {
	case b.used.files == b.files:
		return fmt.Errorf("more than %d files", b.files)
	case b.used.bytes+bytes > b.bytes:
		return fmt.Errorf("more than %d MiB", b.bytes>>20)
	}
	b.used.files++
	b.used.bytes += bytes
	return nil
}

// walk visits path, which holds top, and everything under it.
func (v *Vault) walk(ctx context.Context, path string, top value, visit func(string, value) error) error {
	if v.owns(path) {
		return nil
	}
	if err := errors.Join(ctx.Err(), visit(path, top)); err != nil || top.Form != directory {
		return err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		// A few names at a time, so that a huge directory is given up early.
		names, err := dir.Readdirnames(128)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		for _, base := range names {
			child := filepath.Join(path, base)
			found, err := lstat(child)
			if err == nil {
				err = v.walk(ctx, child, found, visit)
			}
			if err != nil {
				return err
			}
		}
	}
}

// A summer names the first size bytes of a file, and may keep them.
type summer func(ctx context.Context, r io.ReaderAt, size int64) (string, error)

func sumOnly(ctx context.Context, r io.ReaderAt, size int64) (string, error) {
	return digest(io.Discard, section(ctx, r, size))
}

// fill returns v, which describes path, with the sum of its contents.
func fill(ctx context.Context, path string, v value, sum summer) (value, error) {
	if v.Form != regular {
		return v, nil
	}
	// The file may have become a FIFO or a symlink since it was described.
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_NOCTTY, 0)
	if err != nil {
		return v, err
	}
	defer f.Close()
	contents, err := sum(ctx, f, v.Size)
	if err == nil {
		v.Sum = contents
	}
	return v, err
}

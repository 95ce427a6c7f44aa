package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// lstat describes path without reading its contents.
func lstat(path string) (value, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return value{}, nil
	case err != nil:
		return value{}, err
	case info.IsDir():
		return value{Form: directory, Mode: info.Mode() & modeBits}, nil
	case info.Mode().IsRegular():
		return value{Form: regular, Mode: info.Mode() & modeBits, Size: info.Size(), Time: info.ModTime().UnixNano()}, nil
	case info.Mode()&fs.ModeSymlink != 0:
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

// A budget is what is left of a limit.
type budget struct {
	limit
	used limit
}

// take charges files and bytes to the budget, if they fit.
func (b *budget) take(files int, bytes int64) error {
	switch {
	case b.used.files+files > b.files:
		return fmt.Errorf("more than %d files", b.files)
	case b.used.bytes+bytes > b.bytes:
		return fmt.Errorf("more than %d MiB", b.bytes>>20)
	}
	b.used.files += files
	b.used.bytes += bytes
	return nil
}

// walk visits path, which holds v, and everything under it.
func walk(ctx context.Context, path string, v value, visit func(string, value) error) error {
	if err := errors.Join(ctx.Err(), visit(path, v)); err != nil || v.Form != directory {
		return err
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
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
			v, err := lstat(child)
			if err == nil {
				err = walk(ctx, child, v, visit)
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
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if err != nil {
		return v, err
	}
	defer f.Close()
	v.Sum, err = sum(ctx, f, v.Size)
	return v, err
}

package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/state/vault"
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
		return value{Form: directory, Mode: mode, Modified: st.Mtim.Nano(), Inode: st.Ino}, nil
	case unix.S_IFREG:
		return value{Form: regular, Mode: mode, Size: st.Size, Time: st.Ctim.Nano(), Modified: st.Mtim.Nano(), Inode: st.Ino, Linked: st.Nlink > 1}, nil
	case unix.S_IFLNK:
		target, err := os.Readlink(path)
		return value{Form: symlink, Text: name(target)}, err
	}
	return value{Form: special}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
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

// isDir reports whether path may be a directory, with no symlink on the way.
func (d disk) isDir(path string) bool {
	is, known := d.dirs[path]
	if !known && filepath.IsAbs(path) {
		v, err := d.look(path)
		is = v.Form == directory || err != nil
		d.dirs[path] = is
	}
	return is
}

// openFile opens what was seen to be a file, and may have become a FIFO or a symlink since.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_NOCTTY, 0)
}

// read returns v, which describes path, with the names of its contents. With a
// batch, it also stores them.
func read(ctx context.Context, path string, v value, b *vault.Batch) (value, error) {
	if v.Form != regular {
		return v, nil
	}
	v.Racy = racy(v.Time)
	f, err := openFile(path)
	if err != nil {
		return v, err
	}
	defer f.Close()
	got := v
	switch contents := io.NewSectionReader(f, 0, v.Size); {
	case v.Size <= vault.ChunkSize:
		data := make([]byte, v.Size)
		if _, err = io.ReadFull(contents, data); err == nil && b != nil {
			got.Sum, err = b.Put(data)
		} else {
			got.Sum = vault.Sum(data)
		}
		got.Blob = git.BlobID(data)
	case b != nil:
		got.Sum, err = b.PutFile(ctx, f, v.Size)
	default:
		h := sha256.New()
		_, err = io.Copy(h, cancellable{ctx, contents})
		got.Sum = hex.EncodeToString(h.Sum(nil))
	}
	if err != nil {
		return v, err
	}
	return got, nil
}

// racy reports whether a file that changed at ctime could change again now, and keep that ctime.
func racy(ctime int64) bool {
	lag := tick
	if ctime%int64(time.Second) == 0 {
		lag = coarseTick
	}
	return time.Since(time.Unix(0, ctime)).Abs() < lag
}

// comparableTo returns v, which describes path, so that it can be compared with o by contents.
func comparableTo(ctx context.Context, path string, v, o value) value {
	switch {
	case v.Form != regular || o.Form != regular || v.Size != o.Size || v.Sum != "" && o.Sum != "" || o.unread():
	case o.untouched(v):
		v.Sum, v.Blob = o.Sum, o.Blob
	case o.Sum != "":
		v, _ = read(ctx, path, v, nil) // one that cannot be read is compared by its times
	case len(v.Blob) != len(o.Blob):
		if f, err := openFile(path); err == nil {
			defer f.Close()
			v.Blob, _ = git.BlobIDLike(o.Blob, cancellable{ctx, f}, v.Size)
		}
	}
	return v
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (r cancellable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.r.Read(p)
}

// cause returns an error without the path that it is about.
func cause(err error) name {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return name(err.Error())
}

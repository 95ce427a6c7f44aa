package undo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
)

// A Vault is a directory of objects, each named by the SHA-256 of its bytes.
// It is safe for concurrent use.
//
// An object gets its name before it is synced, which saves a sync, so a crash
// can leave one torn. No snapshot refers to such an object, and each is
// checked against its name whenever it is used.
type Vault struct {
	dir string
	own []string
	// sweeping keeps an object from being removed while it is taken up again.
	sweeping sync.RWMutex
}

// Open opens the vault in dir, and creates it if need be. No snapshot holds
// anything under dir or own, so that undo never turns back Belay's own state.
func Open(dir string, own ...string) (*Vault, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the directory for snapshots: %w", err)
	}
	return &Vault{dir: dir, own: append([]string{dir}, own...)}, os.Chmod(dir, 0o700)
}

func (v *Vault) owns(path string) bool { return withinAny(path, v.own) }

func withinAny[S ~string](path string, dirs []S) bool {
	return slices.ContainsFunc(dirs, func(dir S) bool { return action.Within(path, string(dir)) })
}

func (v *Vault) path(sum string) string { return filepath.Join(v.dir, filepath.Base(sum)) }

var (
	errGone    = errors.New("the saved copy is gone")
	errDamaged = errors.New("the saved copy is damaged")
)

func (v *Vault) has(sum string) bool {
	_, err := os.Lstat(v.path(sum))
	return err == nil
}

// copyTo writes an object to w, and fails unless it is whole.
func (v *Vault) copyTo(w io.Writer, sum string) error {
	f, err := os.Open(v.path(sum))
	if errors.Is(err, fs.ErrNotExist) {
		return errGone
	}
	if err != nil {
		return err
	}
	defer f.Close()
	got, err := digest(w, f)
	if err == nil && got != sum {
		return errDamaged
	}
	return err
}

func (v *Vault) read(sum string) ([]byte, error) {
	var b bytes.Buffer
	err := v.copyTo(&b, sum)
	return b.Bytes(), err
}

// reuse reports whether the vault has an object, and marks it as in use.
func (v *Vault) reuse(sum string) bool {
	v.sweeping.RLock()
	err := os.Chtimes(v.path(sum), time.Time{}, time.Now())
	v.sweeping.RUnlock()
	return err == nil && v.copyTo(io.Discard, sum) == nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// digest copies r to w and returns the name of what it copied.
func digest(w io.Writer, r io.Reader) (string, error) {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	h := sha256.New()
	_, err := io.CopyBuffer(io.MultiWriter(w, h), struct{ io.Reader }{r}, buffer[:])
	return hex.EncodeToString(h.Sum(nil)), err
}

// A batch is a set of objects that become durable together.
type batch struct {
	*Vault
	sums map[string]bool
}

func (v *Vault) batch() *batch { return &batch{Vault: v, sums: map[string]bool{}} }

func (b *batch) put(data []byte) (string, error) {
	return b.putFrom(context.Background(), bytes.NewReader(data), int64(len(data)))
}

// putFrom stores the first size bytes of r, unless the vault has them.
func (b *batch) putFrom(ctx context.Context, r io.ReaderAt, size int64) (string, error) {
	sum, err := digest(io.Discard, section(ctx, r, size))
	if err == nil && !b.sums[sum] && !b.reuse(sum) {
		sum, err = b.write(section(ctx, r, size))
	}
	if err != nil {
		return "", err
	}
	b.sums[sum] = true
	return sum, nil
}

func (b *batch) write(r io.Reader) (string, error) {
	f, err := os.CreateTemp(b.dir, "new-")
	if err != nil {
		return "", err
	}
	sum, err := digest(f, r)
	if err = errors.Join(err, f.Close()); err == nil {
		b.sweeping.RLock()
		err = os.Rename(f.Name(), b.path(sum))
		b.sweeping.RUnlock()
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return sum, err
}

// sync makes the batch durable.
func (b *batch) sync() error {
	if len(b.sums) == 0 {
		return nil
	}
	paths := make([]string, 0, len(b.sums))
	for sum := range b.sums {
		paths = append(paths, b.path(sum))
	}
	return syncAll(b.dir, paths)
}

// withFile calls do on the file or directory at path.
func withFile(path string, do func(*os.File) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return do(f)
}

// section reads the first size bytes of r until ctx ends.
func section(ctx context.Context, r io.ReaderAt, size int64) io.Reader {
	return cancellable{ctx, io.NewSectionReader(r, 0, size)}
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

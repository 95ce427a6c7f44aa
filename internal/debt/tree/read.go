package tree

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/git"
)

// perWorker is the number of files that make another worker worth starting.
const perWorker = 64

// Read fills in the facts of files. If they are current, the disk is tried
// first, which is much faster than git's objects.
func (t *Tree) Read(ctx context.Context, files []*File, current bool) error {
	var unread []*File
	for _, f := range files {
		if f.read || f.Format == facts.Unread {
			continue
		}
		if record, ok := t.cache.get(f.key()); ok {
			f.Facts, f.read = facts.Decode(record)
		}
		if !f.read {
			unread = append(unread, f)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	var group errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), 1+len(unread)/perWorker)
	for share := range slices.Chunk(unread, (len(unread)+workers-1)/workers) {
		group.Go(func() error { return t.readShare(ctx, share, current) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, f := range unread {
		if !f.read {
			t.Missing++
		} else if f.Blob != "" {
			t.cache.put(f.key(), f.Encode())
		}
	}
	return nil
}

func (f *File) key() string { return f.Blob + string(rune('A'+f.Format)) }

func (f *File) fill(size int, data []byte) {
	if f.read = true; size > facts.MaxSize {
		f.State = facts.Huge
	} else {
		f.Facts = facts.Read(f.Format, data)
	}
}

func (t *Tree) readShare(ctx context.Context, files []*File, current bool) error {
	var stored []*File
	var buffer bytes.Buffer
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if current || f.Blob == "" {
			size, ok := readRegular(&buffer, filepath.Join(t.Root, f.Path))
			if ok && (f.Blob == "" || f.Blob == git.BlobID(buffer.Bytes())) {
				f.fill(size, buffer.Bytes())
			}
		}
		if !f.read && f.Blob != "" {
			stored = append(stored, f)
		}
	}
	return t.readStored(ctx, stored)
}

func (t *Tree) readStored(ctx context.Context, stored []*File) error {
	if t.held != nil && len(stored) > 0 {
		held, err := t.held()
		if err != nil {
			return err
		}
		stored = slices.DeleteFunc(stored, func(f *File) bool { return !held[f.Blob] })
	}
	if len(stored) == 0 {
		return nil
	}
	ids := make([]string, len(stored))
	for i, f := range stored {
		ids[i] = f.Blob
	}
	return t.repo.ReadBlobs(ctx, ids, facts.MaxSize, func(i, size int, data []byte) { stored[i].fill(size, data) })
}

// readRegular returns the size of a regular file, and reads it unless it is huge.
func readRegular(into *bytes.Buffer, path string) (size int, ok bool) {
	into.Reset()
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	if info.Size() <= facts.MaxSize {
		_, err = into.ReadFrom(io.LimitReader(file, facts.MaxSize))
	}
	return int(info.Size()), err == nil
}

package store

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/state/ledger"
)

// Files beside the database.
const (
	secretFile  = "digest.key"
	witnessFile = "checkpoint"
	reserveFile = "reserve"
)

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func newSecret() []byte { return []byte(rand.Text() + rand.Text()) }

func (s *Store) loadSecret() error {
	secret, err := os.ReadFile(s.path(secretFile))
	if errors.Is(err, fs.ErrNotExist) {
		// With another key, no agent, stop or approval would be found again.
		if used, _ := Read(s, func(tx *Tx) bool { return len(tx.Agents()) > 0 }); used {
			return fmt.Errorf("%s is missing; restore it from a backup, or move %s aside to start anew", s.path(secretFile), s.dir)
		}
		secret = newSecret()
		err = atomicfile.Write(s.path(secretFile), secret, 0o600)
	}
	s.digests.Store(&digests{secret: secret})
	return err
}

// secretMark names a digest of itself, by which the key is recognised.
const secretMark = "digest key"

// checkSecret fails if the key of all digests is not the one that the state began with.
func (tx *Tx) checkSecret() error {
	s, sum := tx.store, tx.store.Digest(secretMark)
	switch Mark[[16]byte](tx, secretMark) {
	case [16]byte{}:
		tx.PutMark(secretMark, sum)
	case sum:
	default:
		return fmt.Errorf("%s is damaged; restore it from a backup, or move %s aside to start anew", s.path(secretFile), s.dir)
	}
	return nil
}

// digests is the key of all digests, and the idle digesters that use it.
type digests struct {
	secret []byte
	idle   sync.Pool
}

// A digester is what Digest needs, kept for the next call.
type digester struct {
	mac   hash.Hash
	chunk [4 << 10]byte
}

// Digest returns a keyed digest of the parts. It lets a value be recognised
// again without being stored, or guessed from what is stored.
func (s *Store) Digest(parts ...string) [16]byte {
	keyed := s.digests.Load()
	d, ok := keyed.idle.Get().(*digester)
	if !ok {
		d = &digester{mac: hmac.New(sha256.New, keyed.secret)}
	}
	defer keyed.idle.Put(d)
	d.mac.Reset()
	for _, part := range parts {
		d.mac.Write(binary.AppendUvarint(d.chunk[:0], uint64(len(part))))
		for len(part) > 0 {
			n := copy(d.chunk[:], part)
			d.mac.Write(d.chunk[:n])
			part = part[n:]
		}
	}
	return [16]byte(d.mac.Sum(d.chunk[:0]))
}

// witnessDelay is how far the checkpoint file may lag behind the database.
const witnessDelay = 500 * time.Millisecond

// advance notes a commit. Its checkpoint is soon written outside the database too,
// where it shows if that is cut back or swapped.
func (s *Store) advance(next tip) {
	if next.checkpoint != s.tip.checkpoint {
		if s.bells.ring(grownBell); s.witness == nil {
			s.witness = time.AfterFunc(witnessDelay, s.updateWitness)
		}
	}
	s.tip = next
}

// updateWitness writes without the writer's turn, so that no call waits for its syncs.
func (s *Store) updateWitness() {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	s.writerSem <- struct{}{}
	if s.witness = nil; s.displaced == nil {
		s.displaced = checkUndisturbed(s)
	}
	over, checkpoint := s.closed || s.displaced != nil, s.tip.checkpoint
	<-s.writerSem
	if over {
		return
	}
	if err := s.writeWitness(checkpoint); err != nil {
		slog.Error("cannot write the checkpoint file", "err", err)
	}
	s.keepReserve()
}

// hold notes which files the names stand for.
func (s *Store) hold(names ...string) error {
	s.filesMu.Lock()
	defer s.filesMu.Unlock()
	for _, name := range names {
		info, err := os.Stat(s.path(name))
		if err != nil {
			return err
		}
		s.held = append(s.held, info)
	}
	return nil
}

// checkHeld fails if a file was removed or replaced under the writer, whose
// writes to it would succeed and be lost.
func (s *Store) checkHeld() error {
	for _, held := range s.held {
		path := s.path(held.Name())
		if now, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, now) {
			return replaced(path)
		}
	}
	return nil
}

// removeLeftovers removes the files that a crash left half written.
func (s *Store) removeLeftovers() {
	for _, name := range []string{witnessFile, reserveFile} {
		atomicfile.Clean(s.path(name))
	}
}

func (s *Store) writeWitness(checkpoint string) error {
	return atomicfile.Write(s.path(witnessFile), []byte(checkpoint), 0o600)
}

// Witness returns the checkpoint that was last written outside the database,
// or "" if none has been.
func (s *Store) Witness() (string, error) {
	signed, err := os.ReadFile(s.path(witnessFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil && len(signed) > 0 {
		_, err = ledger.ParseCheckpoint(string(signed))
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be read; remove it, and the daemon writes it anew: %w", s.path(witnessFile), err)
	}
	return string(signed), nil
}

// reserveSize is the disk space set aside so that, when the disk fills, the
// calls that clean it up can still be recorded.
const reserveSize = 8 << 20

// keepReserve sets the reserve aside, if it is gone and there is room to spare.
func (s *Store) keepReserve() {
	path := s.path(reserveFile)
	if _, err := os.Lstat(path); err == nil || s.Shared() || freeSpace(s.dir) < 2*reserveSize {
		return
	}
	filler := make([]byte, reserveSize)
	rand.Read(filler) // a file system may compress zeros away
	if err := atomicfile.Write(path, filler, 0o600); err != nil {
		slog.Error("cannot reserve disk space for the ledger", "err", err)
	}
}

// spendReserve frees the reserve, and reports whether there was one.
func (s *Store) spendReserve() bool { return os.Remove(s.path(reserveFile)) == nil }

// CheckRoom fails if the disk is full and the reserve is spent. An update may then
// still fit in the write-ahead log, and the next one not.
func (s *Store) CheckRoom() error {
	if _, err := os.Lstat(s.path(reserveFile)); err != nil && !s.Shared() && freeSpace(s.dir) < indexSize {
		return s.explain(syscall.ENOSPC)
	}
	return nil
}

func freeSpace(dir string) uint64 {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0
	}
	return disk.Bavail * uint64(disk.Bsize)
}

// Package vault stores copies of files, each named by the SHA-256 of its bytes.
//
// Copies are readable only by their owner. A large file is stored in chunks, or
// as a clone where the file system has clones, so that a new version costs only
// what changed. A copy gets its name before it is synced, so a crash can leave
// one torn; each is checked against its name whenever it is used.
package vault

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// The errors for a copy that cannot be read.
var (
	ErrGone    = errors.New("the saved copy is gone")
	ErrDamaged = errors.New("the saved copy is damaged")
)

// A Snapshot is a small JSON value that leads to a manifest, which lists copies
// in the vault. It holds no file's contents.
type Snapshot struct {
	// Sealed reports that the manifest lists what a call changed, and not what
	// was there before it.
	Sealed bool `json:"sealed,omitempty"`
	// Changes is how many things the call changed, once sealed.
	Changes int `json:"changes,omitempty"`

	// Either the manifest is Inline, or it is the copy named Manifest.
	Inline   json.RawMessage `json:"inline,omitempty"`
	Manifest string          `json:"manifest,omitempty"`
}

// A Vault is a directory of copies. It is safe for concurrent use.
type Vault struct {
	dir string
	// sweepMu is held for writing while a file is removed, and for reading while
	// one is added or marked as in use.
	sweepMu sync.RWMutex
	added   atomic.Int64
}

// Open opens the vault in dir, and creates it if need be.
func Open(dir string) (*Vault, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the directory for snapshots: %w", err)
	}
	return &Vault{dir: dir}, os.Chmod(dir, 0o700)
}

// Added returns how many bytes have been stored since the vault was opened.
func (v *Vault) Added() int64 { return v.added.Load() }

func (v *Vault) path(name string) string { return filepath.Join(v.dir, filepath.Base(name)) }

func (v *Vault) exists(name string) bool {
	_, err := os.Lstat(v.path(name))
	return err == nil
}

// Has reports whether the vault has all parts of a copy. It does not read them.
func (v *Vault) Has(sum string) bool {
	if v.exists(sum) {
		return true
	}
	chunks, err := v.chunksOf(sum)
	for _, c := range chunks {
		if !v.exists(c.Sum) {
			return false
		}
	}
	return err == nil
}

// CopyTo writes a copy to w, and fails unless it is whole.
func (v *Vault) CopyTo(w io.Writer, sum string) error {
	parts := []chunk{{Sum: sum}}
	if !v.exists(sum) {
		var err error
		if parts, err = v.chunksOf(sum); err != nil {
			return err
		}
	}
	h := sha256.New()
	for _, part := range parts {
		err := withFile(v.path(part.Sum), func(f *os.File) error { return copyBuffered(io.MultiWriter(w, h), f) })
		if errors.Is(err, fs.ErrNotExist) {
			return ErrGone
		}
		if err != nil {
			return err
		}
	}
	if hex.EncodeToString(h.Sum(nil)) != sum {
		return ErrDamaged
	}
	return nil
}

// Read returns a copy.
func (v *Vault) Read(sum string) ([]byte, error) {
	var b bytes.Buffer
	err := v.CopyTo(&b, sum)
	return b.Bytes(), err
}

// touch marks a file as in use, so that a sweep under way leaves it, and reports
// whether it exists.
func (v *Vault) touch(name string) bool {
	v.sweepMu.RLock()
	defer v.sweepMu.RUnlock()
	return os.Chtimes(v.path(name), time.Time{}, time.Now()) == nil
}

// Sum returns the name that data has in a vault.
func Sum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func copyBuffered(w io.Writer, r io.Reader) error {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	_, err := io.CopyBuffer(w, struct{ io.Reader }{r}, buffer[:])
	return err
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

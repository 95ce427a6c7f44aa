package vault

import (
	"bytes"
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"slices"
)

// A Batch is a set of copies that become durable together. It is for one
// goroutine at a time.
type Batch struct {
	vault *Vault
	paths map[string]bool
}

// Batch starts a batch.
func (v *Vault) Batch() *Batch { return &Batch{vault: v, paths: map[string]bool{}} }

// Put stores data, unless the vault has it, and returns its name.
func (b *Batch) Put(data []byte) (string, error) {
	sum := Sum(data)
	_, err := b.put(sum, data)
	return sum, err
}

// put stores data under a name, and reports whether that took a new file.
func (b *Batch) put(name string, data []byte) (added bool, err error) {
	path := b.vault.path(name)
	if b.paths[path] {
		return false, nil
	}
	if b.vault.touch(name) {
		if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, data) {
			b.paths[path] = true
			return false, nil
		}
	}
	temp := b.temp()
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return false, errors.Join(err, removeIfExists(temp))
	}
	b.vault.added.Add(int64(len(data)))
	return true, b.commit(temp, name)
}

func (b *Batch) temp() string { return b.vault.path("new-" + rand.Text()) }

// commit gives a temporary file its name.
func (b *Batch) commit(temp, name string) error {
	b.vault.sweepMu.RLock()
	defer b.vault.sweepMu.RUnlock()
	if err := os.Rename(temp, b.vault.path(name)); err != nil {
		return errors.Join(err, removeIfExists(temp))
	}
	b.paths[b.vault.path(name)] = true
	return nil
}

// Reuse takes a copy that the vault has into the batch, and reports whether it could.
func (b *Batch) Reuse(sum string) bool {
	for _, name := range b.vault.filesOf(sum) {
		if b.vault.touch(name) {
			b.paths[b.vault.path(name)] = true
		}
	}
	return b.vault.Has(sum)
}

// Sync makes the batch durable, and empties it.
func (b *Batch) Sync() error {
	if len(b.paths) == 0 {
		return nil
	}
	defer clear(b.paths)
	return syncAll(b.vault.dir, slices.Collect(maps.Keys(b.paths)))
}

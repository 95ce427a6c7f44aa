package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
	"unsafe"
)

const (
	maxCache  = 256 << 20           // bytes past which a repository's cache starts again
	cacheLife = 30 * 24 * time.Hour // for which a cache that is not written to is kept
)

// A cache holds one repository's records under keys that their contents
// determine. Its file only grows, by whole records that each have a checksum,
// so several processes can share it and damage costs only time.
type cache struct {
	path    string
	records map[string]string
	// fresh are the records that the file lacks; damaged says that it must be replaced.
	fresh   []byte
	damaged bool
}

const recordHeader = 4 + 4 + 1 // checksum, length of the rest, length of the key

// openCache reads a repository's cache from dir. With no dir it lives only in memory.
func openCache(dir, repository string) *cache {
	c := &cache{records: map[string]string{}}
	// Another build may read files differently.
	program, _ := os.Executable()
	build, err := os.Stat(program)
	if dir == "" || err != nil {
		return c
	}
	name := sha256.Sum256(fmt.Append(nil, repository, build.Size(), build.ModTime().UnixNano()))
	c.path = filepath.Join(dir, fmt.Sprintf("%x.facts", name[:12]))
	data, _ := os.ReadFile(c.path) // no cache is an empty one
	if c.damaged = len(data) > maxCache || !c.load(data); c.damaged {
		clear(c.records)
	}
	return c
}

func (c *cache) load(data []byte) bool {
	for len(data) >= recordHeader {
		end, key := recordHeader+int(binary.LittleEndian.Uint32(data[4:])), int(data[8])
		if end > len(data) || recordHeader+key > end || crc32.ChecksumIEEE(data[4:end]) != binary.LittleEndian.Uint32(data) {
			return false
		}
		// Nothing writes to data again, and copying it would double the cost of a measurement.
		record := unsafe.String(&data[0], end)[recordHeader:]
		c.records[record[:key]], data = record[key:], data[end:]
	}
	return len(data) == 0
}

func (c *cache) get(key string) (record string, ok bool) {
	if c != nil {
		record, ok = c.records[key]
	}
	return record, ok
}

func (c *cache) put(key, record string) {
	if _, ok := c.records[key]; ok {
		return
	}
	if c.records[key] = record; c.path == "" {
		return
	}
	start := len(c.fresh)
	c.fresh = binary.LittleEndian.AppendUint32(append(c.fresh, 0, 0, 0, 0), uint32(len(key)+len(record)))
	c.fresh = append(append(append(c.fresh, byte(len(key))), key...), record...)
	binary.LittleEndian.PutUint32(c.fresh[start:], crc32.ChecksumIEEE(c.fresh[start+4:]))
}

// Save adds what has been read to the cache.
func (t *Tree) Save() error {
	c := t.cache
	if c == nil || len(c.fresh) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if c.damaged {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(c.path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(c.fresh)
	c.fresh, c.damaged = nil, false
	return errors.Join(err, file.Close(), c.sweep())
}

// sweep removes the caches that were last written long before this one.
func (c *cache) sweep() error {
	own, err := os.Stat(c.path)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Dir(c.path))
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && filepath.Ext(entry.Name()) == ".facts" && own.ModTime().Sub(info.ModTime()) > cacheLife {
			err = errors.Join(err, os.Remove(filepath.Join(filepath.Dir(c.path), entry.Name())))
		}
	}
	return err
}

package git

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// This file reads the refs of a repository that keeps them in a stack of
// reftables, by git's Documentation/technical/reftable. Asking git would start a
// process on every push, and a git before 2.45 cannot tell.

var errReftable = errors.New("malformed reftable")

// A refRecord is what a table says of one ref.
type refRecord struct {
	// listed reports that the table has the name, if only to say that it is deleted.
	listed, exists bool
	// target is the ref that a symbolic one points to.
	target string
}

func usesReftable(gitDir string) bool {
	_, err := os.Lstat(filepath.Join(gitDir, "reftable"))
	return err == nil
}

// lookUpReftable returns the newest record of a ref.
func lookUpReftable(gitDir, ref string) (record refRecord, err error) {
	// Git may merge tables meanwhile, and then the list is out of date.
	for range 3 {
		if record, err = lookUpStack(filepath.Join(gitDir, "reftable"), ref); !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return record, err
}

func lookUpStack(dir, ref string) (refRecord, error) {
	tables := strings.Fields(read(filepath.Join(dir, "tables.list"), maxConfig))
	if len(tables) == 0 {
		return refRecord{}, errReftable
	}
	for _, name := range slices.Backward(tables) {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return refRecord{}, err
		}
		record, err := lookUpTable(file, ref)
		if file.Close(); record.listed || err != nil {
			return record, err
		}
	}
	return refRecord{}, nil
}

// lookUpTable reads a table's blocks of refs, which are sorted, until it has passed ref.
func lookUpTable(table io.ReaderAt, ref string) (refRecord, error) {
	var header [28]byte
	if _, err := table.ReadAt(header[:], 0); err != nil || string(header[:4]) != "REFT" {
		return refRecord{}, errReftable
	}
	// The first block holds the file's header, and its length counts that.
	skip, hashSize, blockSize := 24, 20, uint24(header[5:])
	if header[4] == 2 {
		if skip = 28; string(header[24:]) == "s256" {
			hashSize = 32
		}
	}
	for start := int64(0); ; skip = 0 {
		var head [4]byte
		if _, err := table.ReadAt(head[:], start+int64(skip)); err != nil || head[0] != 'r' {
			return refRecord{}, err
		}
		block := make([]byte, uint24(head[1:]))
		if _, err := table.ReadAt(block, start); err != nil || len(block) < skip+len(head)+2 {
			return refRecord{}, errReftable
		}
		restarts := int(block[len(block)-2])<<8 | int(block[len(block)-1])
		end := max(len(block)-2-3*restarts, skip+len(head))
		if record, passed, err := lookUpBlock(block[skip+len(head):end], hashSize, ref); passed || err != nil {
			return record, err
		}
		// Zeros may pad a block to the table's block size.
		next := start + int64(len(block))
		if _, err := table.ReadAt(head[:1], next); err == nil && head[0] == 0 {
			next = max(next, start+int64(blockSize))
		}
		start = next
	}
}

// lookUpBlock also reports whether the block reaches as far as ref.
func lookUpBlock(records []byte, hashSize int, ref string) (record refRecord, passed bool, err error) {
	const deleted, direct, peeled, symbolic = 0, 1, 2, 3
	r := recordReader{data: records}
	for name := []byte(nil); len(r.data) > 0; {
		shared, lengthAndKind := r.varint(), r.varint()
		if shared > len(name) {
			return refRecord{}, false, errReftable
		}
		name = append(name[:shared], r.take(lengthAndKind>>3)...)
		r.varint() // the update's number
		var target []byte
		switch kind := lengthAndKind & 7; kind {
		case deleted, direct, peeled:
			r.take(kind * hashSize)
		case symbolic:
			target = r.take(r.varint())
		default:
			r.failed = true
		}
		switch {
		case r.failed:
			return refRecord{}, false, errReftable
		case string(name) == ref:
			return refRecord{listed: true, exists: lengthAndKind&7 != deleted, target: string(target)}, true, nil
		case string(name) > ref:
			return refRecord{}, true, nil
		}
	}
	return refRecord{}, false, nil
}

type recordReader struct {
	data   []byte
	failed bool
}

func (r *recordReader) take(n int) []byte {
	if n > len(r.data) {
		r.failed, n = true, len(r.data)
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// varint reads a number in the encoding of a pack's offsets.
func (r *recordReader) varint() int {
	const longest = 8 // bytes, which cannot overflow
	value := -1
	for i, b := range r.data[:min(len(r.data), longest)] {
		if value = (value+1)<<7 | int(b&0x7f); b&0x80 == 0 {
			r.data = r.data[i+1:]
			return value
		}
	}
	r.failed = true
	return 0
}

func uint24(b []byte) int { return int(b[0])<<16 | int(b[1])<<8 | int(b[2]) }

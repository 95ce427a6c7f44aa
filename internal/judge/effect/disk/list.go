package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// List returns the entries of a directory, sorted by name.
func (v *View) List(dir string) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	switch e := v.At(dir); {
	case e.Kind != Dir:
		return nil, fs.ErrNotExist
	case e.Source != "":
		entries, _ = os.ReadDir(e.Source) // the caller could not read it either
	}
	changes := v.children[dir]
	if len(changes) == 0 {
		return entries, nil
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, changed := changes[e.Name()]
		return changed
	})
	for name, e := range changes {
		if e.Kind != Absent {
			entries = append(entries, dirEntry{name, e.Kind})
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// MakeDirs records that dir and the directories above it exist.
func (v *View) MakeDirs(dir string) {
	if v.At(dir).Kind == Absent && dir != filepath.Dir(dir) {
		v.MakeDirs(filepath.Dir(dir))
		v.Put(dir, Entry{Kind: Dir})
	}
}

type dirEntry struct {
	name string
	kind Kind
}

func (e dirEntry) Name() string               { return e.name }
func (e dirEntry) IsDir() bool                { return e.kind == Dir }
func (e dirEntry) Info() (fs.FileInfo, error) { return nil, fs.ErrNotExist }

func (e dirEntry) Type() fs.FileMode {
	switch e.kind {
	case Dir:
		return fs.ModeDir
	case Link:
		return fs.ModeSymlink
	}
	return 0
}

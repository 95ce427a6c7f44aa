// Package disk shows the file system as a call would find it part of the way
// through: the real disk, under the changes that the call has made so far. It
// never writes.
package disk

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/belay-dev/belay/internal/action"
)

// maxLinks is how many symbolic links one path may go through.
const maxLinks = 40

// maxChanges is how many changes a View takes, each counting once for every
// directory above it.
const maxChanges = 400_000

// A Kind is what lies at a path.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	File
	Dir
	Link
)

// An Entry is what a call has put at a path.
type Entry struct {
	Kind Kind
	// Text is a file's content or a link's target.
	Text string
	// Source is the path on the real disk whose content lies here, if any.
	Source string
	// Moved reports that the content is no longer at Source.
	Moved bool
}

// A View is the disk with a call's changes laid over it. The zero View shows
// the real disk.
type View struct {
	// children holds the changes, by directory and then by name.
	children map[string]map[string]Entry
	// below lists, for each directory, those in it that have changes under them.
	below   map[string][]string
	changes int
	// seen holds what the real disk was found to have. Paths share their directories.
	seen map[string]Entry
}

// Full reports that the View has stopped taking changes, and is no longer true.
func (v *View) Full() bool { return v.changes >= maxChanges }

// Put records what lies at path from now on. The root always stays as it is.
func (v *View) Put(path string, e Entry) {
	if v.changes += strings.Count(path, "/"); path == filepath.Dir(path) || v.Full() {
		return
	}
	v.forget(path)
	v.changesIn(filepath.Dir(path))[filepath.Base(path)] = e
}

func (v *View) changesIn(dir string) map[string]Entry {
	if v.children == nil {
		v.children, v.below = map[string]map[string]Entry{}, map[string][]string{}
	}
	if v.children[dir] == nil {
		v.children[dir] = map[string]Entry{}
		if parent := filepath.Dir(dir); parent != dir {
			v.changesIn(parent)
			v.below[parent] = append(v.below[parent], dir)
		}
	}
	return v.children[dir]
}

func (v *View) forget(dir string) {
	clear(v.children[dir])
	for _, inner := range v.below[dir] {
		v.forget(inner)
		delete(v.children, inner)
	}
	delete(v.below, dir)
}

// Copy records that to holds what from holds, and if move is set, that from
// is gone.
func (v *View) Copy(from, to string, move bool) {
	if action.Within(to, from) || action.Within(from, to) || v.Full() {
		return
	}
	e := v.At(from)
	e.Moved = move && (e.Moved || e.Source == from)
	if e.Kind == Absent {
		e.Kind = File // an earlier program may have made it
	}
	v.Put(to, e)
	for name := range v.children[from] {
		if child := filepath.Join(from, name); v.At(child).Kind != Absent {
			v.Copy(child, filepath.Join(to, name), move)
		}
	}
	if move {
		v.Put(from, Entry{})
	}
}

// Changed returns what the call has put at path, or at a directory above it.
func (v *View) Changed(path string) (Entry, bool) {
	for at := path; len(v.children) > 0 && at != filepath.Dir(at); at = filepath.Dir(at) {
		e, ok := v.children[filepath.Dir(at)][filepath.Base(at)]
		switch {
		case !ok:
			continue
		case at == path:
			return e, true
		case e.Source == "":
			return Entry{}, true
		}
		below := v.Before(e.Source + path[len(at):])
		below.Moved = e.Moved
		return below, true
	}
	return Entry{}, false
}

// At returns what lies at path, without following a link there.
func (v *View) At(path string) Entry {
	if e, ok := v.Changed(path); ok {
		return e
	}
	return v.Before(path)
}

// Modified returns when what lies at path last changed, if anything does. What
// the call has written is newer than all else.
func (v *View) Modified(path string) (time.Time, bool) {
	e := v.At(path)
	if e.Kind == Absent {
		return time.Time{}, false
	}
	if _, changed := v.Changed(path); changed {
		return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), true
	}
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// Before returns what lay at path before the call.
func (v *View) Before(path string) Entry {
	e, ok := v.seen[path]
	if !ok {
		if v.seen == nil {
			v.seen = map[string]Entry{}
		}
		e = lookAt(path)
		v.seen[path] = e
	}
	return e
}

func lookAt(path string) Entry {
	info, err := os.Lstat(path)
	if err != nil {
		return Entry{}
	}
	e := Entry{Kind: kindOf(info.Mode()), Source: path}
	if e.Kind == Link {
		e.Text, _ = os.Readlink(path)
	}
	return e
}

func kindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsDir():
		return Dir
	case mode&fs.ModeSymlink != 0:
		return Link
	}
	return File
}

// MovedInto returns the real paths whose only copy the call has moved to
// somewhere below dir.
func (v *View) MovedInto(dir string) []string {
	var sources []string
	for _, e := range v.children[dir] {
		if e.Moved && e.Source != "" {
			sources = append(sources, e.Source)
		}
	}
	for _, inner := range v.below[dir] {
		sources = append(sources, v.MovedInto(inner)...)
	}
	slices.Sort(sources)
	return sources
}

// Resolve returns the absolute path that name means in dir, taking ".." and
// links as the kernel would. A link at the end is followed only if follow is
// set, or name ends in a slash.
func (v *View) Resolve(dir, name string, follow bool) string {
	path, links := dir, 0
	if strings.HasPrefix(name, "/") {
		path = "/"
	}
	for rest := name; rest != ""; {
		part, after, more := strings.Cut(rest, "/")
		next := filepath.Join(path, part)
		rest = after
		if part == "" || part == "." || part == ".." || !more && !follow || links == maxLinks || isVirtual(next) {
			path = next
			continue
		}
		e := v.At(next)
		if e.Kind != Link {
			path = next
			continue
		}
		links++
		if rest = e.Text; more {
			rest += "/" + after
		}
		if strings.HasPrefix(rest, "/") {
			path = "/"
		}
	}
	return path
}

// isVirtual reports whether a link at path would lead elsewhere for the caller
// than for this process.
func isVirtual(path string) bool {
	return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/std") || action.Within(path, "/dev/fd")
}

// Text returns the content of a regular file of at most limit bytes.
func (v *View) Text(path string, limit int64) (string, bool) {
	e := v.At(path)
	if e.Kind != File || e.Source == "" {
		return e.Text, e.Kind == File
	}
	// Opening a named pipe must not wait for its other end.
	f, err := os.OpenFile(e.Source, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return "", false
	}
	text, err := io.ReadAll(io.LimitReader(f, limit))
	// Programs take any bytes, but their parsers here only UTF-8.
	return strings.ToValidUTF8(string(text), "\ufffd") + e.Text, err == nil
}

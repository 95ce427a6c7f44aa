package worktree

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strconv"
)

// A name is a string of any bytes that survives JSON.
type name string

func (n name) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(n))
	return quoted[1 : len(quoted)-1], nil
}

func (n *name) UnmarshalText(text []byte) error {
	s, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = name(s)
	return err
}

// A Kind is a kind of thing that a snapshot holds.
type Kind string

// The kinds of thing.
const (
	File    Kind = "file"    // a file, directory or symlink
	Ref     Kind = "ref"     // a branch, a tag or HEAD
	Staged  Kind = "staged"  // a path's entries in git's index
	Stashes Kind = "stashes" // the list of stashes
)

// A key names one thing.
type key struct {
	Kind Kind `json:"kind"`
	Repo name `json:"repo,omitempty"` // the worktree, for all but files
	Name name `json:"name,omitempty"`
}

func fileKey(path string) key { return key{Kind: File, Name: name(path)} }

func (k key) path() string { return string(k.Name) }

// compare puts a directory before what is in it.
func (k key) compare(o key) int {
	return cmp.Or(cmp.Compare(k.Kind, o.Kind), cmp.Compare(k.Repo, o.Repo), cmp.Compare(k.Name, o.Name))
}

// sorted returns the keys of m in order.
func sorted[V any](m map[key]V) []key { return slices.SortedFunc(maps.Keys(m), key.compare) }

// A form says how to read a value.
type form string

const (
	absent    form = ""
	regular   form = "file"
	directory form = "dir"
	symlink   form = "link"
	special   form = "special" // a FIFO, socket or device
	unknown   form = "unknown" // changed by someone else as well
	inGit     form = "git"     // the state of a ref, an index entry or the stashes

	// The directories whose entries are not listed.
	derived  form = "derived"  // a tool can fill it again
	unlisted form = "unlisted" // it could not be read, or is past the limit
	objects  form = "objects"  // git's objects, which a mirror holds
)

// closed reports whether the form is that of a directory whose entries are not listed.
func (f form) closed() bool { return f == derived || f == unlisted || f == objects }

// A value is the state of one thing. The zero value is absence.
type value struct {
	Form form        `json:"form,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
	// Time is a file's ctime, which no program can set back, and Modified its
	// mtime, which a move keeps. Both are in nanoseconds.
	Time     int64  `json:"time,omitempty"`
	Modified int64  `json:"modified,omitempty"`
	Inode    uint64 `json:"inode,omitempty"`
	// Linked reports that the file has other names.
	Linked bool `json:"linked,omitempty"`
	// Racy reports that it was read so soon after a change that its times cannot
	// show the next one.
	Racy bool `json:"racy,omitempty"`

	// Sum names a file's copy in the vault, and Blob is its id in git. With a Blob
	// and no Sum, the file is committed and needs no copy.
	Sum  string `json:"sum,omitempty"`
	Blob string `json:"blob,omitempty"`
	// Built reports that a build was seen to write the file, so it needs no copy.
	Built bool `json:"built,omitempty"`
	// Why says why something has no copy.
	Why name `json:"why,omitempty"`

	// Text is a symlink's target, git's state, or says that its objects are damaged.
	Text name `json:"text,omitempty"`
}

// same reports whether two values are one state. Times count only where the
// contents cannot be compared.
func (v value) same(o value) bool {
	switch {
	case v.Form != o.Form:
		return false
	case v.Form == derived, v.Form == objects:
		return v.Text == o.Text
	case v.Form == unlisted:
		return v.Modified == o.Modified
	case v.Mode != o.Mode || v.Size != o.Size || v.Text != o.Text:
		return false
	case v.Form != regular:
		return true
	case v.Sum != "" && o.Sum != "":
		return v.Sum == o.Sum
	case v.Blob != "" && len(v.Blob) == len(o.Blob):
		return v.Blob == o.Blob
	case v.Inode != 0 && o.Inode != 0:
		return v.identity() == o.identity()
	}
	return v.Time == o.Time
}

// An identity is what stays the same when a file is moved.
type identity struct {
	inode          uint64
	size, modified int64
}

func (v value) identity() identity { return identity{v.Inode, v.Size, v.Modified} }

// untouched reports whether now, which was just looked at, shows that the file
// still holds what v says.
func (v value) untouched(now value) bool {
	return v.Form == regular && now.Form == regular && !v.Racy && v.Time == now.Time && v.Mode == now.Mode && v.identity() == now.identity()
}

// unread reports whether v is a file whose contents are not known.
func (v value) unread() bool { return v.Form == regular && v.Sum == "" && v.Blob == "" }

// unsaved reports whether v holds something that could not be had again.
func (v value) unsaved() bool { return v.unread() && !v.Built || v.Form == unlisted }

// A change is what one thing held before a call and after it.
type change struct {
	key
	Before value `json:"before,omitzero"`
	After  value `json:"after,omitzero"`

	// Guess reports that someone else may have made the change, and that undoing
	// it would bring nothing back.
	Guess bool `json:"guess,omitempty"`
	// Foreign reports that the change does not make the file the session's own.
	Foreign bool `json:"foreign,omitempty"`
	// Unique reports that the change destroyed work that existed nowhere else.
	Unique bool `json:"unique,omitempty"`
	// Disposable reports that the change is only to the session's own temporary files.
	Disposable bool `json:"disposable,omitempty"`
	// MovedTo is where the same file is afterwards.
	MovedTo name `json:"moved_to,omitempty"`

	// Named reports that the call named the thing, so that the change is surely its own.
	Named bool `json:"named,omitempty"`

	// byUndo reports that an undo made the change.
	byUndo bool
}

// A changeSet holds the net change of each thing.
type changeSet map[key]change

// add records a change that came after those in the set.
func (s changeSet) add(c change) {
	if first, ok := s[c.key]; ok {
		c.Before = first.Before
	}
	s[c.key] = c
}

// list returns the changes in order.
func (s changeSet) list() (changes []change) {
	for _, k := range sorted(s) {
		changes = append(changes, s[k])
	}
	return changes
}

// A state maps things to what they hold.
type state map[key]value

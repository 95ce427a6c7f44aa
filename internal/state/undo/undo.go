// Package undo saves what a call is about to change, and puts it back.
//
// [Vault.Capture] takes a snapshot before the call, and [Vault.Seal] reduces
// it afterwards to what the call really changed. [Vault.Plan] compares sealed
// snapshots with the present, and [Vault.Restore] carries the plan out.
//
// Contents are on disk before Capture returns, readable only by their owner,
// and never in a repository. Nothing is written through a symlink, no FIFO or
// device is opened, and a plan marks every step that would overwrite a later
// edit.
package undo

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"
)

// A limit bounds what one snapshot reads.
type limit struct {
	files int
	bytes int64
}

var (
	cheapLimit      = limit{files: 256, bytes: 8 << 20}      // a snapshot that the call can do without
	checkpointLimit = limit{files: 10_000, bytes: 128 << 20} // a turn's checkpoint
	neededLimit     = limit{files: 50_000, bytes: 1 << 30}   // a snapshot that the call depends on
)

const (
	// MaxAge is how long a snapshot is kept.
	MaxAge = 14 * 24 * time.Hour
	// MaxBytes is the size past which the oldest snapshots go early.
	MaxBytes = 5 << 30

	maxInline     = 2 << 10  // bytes of a manifest that its Snapshot carries itself
	maxCheapIndex = 1 << 20  // bytes of the git index, some 10,000 files, in a repository that is cheap to read
	maxQuickSeal  = 2000     // files in a snapshot that is quick to seal
	maxFromGit    = 64 << 20 // bytes that are copied out of git at once
	recentCommits = 20       // commits of HEAD's own history that a needed snapshot holds

	// settled is the age past which a file's ctime shows any further change,
	// however coarse the file system's clock.
	settled = 2 * time.Second
	// tick is how far the clock that stamps files lags behind the real one.
	tick = 10 * time.Millisecond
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

// compare puts a directory before what is in it.
func (k key) compare(o key) int {
	return cmp.Or(cmp.Compare(k.Kind, o.Kind), cmp.Compare(k.Repo, o.Repo), cmp.Compare(k.Name, o.Name))
}

// A form says how to read a value.
type form string

const (
	absent    form = ""
	regular   form = "file"
	directory form = "dir"
	symlink   form = "link"
	special   form = "special" // a FIFO, socket or device
	unknown   form = "unknown" // changed again before the call was sealed
	inGit     form = "git"     // the state of a ref, an index entry or the stashes
)

// A value is the state of one thing. The zero value is absence.
type value struct {
	Form form        `json:"form,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
	// Time is a file's ctime in nanoseconds, which no program can set back.
	Time int64 `json:"time,omitempty"`
	// Sum names a file's contents. It is empty if they were not read.
	Sum string `json:"sum,omitempty"`
	// Text is a symlink's target, or git's state.
	Text name `json:"text,omitempty"`
}

// same reports whether two values are one state. Times count only for a file
// whose contents are unknown.
func (v value) same(o value) bool {
	if v.Sum != "" && o.Sum != "" {
		v.Time, o.Time = 0, 0
	} else {
		v.Sum, o.Sum = "", ""
	}
	return v == o
}

// unread reports whether v is a file whose contents are not known.
func (v value) unread() bool { return v.Form == regular && v.Sum == "" }

// A change is what one thing held before a call and, once sealed, after it.
type change struct {
	key
	Before value `json:"before,omitzero"`
	After  value `json:"after,omitzero"`
}

// sorted returns the keys of m in order.
func sorted[V any](m map[key]V) []key { return slices.SortedFunc(maps.Keys(m), key.compare) }

// A state maps things to what they hold.
type state map[key]value

package worktree

import (
	"context"
	"sync"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// A Record is what one session has been seen to do to files and refs. A file is
// the session's only while it holds what the session left there; nothing is
// inherited from a directory, a name or a time. It is safe for concurrent use.
type Record struct {
	keeper *Keeper

	mu    sync.Mutex
	files map[string]touch
	// tips gives the tip that each of the session's commits replaced.
	tips map[string]string
}

// A touch is an unbroken run of a session's changes to one file.
type touch struct {
	first, last value
	// named reports that one of the calls named the file.
	named bool
}

func (t touch) made() bool { return t.first.Form == absent }

// NewRecord returns the record of a session that has done nothing yet.
func (k *Keeper) NewRecord() *Record {
	return &Record{keeper: k, files: map[string]touch{}, tips: map[string]string{}}
}

// Add adds what a sealed snapshot says that a call of the session changed. One that
// cannot be read adds nothing, which is the cautious answer.
func (r *Record) Add(s *Snapshot) {
	m, err := r.keeper.load(s)
	if err != nil || !s.Sealed {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	next := map[string]touch{}
	for _, c := range m.Changes {
		if c.Kind != File {
			continue
		}
		t, ok := r.touchLocked(c)
		if !ok {
			t = touch{first: c.Before}
		}
		// What is moved keeps its history, and does not become new.
		if c.MovedTo != "" {
			next[string(c.MovedTo)] = t
		}
		if _, arrived := next[c.path()]; !arrived {
			next[c.path()] = t
		}
	}
	for _, c := range m.Changes {
		switch t := next[c.path()]; {
		case c.Kind != File:
		case c.Foreign || c.After.Form == absent:
			delete(r.files, c.path())
		default:
			r.files[c.path()] = touch{first: t.first, last: c.After, named: t.named || c.Named}
		}
	}
	for tip, replaced := range m.Tips {
		if _, known := r.tips[tip]; !known {
			r.tips[tip] = replaced
		}
	}
}

// touch returns the session's run of changes that led to what a change replaced.
func (r *Record) touch(c change) (touch, bool) {
	if r == nil {
		return touch{}, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.touchLocked(c)
}

func (r *Record) touchLocked(c change) (touch, bool) {
	t, ok := r.files[c.path()]
	return t, ok && t.last.same(c.Before)
}

func (r *Record) owns(c change) bool {
	t, ok := r.touch(c)
	return ok && t.made()
}

// present returns the run of changes that led to what path holds now.
func (r *Record) present(path string) (touch, bool) {
	r.mu.Lock()
	t, ok := r.files[path]
	r.mu.Unlock()
	if !ok {
		return t, false
	}
	now, err := lstat(path)
	if now.Form == directory {
		return t, (t.last.Form == directory || t.last.Form.closed()) && now.Inode == t.last.Inode
	}
	return t, err == nil && now.Form != absent && comparableTo(context.Background(), path, now, t.last).same(t.last)
}

// Touched says what the session has done to the file that is at path now.
func (r *Record) Touched(path string) action.Touch {
	switch t, ok := r.present(path); {
	case !ok:
		return action.Untouched
	case t.made():
		return action.Made
	}
	return action.Edited
}

// Found returns the ids that git may have for what the session first found in a
// file that it has edited. like is any id of the repository.
func (r *Record) Found(path, like string) []string {
	t, ok := r.present(path)
	if !ok || t.first.Form != regular {
		return nil
	}
	if t.first.Sum != "" && t.first.Size <= fewBytes {
		if content, err := r.keeper.vault.Read(t.first.Sum); err == nil {
			return git.BlobIDs(like, content)
		}
	}
	if t.first.Blob == "" {
		return nil
	}
	return []string{t.first.Blob}
}

// Base returns the commit on which the session built a commit, or "" if it built
// all of that history. For anyone else's commit that is the commit itself.
func (r *Record) Base(commit string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Going back to an earlier tip makes a loop, and nothing in it is the session's for sure.
	for at, steps := commit, 0; steps <= len(r.tips); steps++ {
		replaced, ok := r.tips[at]
		if !ok {
			return at
		}
		at = replaced
	}
	return commit
}

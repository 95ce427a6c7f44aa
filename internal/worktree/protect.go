package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/state/vault"
)

// A Call is what is known of a call before it runs.
type Call struct {
	action.Keep
	// Trees are the worktrees and directories in which it may change anything.
	Trees []string
	// Home is where the person's git settings are.
	Home   string
	Intent Intent
}

// An Intent says what kind of work a call does. It never decides what is copied,
// only how the changes are read afterwards.
type Intent struct {
	Session string `json:"session,omitempty"`
	// Program reports that the call runs something whose effects cannot be read,
	// and Git that it runs git to change a repository.
	Program bool `json:"program,omitempty"`
	Git     bool `json:"git,omitempty"`
	// Builds reports that it builds or installs, and Checks that it is meant only
	// to build or test.
	Builds bool `json:"builds,omitempty"`
	Checks bool `json:"checks,omitempty"`
	// Edits reports that it only edits files in place.
	Edits bool `json:"edits,omitempty"`
}

// A Cover is Protect's answer.
type Cover struct {
	// Snapshot holds what could be saved, and may be nil. It is held until it is released.
	Snapshot *Snapshot
	// Uncovered says why the call could not be undone. It is nil only if all that
	// the call needs is on disk.
	Uncovered error
	// Omitted says what the call's worktrees hold that has no copy. The call is not
	// known to touch that, and Observe reports it if it does.
	Omitted string
}

// ErrSlow is why a call is uncovered when there was no time to copy.
var ErrSlow = errors.New("Belay has not finished copying what git cannot give back") //nolint:staticcheck // it is a name

// Protect copies what a call could destroy, and says whether that covers it.
func (k *Keeper) Protect(ctx context.Context, call Call) Cover {
	k.eraseMu.RLock()
	defer k.eraseMu.RUnlock()
	b := k.vault.Batch()
	m, uncovered := k.protectNamed(ctx, call, b)
	m.Taken, m.Intent = time.Now(), call.Intent
	var cover Cover
	for _, root := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(call.Trees, call.Repos)))) {
		c, err := k.checkpoint(ctx, root, call.Home)
		if err == nil {
			m.Checkpoints = append(m.Checkpoints, c.checkpoint)
			if slices.Contains(call.Repos, root) {
				err = c.gitErr
			}
		} else {
			m.Skipped = append(m.Skipped, omission{name(root), name(slow(err).Error())})
		}
		if uncovered == nil && err != nil {
			uncovered = fmt.Errorf("there is no checkpoint of %s: %w", action.Printable(root), slow(err))
		}
		if cover.Omitted == "" {
			cover.Omitted = c.omitted
		}
	}
	s, err := m.snapshot(b, false)
	if err = errors.Join(err, b.Sync()); err != nil {
		return Cover{Uncovered: fmt.Errorf("the snapshot could not be stored: %s", cause(err))}
	}
	k.hold(s)
	k.recent.begin(m)
	cover.Snapshot, cover.Uncovered = s, uncovered
	return cover
}

func slow(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return ErrSlow
	}
	return err
}

// protectNamed copies the files and trees that a call names. The error says what
// it needs and does not have.
func (k *Keeper) protectNamed(ctx context.Context, call Call, b *vault.Batch) (*manifest, error) {
	var roots []string
	var named, disposable []name
	needed, limit := pathSet{}, maxOptional
	for _, kept := range call.Paths {
		path := realParent(kept.Path)
		roots, named = append(roots, firstAbsent(path)), append(named, name(path))
		if kept.Needed {
			needed[path], limit = true, maxNeeded
		}
		if kept.Disposable {
			disposable = append(disposable, name(path))
		}
	}
	s := k.scan(ctx, newTree(roots, name(call.Home), limit))
	err := s.all()
	if err == nil {
		err = s.saveNamed(b, needed)
	}
	if err != nil {
		m := &manifest{Home: s.home}
		for _, path := range named {
			m.Skipped = append(m.Skipped, omission{path, name(slow(err).Error())})
		}
		if len(needed) == 0 {
			return m, nil
		}
		return m, slow(err)
	}
	m := s.manifest()
	m.Named, m.Disposable = named, disposable
	return m, s.uncovered(needed)
}

// saveNamed copies the needed files first. If they cannot all be saved, the call
// will ask, and only what is cheap is copied.
func (s *scan) saveNamed(b *vault.Batch, needed pathSet) error {
	var first, rest []string
	trial, size := neededBudget, int64(0)
	var tooMuch error
	for _, path := range s.unreadFiles() {
		v := s.files[path]
		if !needed.holds(path) {
			rest = append(rest, path)
			continue
		}
		first = append(first, path)
		if _, known := s.keeper.known.get(path, v); !known && tooMuch == nil {
			size, tooMuch = size+v.Size, trial.take(v.Size)
		}
	}
	if tooMuch == nil && size > max(s.keeper.vault.Room(), 0) {
		tooMuch = errNoRoom
	}
	left := neededBudget
	if tooMuch != nil {
		left = budget{files: fewFiles, bytes: fewBytes, largest: fewBytes}
	}
	if err := s.save(first, b, left); err != nil {
		return err
	}
	for _, path := range first {
		if v := s.files[path]; tooMuch != nil && v.unsaved() {
			v.Why = cause(tooMuch)
			s.set(path, v)
		}
	}
	return s.save(rest, b, optionalBudget)
}

// uncovered returns the first of the needed things that has no copy, with the reason.
func (s *scan) uncovered(needed pathSet) error {
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		if v := s.files[path]; v.unsaved() && needed.holds(path) {
			return errors.New(omission{name(path), v.Why}.String())
		}
	}
	for _, o := range s.omissions() {
		if needed.holds(string(o.What)) {
			return errors.New(o.String())
		}
	}
	return nil
}

// realParent resolves the symlinks that lead to path's directory.
func realParent(path string) string {
	path = filepath.Clean(path)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// firstAbsent returns path or, if a call must make directories to create it, the first of those.
func firstAbsent(path string) string {
	for dir := filepath.Dir(path); dir != path && !exists(dir); dir = filepath.Dir(dir) {
		path = dir
	}
	return path
}

// A taken is a checkpoint, with what it lacks.
type taken struct {
	checkpoint
	omitted string
	// gitErr says why the worktree's refs, stashes or commits have no copy.
	gitErr error
}

func (k *Keeper) checkpoint(ctx context.Context, root, home string) (taken, error) {
	c := new(taken)
	err := k.inTurn(ctx, root, home, func(ctx context.Context, t *tracker) error {
		if err := t.refresh(ctx, k, false, nil); err != nil {
			return err
		}
		c.checkpoint, c.omitted, c.gitErr = *t.latest.Load(), t.tree.omitted(), t.tree.gitErr(root)
		return nil
	})
	if err != nil {
		return taken{}, err
	}
	return *c, nil
}

// omitted says in a sentence what the tree has no copy of, or returns "".
func (t *tree) omitted() string {
	list := t.omissions()
	for path := range t.unsaved {
		if t.unsaved[t.worthiestUnsaved] {
			path = t.worthiestUnsaved
		}
		list = slices.Insert(list, 0, omission{name(path), t.files[path].Why})
		break // one will do as the example
	}
	var text string
	if len(list) > 0 {
		text = list[0].String()
	}
	if more := len(t.gaps) + len(t.unsaved) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return text
}

func (t *tree) gitErr(root string) error {
	r := t.repos[root]
	switch {
	case t.gaps[root+gitState] != "":
		return errors.New(string(t.gaps[root+gitState]))
	case r == nil:
		return errors.New("its git directory could not be read")
	case t.gaps[r.place.Common+"/objects"] != "":
		return errors.New(string(t.gaps[r.place.Common+"/objects"]))
	}
	return nil
}

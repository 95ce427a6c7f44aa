package worktree

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// A repoState is a worktree's refs, stashes and index, as git last told them.
type repoState struct {
	repo
	refs  refs
	index index
	// restaged holds the entries of the index that differ from the listing, in a
	// state that was read from checkpoints.
	restaged state
	// packed are the commits that a mirror without links has been given.
	packed []string
}

func storedRepo(c checkout) *repoState {
	return &repoState{
		repo: repo{root: c.Root, place: git.Worktree{Common: string(c.Common)}},
		refs: refs{state: state{}}, index: parseIndex(string(*c.Listing)), restaged: state{},
	}
}

// restore records what a checkpoint says of one thing.
func (r *repoState) restore(k key, v value) {
	switch {
	case k.Kind == Staged:
		r.restaged[k] = v
	case v.Form == absent:
		delete(r.refs.state, k)
	default:
		r.refs.state[k] = v
	}
}

// readState asks git for a worktree's refs, stashes and index.
func readState(ctx context.Context, r repo) (*repoState, error) {
	s := &repoState{repo: r}
	var g errgroup.Group
	g.Go(func() (err error) { s.refs, err = r.readRefs(ctx); return err })
	g.Go(func() (err error) { s.index, err = r.readIndex(ctx); return err })
	return s, g.Wait()
}

// indexOf returns a worktree with its index as it is now.
func (s *scan) indexOf(w git.Worktree) (*repoState, error) {
	if r := s.opened[w.Root]; r != nil {
		return r, nil
	}
	if r := s.repos[w.Root]; r != nil && r.Repo != nil && !s.touched(w).index {
		return r, nil
	}
	opened, err := openRepo(s.ctx, name(w.Root), s.home)
	if err != nil {
		return nil, err
	}
	r := &repoState{repo: opened}
	if r.index, err = opened.readIndex(s.ctx); err != nil {
		return nil, err
	}
	s.opened[w.Root] = r
	return r, nil
}

// touches says which parts of a repository may have changed.
type touches struct{ config, refs, index bool }

func (s *scan) touched(w git.Worktree) (t touches) {
	changed := func(paths ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { _, ok := s.changes[fileKey(path)]; return ok })
	}
	t.config = changed(w.Common+"/config", w.Dir+"/config.worktree", w.Root+"/.git")
	t.index = t.config || changed(w.Dir+"/index")
	t.refs = t.config || changed(w.Dir+"/HEAD", w.Common+"/packed-refs", w.Common+"/logs/"+stashRef, w.Common+"/worktrees") ||
		s.refsChanged[w.Common]
	return t
}

// noteRefChanges finds the git directories in which a file of refs has changed.
func (s *scan) noteRefChanges() {
	s.refsChanged = pathSet{}
	for k := range s.changes {
		if k.Kind != File || !s.inGitDir(k.path()) {
			continue
		}
		for dir := k.path(); dir != "/"; dir = filepath.Dir(dir) {
			if base := filepath.Base(dir); base == "refs" || base == "reftable" || base == "worktrees" && filepath.Base(k.path()) == "HEAD" {
				s.refsChanged[filepath.Dir(dir)] = true
			}
		}
	}
}

// surveyRepos asks git about each repository in the tree whose own files have
// changed, and brings its mirror up to date.
func (s *scan) surveyRepos() {
	s.noteRefChanges()
	roots := pathSet{}
	for root := range s.repos {
		roots[root] = true
	}
	for dotGit := range s.dotGits {
		roots[filepath.Dir(dotGit)] = true
	}
	stale := pathSet{}
	for _, root := range slices.Sorted(maps.Keys(roots)) {
		w, _ := git.Find(root)
		old, t := s.repos[root], s.touched(w)
		_, failed := s.gaps[root+gitState]
		switch {
		case w.Root != root || old == nil && !s.roots.holds(w.Common):
			if w.Root == root {
				s.relyOn(repo{root: name(root), place: w})
			}
			delete(s.repos, root)
			delete(s.gaps, root+gitState)
		case old == nil && !failed, old != nil && old.Repo == nil, t.refs, t.index:
			stale[w.Common] = true
			delete(s.gaps, root+gitState)
			if err := s.survey(w, old, t); err != nil {
				s.gaps[root+gitState] = name(err.Error())
			}
		}
	}
	for store := range s.stores {
		common := strings.TrimSuffix(filepath.Dir(store), "/lfs")
		if c, changed := s.changes[fileKey(store)]; stale[common] || s.changedStores[store] || changed && c.Before.Form != objects {
			s.mirror(store)
		}
	}
}

// gitState follows a worktree's top, to name its refs, stashes and index among the gaps.
const gitState = "/.git (branches, stashes and index)"

// survey reads the parts of a repository that have changed, and records the differences.
func (s *scan) survey(w git.Worktree, old *repoState, t touches) error {
	now := new(repoState)
	if old != nil {
		*now = *old
	}
	opened := s.opened[w.Root]
	var err error
	switch first := now.Repo == nil; {
	case opened != nil:
		now.repo, now.index = opened.repo, opened.index
		t.index, t.refs = false, t.refs || first
	case first || t.config:
		t.index, t.refs = true, true
		if now.repo, err = openRepo(s.ctx, name(w.Root), s.home); err != nil {
			return err
		}
	}
	var refsErr, indexErr error
	var g errgroup.Group
	if t.refs {
		g.Go(func() error { now.refs, refsErr = now.readRefs(s.ctx); return nil })
	}
	if t.index {
		now.index, indexErr = now.readIndex(s.ctx)
	}
	if err := errors.Join(g.Wait(), indexErr, refsErr); err != nil {
		return err
	}
	// Worktrees share all but their own HEAD and branch, which is the first one's to tell.
	if !s.roots[w.Root] && w.Dir != w.Common && s.repoAround(w) {
		now.refs = now.refs.own(now.repo)
	}
	now.restaged = nil
	s.relyOn(now.repo)
	s.repos[w.Root], s.opened[w.Root] = now, now
	if old != nil {
		s.compare(old, now)
	}
	return nil
}

// repoAround reports whether the tree holds another worktree of w's repository around w.
func (s *scan) repoAround(w git.Worktree) bool {
	for root, r := range s.repos {
		if root != w.Root && action.Within(w.Root, root) && r.place.Common == w.Common {
			return true
		}
	}
	return false
}

func (s *scan) compare(old, now *repoState) {
	add := func(k key, before, after value) {
		if before != after {
			s.changes.add(change{key: k, Before: before, After: after})
		}
	}
	for k, before := range old.refs.state {
		if after, ok := now.refs.state[k]; ok || !now.refs.partial {
			add(k, before, after)
		}
	}
	for k, after := range now.refs.state {
		if _, ok := old.refs.state[k]; !ok && !now.refs.partial {
			add(k, value{}, after)
		}
	}
	for _, path := range old.index.differences(now.index) {
		if _, ok := old.restaged[now.key(Staged, path)]; !ok {
			add(now.key(Staged, path), old.index.get(path), now.index.get(path))
		}
	}
	for k, before := range old.restaged {
		add(k, before, now.index.get(k.path()))
	}
}

package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/regenerable"
)

// A scan brings a tree up to date with the disk. It reads names and times; see
// [scan.save] for contents. If its context ends, the tree is no longer true.
type scan struct {
	*tree
	ctx    context.Context
	keeper *Keeper
	// watcher, if any, is told of each directory before that is read.
	watcher *watcher

	// queue holds the directories to read. Going by levels leaves the deepest
	// ones unlisted when there are too many names.
	queue  []string
	queued pathSet
	// opened holds the repositories that the scan has asked, by their tops.
	opened map[string]*repoState
	// refsChanged holds the git directories in which a file of refs has changed.
	refsChanged pathSet
	// changedStores holds the directories of objects in which something may have
	// changed, and objectsGone reports that the one being mirrored has lost some.
	changedStores pathSet
	objectsGone   bool
	// built are the files that a build has just written.
	built []string
	began time.Time
}

func (k *Keeper) scan(ctx context.Context, t *tree) *scan {
	return &scan{tree: t, ctx: ctx, keeper: k, queued: pathSet{}, opened: map[string]*repoState{}, changedStores: pathSet{}, began: time.Now()}
}

// all looks at every file.
func (s *scan) all() error {
	s.changedStores = s.stores
	s.visitRoots(true)
	return s.finish()
}

// some looks at the paths that a watcher has reported, each with all under it if
// it maps to true.
func (s *scan) some(paths map[string]bool) error {
	s.visitRoots(false)
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(paths)), slices.Collect(maps.Keys(s.unwatched))) {
		if s.roots[path] && paths[path] {
			return s.all()
		}
		for store := range s.stores {
			s.changedStores.mark(store, s.changedStores[store] || action.Within(path, store))
		}
		if s.entries[filepath.Dir(path)] == nil {
			continue
		}
		wasLinked := s.files[path].Linked
		if s.visit(path, paths[path]); s.files[path].Linked && !wasLinked {
			return s.all() // to find its other names
		}
	}
	return s.finish()
}

func (s *scan) visitRoots(deep bool) {
	d := newDisk()
	for _, root := range slices.Sorted(maps.Keys(s.roots)) {
		if d.isDir(filepath.Dir(root)) {
			s.visit(root, deep)
		} else {
			s.set(root, value{})
		}
	}
}

func (s *scan) finish() error {
	for ; len(s.queue) > 0 && s.ctx.Err() == nil; s.queue = s.queue[1:] {
		s.list(s.queue[0])
	}
	if s.ctx.Err() == nil {
		s.surveyRepos()
	}
	s.scanned = s.began
	return s.ctx.Err()
}

// visit looks at one path, and queues it if it is a directory that is to be read.
func (s *scan) visit(path string, deep bool) {
	if withinAny(path, s.keeper.own) || strings.HasSuffix(path, ".lock") && s.inGitDir(path) {
		return
	}
	old := s.files[path]
	now, err := lstat(path)
	switch {
	case err != nil && old.Form == absent:
		now = value{Form: unlisted, Why: cause(err)}
	case err != nil:
		s.gaps[filepath.Dir(path)] = cause(err)
		return
	case old.untouched(now):
		return
	case now.Form == directory:
		now = s.classify(path, old, now)
	}
	s.set(path, now)
	if now.Form == directory && (deep || old.Form != directory || old.Inode != now.Inode) && !s.queued[path] {
		s.queued[path], s.queue = true, append(s.queue, path)
	}
}

// classify returns the value of a directory, which says whether it is listed.
// It stays as it was first seen, so that its entries never seem to come or go.
func (s *scan) classify(path string, old, now value) value {
	switch {
	case old.Form == directory:
	case old.Form.closed() && old.Inode == now.Inode:
		now.Form, now.Why, now.Text = old.Form, old.Why, old.Text
	case s.inGitDir(path):
		if isObjectStore(path) {
			now.Form = objects
		}
	case s.regenerable(path):
		now.Form = derived
	}
	if now.Form == directory {
		now.Modified = 0 // it changes with every entry
	}
	return now
}

func isObjectStore(dir string) bool {
	parent := filepath.Dir(dir)
	if filepath.Base(parent) == "lfs" {
		parent = filepath.Dir(parent)
	}
	return filepath.Base(dir) == "objects" && exists(parent+"/HEAD") && exists(parent+"/refs")
}

// regenerable reports whether a tool can fill dir again.
func (s *scan) regenerable(dir string) bool {
	// What a call names may lie inside such a directory. What it puts there does not count.
	for at := dir; at == dir || s.roots[dir] && !s.loaded && !action.Within(string(s.home), at) && !exists(at+"/.git"); at = filepath.Dir(at) {
		if evidence := regenerable.EvidenceFor(at); evidence != regenerable.None {
			return s.gitAgrees(at, evidence)
		}
		if at == "/" || exists(at+"/.git") {
			break
		}
	}
	return false
}

// gitAgrees reports whether git tracks nothing under dir and, where the evidence
// is weak, is told to ignore it.
func (s *scan) gitAgrees(dir string, evidence regenerable.Evidence) bool {
	w, ok := git.Find(filepath.Dir(dir))
	if !ok {
		return evidence == regenerable.Strong
	}
	r, err := s.indexOf(w)
	if err != nil || len(r.index.under(r.rel(dir))) > 0 {
		return false
	}
	if evidence == regenerable.Weak {
		_, err = r.Run(s.ctx, "check-ignore", "--quiet", "--", dir)
	}
	return err == nil
}

// list visits the entries of a directory.
func (s *scan) list(dir string) {
	v, known := s.files[dir], s.entries[dir]
	if v.Form != directory {
		return
	}
	s.watcher.add(dir)
	// A directory that has been listed is not given up for growing.
	isNew := s.isNew(dir)
	room := s.limit - len(s.files)
	if !isNew {
		room = s.limit + len(known)
	}
	names, err := readNames(dir, room)
	if errors.Is(err, errTooMany) {
		err = fmt.Errorf("there are more than %d files to list", s.limit)
	}
	delete(s.gaps, dir)
	switch {
	case err != nil && isNew:
		now, _ := lstat(dir)
		v.Form, v.Why, v.Modified = unlisted, cause(err), now.Modified
		s.set(dir, v)
		return
	case err != nil:
		s.gaps[dir] = cause(err)
	}
	paths := maps.Clone(known)
	for _, base := range names {
		paths[strings.TrimSuffix(dir, "/")+"/"+base] = true
	}
	for path := range paths {
		s.visit(path, true)
	}
}

// isNew reports whether dir has become a directory in this scan.
func (s *scan) isNew(dir string) bool {
	c, changed := s.changes[fileKey(dir)]
	return changed && c.Before.Form != directory
}

var errTooMany = errors.New("too many names")

// readNames returns the names in a directory, if there are at most limit.
func readNames(dir string, limit int) (names []string, err error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for len(names) <= limit {
		more, err := f.Readdirnames(1024)
		if err == io.EOF {
			return names, nil
		}
		if names = append(names, more...); err != nil {
			return nil, err
		}
	}
	return nil, errTooMany
}

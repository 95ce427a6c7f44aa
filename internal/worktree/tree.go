package worktree

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A tree is what some roots held when they were last scanned, with the state of
// the repositories in them.
type tree struct {
	roots pathSet
	// gitDirs are the roots that are git directories, whatever their names.
	gitDirs []string
	// byHand, which may be nil, reports changes to git's files that git did not make.
	byHand func(change) bool
	home   name
	// limit is how many names the tree takes in.
	limit int

	files map[string]value
	// entries holds the paths in each listed directory.
	entries map[string]pathSet
	// unwatched holds what can change with no word from a watcher: files that have
	// other names, and unlisted directories.
	unwatched pathSet
	// unsaved holds what has no copy, and says why.
	unsaved pathSet
	// worthiestUnsaved is the one of them to name first.
	worthiestUnsaved string
	// stores holds the directories of git's objects, and dotGits whatever is named .git.
	stores, dotGits pathSet
	repos           map[string]*repoState
	// checkouts are all the repositories that the tree has relied on, even if they are gone.
	checkouts map[name]checkout
	// loaded reports that the tree was read from a manifest.
	loaded bool
	// scanned is when the last scan began.
	scanned time.Time
	// mirrored holds the mtime of each directory of objects when it was last mirrored.
	mirrored map[string]int64
	// gaps says why changes at a path may go unseen.
	gaps map[string]name

	// changes are those since they were last taken.
	changes changeSet
}

func newTree(roots []string, home name, limit int) *tree {
	t := &tree{
		roots: setOf(roots), home: home, limit: limit, files: map[string]value{}, entries: map[string]pathSet{},
		unwatched: pathSet{}, unsaved: pathSet{}, stores: pathSet{}, dotGits: pathSet{}, repos: map[string]*repoState{},
		checkouts: map[name]checkout{}, mirrored: map[string]int64{}, gaps: map[string]name{}, changes: changeSet{}, scanned: time.Now(),
	}
	return t
}

// set records what path holds now.
func (t *tree) set(path string, v value) {
	if old := t.files[path]; v != old {
		t.changes.add(change{key: fileKey(path), Before: old, After: v})
		t.put(path, v)
	}
}

// put is set without recording a change.
func (t *tree) put(path string, v value) {
	if v.Form != directory {
		for entry := range t.entries[path] {
			t.set(entry, value{})
		}
		delete(t.entries, path)
		delete(t.gaps, path)
	} else if t.entries[path] == nil {
		t.entries[path] = pathSet{}
	}
	there := v.Form != absent
	t.entries[filepath.Dir(path)].mark(path, there)
	t.unwatched.mark(path, v.Linked || v.Form == unlisted)
	t.unsaved.mark(path, v.Why != "")
	t.stores.mark(path, v.Form == objects)
	t.dotGits.mark(path, there && filepath.Base(path) == ".git")
	if t.files[path] = v; !there {
		delete(t.files, path)
	}
}

func (s pathSet) mark(path string, in bool) {
	if in && s != nil {
		s[path] = true
	} else {
		delete(s, path)
	}
}

func (t *tree) relyOn(r repo) {
	t.checkouts[r.root] = checkout{Root: r.root, Common: name(r.place.Common)}
}

// takeChanges returns the changes since it was last called.
func (t *tree) takeChanges() changeSet {
	changes := t.changes
	t.changes = changeSet{}
	return changes
}

// inGitDir reports whether path is one of git's own files.
func (t *tree) inGitDir(path string) bool {
	return strings.Contains(path, "/.git/") || withinAny(path, t.gitDirs)
}

// omissions returns the places in which changes may go unseen.
func (t *tree) omissions() (list []omission) {
	for _, path := range slices.Sorted(maps.Keys(t.gaps)) {
		list = append(list, omission{name(path), t.gaps[path]})
	}
	return list
}

// manifest lists all that the tree holds.
func (t *tree) manifest() *manifest {
	m := &manifest{Home: t.home}
	for _, root := range slices.Sorted(maps.Keys(t.roots)) {
		m.Trees = append(m.Trees, name(root))
	}
	for _, path := range slices.Sorted(maps.Keys(t.files)) {
		m.Changes = append(m.Changes, change{key: fileKey(path), Before: t.files[path]})
	}
	for _, root := range slices.Sorted(maps.Keys(t.checkouts)) {
		c := t.checkouts[root]
		if r := t.repos[string(root)]; r != nil {
			c.Listing = new(name(r.index.text))
			for _, k := range sorted(r.refs.state) {
				m.Changes = append(m.Changes, change{key: k, Before: r.refs.state[k]})
			}
		}
		m.Repos = append(m.Repos, c)
	}
	return m
}

// treeOf returns the tree that an open manifest lists, after the changes of the
// checkpoints that build on it.
func treeOf(m *manifest, limit int, steps ...*manifest) *tree {
	var roots []string
	for _, root := range m.Trees {
		roots = append(roots, string(root))
	}
	t := newTree(roots, m.Home, limit)
	for _, c := range m.Repos {
		if t.checkouts[c.Root] = (checkout{Root: c.Root, Common: c.Common}); c.Listing != nil {
			t.repos[string(c.Root)] = storedRepo(c)
		}
		if t.roots[string(c.Common)] {
			t.gitDirs = append(t.gitDirs, string(c.Common))
		}
	}
	restore := func(k key, v value) {
		if k.Kind == File {
			t.put(k.path(), v)
		} else if r := t.repos[string(k.Repo)]; r != nil {
			r.restore(k, v)
		}
	}
	for _, c := range m.Changes {
		restore(c.key, c.Before)
	}
	for _, step := range steps {
		for _, c := range step.Changes {
			restore(c.key, c.After)
		}
	}
	clear(t.changes)
	t.scanned, t.loaded = m.Taken, true
	return t
}

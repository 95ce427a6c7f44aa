package stakes

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// A claim is an effect that may take whatever is not committed at a path. All
// of a call's claims are settled together, by one status of each worktree.
type claim struct {
	action.Effect
	path string
	// pattern narrows a Discard to the files that match it.
	pattern string
	tree    git.Worktree
	// unignored are the ignore files that are gone or rewritten by then.
	unignored []string
}

func (w *weigher) claim(e action.Effect, path string) {
	c := claim{Effect: e, path: path, unignored: w.unignored}
	if i := strings.IndexAny(path, "*?["); i >= 0 && e.Op == action.Discard && !exists(path) {
		c.path, c.pattern = filepath.Dir(path[:i]+"x"), path
	}
	c.tree, _ = git.Find(c.path)
	w.claims = append(w.claims, c)
}

func (w *weigher) settleClaims() {
	statuses := map[string]*status{}
	for claims := w.claims; len(claims) > 0 && w.ctx.Err() == nil; {
		// The files that one pattern or one git command takes make one finding.
		first, n := claims[0], 1
		for n < len(claims) && (first.Bulk || first.Op == action.Discard) && claims[n].Op == first.Op && claims[n].Via == first.Via {
			n++
		}
		var lost loss
		for _, c := range claims[:n] {
			if statuses[c.tree.Root] == nil {
				statuses[c.tree.Root] = w.status(c.tree)
			}
			w.settle(c, statuses[c.tree.Root], &lost)
			for !action.Within(c.path, first.path) {
				first.path = filepath.Dir(first.path)
			}
		}
		if lost.any() {
			w.unsaved(first, &lost)
		}
		claims = claims[n:]
	}
}

// A status is what is not committed in one worktree, sorted by absolute path.
type status struct {
	entries []git.Entry
	// failure says why git could not tell.
	failure error
	// merging reports that a merge or the like is under way, so that what is
	// staged came from a commit.
	merging bool
	blobs   map[string][]byte
}

func (w *weigher) status(tree git.Worktree) *status {
	s := new(status)
	if tree.Root == "" {
		return s
	}
	var paths []string
	for _, c := range w.claims {
		if c.tree.Root == tree.Root {
			paths = append(paths, "."+c.path[len(tree.Root):])
		}
	}
	if len(paths) > maxPathspec || slices.Contains(paths, ".") {
		paths = nil
	}
	repo, err := w.open(tree)
	if err == nil {
		s.entries, err = repo.Status(w.ctx, paths...)
	}
	if err == nil && slices.ContainsFunc(w.claims, func(c claim) bool { return c.tree == tree && c.Op == action.Delete }) {
		var hidden []git.Entry
		hidden, err = repo.HiddenChanges(w.ctx, paths...)
		s.entries = append(s.entries, hidden...)
	}
	for i := range s.entries {
		s.entries[i].Path = filepath.Join(tree.Root, s.entries[i].Path)
	}
	slices.SortFunc(s.entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	s.failure = err
	s.merging = slices.ContainsFunc([]string{"MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"},
		func(name string) bool { return exists(filepath.Join(tree.Dir, name)) })
	return s
}

// around returns the entries at, above and under path.
func (s *status) around(path string) []git.Entry {
	search := func(path string) (int, bool) {
		return slices.BinarySearchFunc(s.entries, path, func(e git.Entry, path string) int { return strings.Compare(e.Path, path) })
	}
	var entries []git.Entry
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		if i, ok := search(at); ok {
			entries = append(entries, s.entries[i])
		}
	}
	from, _ := search(path + "/")
	to, _ := search(path + "0") // the character after the slash
	return append(entries, s.entries[from:to]...)
}

func (w *weigher) open(tree git.Worktree) (*git.Repo, error) {
	if repo := w.repos[tree.Root]; repo != nil {
		return repo, nil
	}
	repo, err := git.Open(w.ctx, tree.Root, w.scene.Home)
	if w.repos == nil {
		w.repos = map[string]*git.Repo{}
	}
	w.repos[tree.Root] = repo
	return repo, err
}

// settle adds to lost what the claim would take for good.
func (w *weigher) settle(c claim, s *status, lost *loss) {
	lost.fail(s.failure)
	if c.Op != action.Discard {
		w.keep(c.path, !c.Bulk || !w.inDerived(filepath.Dir(c.path)))
	}
	if c.tree.Root == "" {
		w.settleLoose(c, git.Entry{Path: c.path, State: git.Ignored}, lost)
		return
	}
	if c.Op == action.Delete && action.Within(c.tree.Common, c.path) {
		lost.commits += w.othersCommits(c.tree, lost)
	}
	entries := s.around(c.path)
	exposed := w.unignoredBy(c, entries, lost)
	for _, entry := range entries {
		switch {
		case !c.takes(entry) && !exposed[entry.Path]:
		case entry.State == git.Untracked, entry.State == git.Ignored:
			// Told to clean a path in an ignored directory, git takes the directory.
			if action.Within(c.path, entry.Path) && c.How != action.Ignored {
				entry.Path = c.path
			}
			lost.ignored = lost.ignored || entry.State == git.Ignored
			w.settleLoose(c, entry, lost)
		default:
			w.settleChanged(c, entry, s, lost)
		}
	}
}

func (c claim) takes(entry git.Entry) bool {
	tracked := entry.State == git.Changed || entry.State == git.Unmerged
	switch {
	case c.Op != action.Discard:
		return true
	case tracked && c.pattern != "" && !disk.Match(c.pattern, entry.Path):
		return false
	case c.How == action.Changes:
		return tracked
	case c.How == action.Unstaged:
		return entry.Unstaged || entry.State == git.Unmerged
	case c.How == action.Untracked:
		return entry.State == git.Untracked
	}
	return entry.State == git.Ignored
}

// settleLoose weighs files that git does not track. What is named like output is
// not worth a question, but it goes only once it has been saved.
func (w *weigher) settleLoose(c claim, entry git.Entry, lost *loss) {
	path := entry.Path
	if c.Op == action.Discard {
		w.keep(path, true)
	}
	top := len(path) - len(w.inner(path))
	spared := func(file string) bool {
		return c.pattern != "" && !disk.Match(c.pattern, file) || w.made(file) || routineCleaning(c.Effect, entry, file)
	}
	if !w.inDerived(path) {
		lost.addTree(w.ctx, path, spared, func(path string) bool {
			// A repository that the session made has a claim of its own.
			return place.Output(path[top:]) || w.isDerived(path) || c.Op == action.Delete && w.made(path+"/.git") && w.claimed(path)
		})
	}
}

func (w *weigher) claimed(path string) bool {
	return slices.ContainsFunc(w.claims, func(c claim) bool { return c.tree.Root == path })
}

func (w *weigher) settleChanged(c claim, entry git.Entry, s *status, lost *loss) {
	if c.Op == action.Discard {
		w.keep(entry.Path, true)
	}
	base := entry.Head
	if c.How == action.Unstaged {
		base = entry.Index
	}
	found := w.found(entry)
	switch {
	case entry.Gone, w.made(entry.Path), slices.Contains(found, base), slices.Contains(found, entry.Head):
	case c.Op == action.Discard && (entry.State == git.Unmerged || s.merging && !entry.Unstaged):
	case !slices.Contains(found, entry.Index) && slices.ContainsFunc(found, func(id string) bool { return w.blobs(c.tree, s)[id] != nil }):
		// The session has committed since it first found the file as git had it.
	default:
		lost.add(entry.Path, w.blobs(c.tree, s)[base])
	}
}

// blobs returns the earlier versions of the changed files. One that is missing
// only makes the loss look greater.
func (w *weigher) blobs(tree git.Worktree, s *status) map[string][]byte {
	if s.blobs != nil {
		return s.blobs
	}
	var ids []string
	for _, entry := range s.entries {
		if entry.State != git.Changed || len(ids) > 3*maxCounted {
			continue
		}
		if info, err := os.Lstat(entry.Path); err == nil && info.Size() <= maxRead {
			ids = append(append(ids, entry.Head, entry.Index), w.found(entry)...)
		}
	}
	s.blobs = map[string][]byte{}
	if repo, err := w.open(tree); err == nil {
		s.blobs, _ = repo.Blobs(w.ctx, slices.Compact(ids))
	}
	return s.blobs
}

// countCommits counts the commits that the arguments of git rev-list select.
func (w *weigher) countCommits(tree git.Worktree, lost *loss, args ...string) int {
	var out []byte
	repo, err := w.open(tree)
	if err == nil {
		out, err = repo.Run(w.ctx, slices.Concat([]string{"rev-list", "--count"}, args, []string{"--"})...)
	}
	lost.fail(err)
	n, _ := strconv.Atoi(string(bytes.TrimSpace(out)))
	return n
}

func (w *weigher) unsaved(c claim, lost *loss) {
	e := c.Effect
	e.Path = c.path
	what, safer := "delete ", "Commit or stash the work first, or name only the files that you made."
	switch e.Op {
	case action.Discard:
		what, safer = "discard ", "Stash it with git stash push --include-untracked, or name only the files that you changed."
		if lost.ignored {
			safer = "Move the ignored files that matter out of the way, or name only what you mean to remove."
		}
	case action.Move:
		what, safer = "move a file onto the only copy of ", "Move it to a name that is free, with mv -n."
	}
	what += lost.size("uncommitted file")
	if lost.files > 0 {
		names := make([]string, len(lost.names))
		for i, name := range lost.names {
			names[i] = w.places.Show(name)
		}
		if lost.files > len(names) {
			names = append(names, "…")
		}
		what += ", not in any commit (" + strings.Join(names, ", ") + ")"
	}
	if lost.failure != nil {
		what += ", as " + action.Clip(lost.failure.Error(), 2*maxShown)
	}
	w.ask(RuleUnsaved, e, would(e, what), safer)
}

package worktree

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/state/vault"
)

var errNoRoom = errors.New("the disk that holds Belay's state is nearly full")

// unreadFiles returns the changed files whose contents are not known yet and that
// git does not have, in the order in which they deserve a copy.
func (s *scan) unreadFiles() []string {
	var paths []string
	for k, c := range s.changes {
		if c.After.unread() && !c.After.Built && c.After.Why == "" {
			paths = append(paths, k.path())
		}
	}
	return s.byWorth(s.leaveToGit(paths))
}

// byWorth sorts files: those that git tracks first, and what is named like output
// last. Within each, small ones go before large, and those in a crowd of others last.
func (s *scan) byWorth(paths []string) []string {
	type worth struct {
		class  int
		burden float64
	}
	worths := make(map[string]worth, len(paths))
	for _, path := range paths {
		w := worth{class: 1, burden: float64(s.files[path].Size + blockSize)}
		for dir := filepath.Dir(path); s.entries[dir] != nil && dir != "/"; dir = filepath.Dir(dir) {
			w.burden *= float64(len(s.entries[dir]))
			if r := s.repos[dir]; r != nil && r.index.get(r.rel(path)).Form != absent {
				w.class = 0
			}
		}
		if w.class > 0 && s.looksLikeOutput(path) {
			w.class = 2
		}
		worths[path] = w
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(worths[a].class, worths[b].class), cmp.Compare(worths[a].burden, worths[b].burden), cmp.Compare(a, b))
	})
	return paths
}

// blockSize is the least space that a copy takes.
const blockSize = 4 << 10

// looksLikeOutput reports whether path is named like build output, from the
// tree's root down. That is never a reason to go without a copy.
func (t *tree) looksLikeOutput(path string) bool {
	root := path
	for !t.roots[root] && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	if !t.dotGits[root+"/.git"] {
		root = filepath.Dir(root)
	}
	return !t.inGitDir(path) && place.Output(path[len(root):])
}

// save copies files, in order, as far as the budget and the disk allow. Each of
// the others gets the reason why not. Without a batch it only names their contents.
func (s *scan) save(paths []string, b *vault.Batch, left budget) error {
	room := s.keeper.vault.Room() + s.keeper.vault.Added()
	for _, path := range paths {
		v := s.files[path]
		if known, ok := s.keeper.known.get(path, v); ok && (b == nil || known.Sum == "" || b.Reuse(known.Sum)) {
			s.set(path, known)
			continue
		}
		err := errNoRoom
		if b == nil || v.Size <= room-s.keeper.vault.Added() || v.Size == 0 {
			err = left.take(v.Size)
		}
		if err == nil {
			v, err = read(s.ctx, path, v, b)
		}
		if s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		switch {
		case err != nil && !v.Built:
			if v.Why = cause(err); !s.unsaved[s.worthiestUnsaved] && !s.inGitDir(path) {
				s.worthiestUnsaved = path
			}
		case v.Built, err == nil && b != nil && v.Size > vault.ChunkSize:
			s.keeper.known.add(path, v)
		}
		s.set(path, v)
	}
	return nil
}

// leaveToGit marks those of the files that are committed just as they are, and
// returns the others. If git fails, they are all copied.
func (s *scan) leaveToGit(paths []string) []string {
	var size int64
	var candidates []string
	for _, path := range paths {
		if v := s.files[path]; !s.inGitDir(path) && !racy(v.Time) {
			size, candidates = size+v.Size, append(candidates, path)
		}
	}
	if len(candidates) <= fewFiles && size <= fewBytes {
		return paths
	}
	byRepo, places := map[git.Worktree][]string{}, map[string]git.Worktree{}
	for _, path := range candidates {
		dir := filepath.Dir(path)
		if _, ok := places[dir]; !ok {
			places[dir], _ = git.Find(dir)
		}
		byRepo[places[dir]] = append(byRepo[places[dir]], path)
	}
	delete(byRepo, git.Worktree{})
	for w, paths := range byRepo {
		if r, err := s.indexOf(w); err == nil {
			s.markCommitted(r, paths)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !s.files[path].unread() })
}

// markCommitted gives its blob to each file that git can give back byte for
// byte: it is clean, no filter applies, and no line endings were converted.
func (s *scan) markCommitted(r *repoState, paths []string) {
	var tracked, blobs []string
	var names, ids []byte
	for _, path := range paths {
		if e := entries(r.index.get(r.rel(path))); len(e) == 1 && e[0].tag == plainTag {
			tracked, blobs = append(tracked, path), append(blobs, e[0].id)
			names, ids = append(append(names, r.rel(path)...), 0), append(append(ids, e[0].id...), '\n')
		}
	}
	if len(tracked) == 0 {
		return
	}
	var (
		g              errgroup.Group
		dirty          pathSet
		filters, sizes []string
	)
	g.Go(func() (err error) { dirty, err = r.dirty(s.ctx, s.pathspecs(r)); return err })
	g.Go(func() error {
		out, err := r.Feed(s.ctx, names, "check-attr", "-z", "--stdin", "filter")
		filters = slices.Collect(records(out, "\x00"))
		return err
	})
	g.Go(func() error {
		out, err := r.Feed(s.ctx, ids, "cat-file", "--batch-check=%(objectsize)", "--buffer")
		sizes = slices.Collect(records(out, "\n"))
		return err
	})
	if g.Wait() != nil || len(filters) != 3*len(tracked) || len(sizes) != len(tracked) {
		return
	}
	s.relyOn(r.repo)
	for i, path := range tracked {
		v, filter := s.files[path], filters[3*i+2]
		if !dirty[path] && (filter == "unspecified" || filter == "unset") && sizes[i] == strconv.FormatInt(v.Size, 10) {
			v.Blob = blobs[i]
			s.set(path, v)
		}
	}
}

// pathspecs returns the tree's roots in a repository, or none for all of it.
func (s *scan) pathspecs(r *repoState) (list []string) {
	if s.roots.holds(string(r.root)) || len(s.roots) > maxPathspec {
		return nil
	}
	for root := range s.roots {
		if rel := r.rel(root); rel != root {
			list = append(list, ":(literal)"+rel)
		}
	}
	return list
}

// knownFiles remembers, between scans, the files that a build wrote and the
// large ones that have been copied.
type knownFiles struct {
	mu    sync.Mutex
	files map[string]value
}

func (k *knownFiles) add(path string, v value) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.files == nil || len(k.files) == maxKnown {
		k.files = map[string]value{}
	}
	k.files[path] = v
}

// get returns what is known of a file that has just been looked at.
func (k *knownFiles) get(path string, now value) (value, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	v := k.files[path]
	return v, v.untouched(now)
}

package stakes

import (
	"io/fs"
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

// made reports whether the session was seen to create exactly what is at path now.
func (w *weigher) made(path string) bool {
	return w.scene.Record != nil && w.scene.Record.Touched(path) == action.Made
}

// allMade reports whether the session made path, and all that is in it.
func (w *weigher) allMade(path string) bool { return w.made(path) && !w.notMade(path).any() }

// notMade returns the files and commits at or under path that are not the session's.
func (w *weigher) notMade(path string) *loss {
	lost := new(loss)
	lost.addTree(w.ctx, path, w.made, func(path string) bool {
		if filepath.Base(path) == ".git" && w.made(path) {
			tree, _ := git.Find(filepath.Dir(path))
			lost.commits += w.othersCommits(tree, lost)
			return true
		}
		return w.isDerived(path)
	})
	return lost
}

// ownRepo reports whether path is in the git directory of a repository that the
// session made, and to which nobody else has committed.
func (w *weigher) ownRepo(path string) bool {
	root, _, _ := strings.Cut(path+"/", "/.git/")
	return w.allMade(root + "/.git")
}

// othersCommits counts the commits that no remote has, and the session did not make.
func (w *weigher) othersCommits(tree git.Worktree, lost *loss) int {
	repo, err := w.open(tree)
	if err != nil {
		lost.fail(err)
		return 0
	}
	out, err := repo.Run(w.ctx, "rev-parse", "--exclude=refs/remotes/*", "--all")
	lost.fail(err)
	head, _ := repo.Run(w.ctx, "rev-parse", "--quiet", "--verify", "HEAD") // a new repository has none
	tips := strings.Fields(string(out) + string(head))
	if w.scene.Record != nil {
		for i, tip := range tips {
			tips[i] = w.scene.Record.Base(tip)
		}
	}
	if tips = slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }); len(tips) == 0 {
		return 0
	}
	return w.countCommits(tree, lost, append(tips, "--not", "--remotes")...)
}

// found returns the ids that git may have for what the session first found in a
// changed file, if it alone has changed it.
func (w *weigher) found(entry git.Entry) []string {
	if w.scene.Record == nil {
		return nil
	}
	return w.scene.Record.Found(entry.Path, entry.Head)
}

// predates reports whether anything at or under path may be older than the
// session. It is only ever a reason for more care.
func (w *weigher) predates(path string) (older bool) {
	visits := 0
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		var st unix.Stat_t
		err := unix.Lstat(path, &st)
		if visits++; err == nil && time.Unix(st.Ctim.Unix()).Before(w.scene.Started.Add(-clockLag)) || w.scene.Started.IsZero() {
			older = true
		}
		if older || visits == maxWalk || w.ctx.Err() != nil {
			return fs.SkipAll
		}
		return nil
	})
	return older
}

// clockLag is how far the clock that stamps files may be behind the real one.
const clockLag = 20 * time.Millisecond

// isDerived reports whether path is a directory that a tool can fill again.
func (w *weigher) isDerived(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && regenerable.EvidenceFor(path) != regenerable.None
}

// inDerived reports whether path is such a directory, or lies in one.
func (w *weigher) inDerived(path string) bool {
	in, known := w.derived[path]
	if !known {
		isTop := action.Within(w.scene.Home, path) || path == filepath.Dir(path) || exists(path+"/.git")
		in = !isTop && (w.isDerived(path) || w.inDerived(filepath.Dir(path)))
		if w.derived == nil {
			w.derived = map[string]bool{}
		}
		w.derived[path] = in
	}
	return in
}

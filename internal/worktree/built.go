package worktree

import (
	"path/filepath"

	"github.com/belay-dev/belay/internal/git"
)

// markBuilt marks the files that a build has just been seen to write, which may then
// go without a copy. Since anyone may write a file while a build runs, it must also
// be new, ignored by git, and named like output, and it is still copied if that is cheap.
func (s *scan) markBuilt(build *manifest) {
	others, cleared := s.keeper.recent.changesSince(build, false), setOf(build.Named)
	candidates := map[git.Worktree][]byte{}
	places := map[string]git.Worktree{}
	for k, c := range s.changes {
		path := k.path()
		isNew := c.Before.Form == absent || c.Before.Built || c.Before.Inode != c.After.Inode || cleared.holds(path) && !cleared[path]
		if _, named := others[k]; named || !c.After.unread() || !isNew || c.After.Modified < build.Taken.Add(-tick).UnixNano() || !s.looksLikeOutput(path) {
			continue
		}
		dir := filepath.Dir(path)
		if _, ok := places[dir]; !ok {
			places[dir], _ = git.Find(dir)
		}
		candidates[places[dir]] = append(append(candidates[places[dir]], path...), 0)
	}
	for w, paths := range candidates {
		r := s.repos[w.Root]
		if r == nil {
			continue
		}
		// Git fails if it ignores none of them, and then they are copied.
		ignored, _ := r.Feed(s.ctx, paths, "check-ignore", "-z", "--stdin")
		for path := range records(ignored, "\x00") {
			if v := s.files[path]; v.unread() {
				v.Built = true
				s.set(path, v)
				s.built = append(s.built, path)
			}
		}
	}
}

package effect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
	"github.com/belay-dev/belay/internal/judge/effect/hosts"
	"github.com/belay-dev/belay/internal/judge/effect/patch"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// guardCheckout notes each update of the worktree that reaches Belay's state or a
// file with Belay's hooks. Few repositories hold either, and in the others it
// emits nothing and starts nothing.
func guardCheckout(sh *shell, r gitcmd.Reading) {
	if len(r.Updates) == 0 || !sh.local() || !known(sh.dir) {
		return
	}
	tree, found := git.Find(sh.dir)
	c := action.Checkout{Root: tree.Root}
	if gitDir := cmp.Or(r.GitDir, environmentValue(sh, "GIT_DIR")); gitDir != "" && known(gitDir) {
		c.Root, c.GitDir = sh.dir, sh.resolve(gitDir, true)
	} else if !found {
		return
	}
	for _, u := range r.Updates {
		removesState := func(dir string) bool {
			return u.Kind == git.RemoveIgnored && action.Within(dir, c.Root) && pathspecsCover(sh, u.Paths, dir)
		}
		if slices.ContainsFunc(sh.scene.Own.Dirs, removesState) {
			sh.emit(action.Effect{Op: action.Tamper, Via: r.Name, Guessed: true, What: "remove Belay's own files, which git ignores"})
		}
	}
	for _, c.File = range hookFilesIn(sh, c.Root) {
		inner, _ := git.Find(c.File)
		inSubmodule := c.GitDir == "" && inner.Root != c.Root
		noteEarlierGit(&c, sh.effects)
		for _, u := range r.Updates {
			if u.Submodules != inSubmodule || !pathspecsCover(sh, u.Paths, c.File) {
				continue
			}
			if c.Update = afterReset(u.Update, sh.repoAt(c.Root).reset); !known(strings.Join(c.Revs, "")) {
				c.Update = git.Update{Kind: git.Unknown}
			}
			sh.emit(action.Effect{Op: action.Run, Via: r.Name, Target: r.Name, Checkout: new(c)})
		}
	}
}

// afterReset returns what an update does once the call has moved HEAD and the index to a revision.
func afterReset(u git.Update, revision string) git.Update {
	fromHead := u.Kind == git.Overwrite && (len(u.Revs) == 0 || u.Revs[0] == "HEAD")
	if revision != "" && (fromHead || u.Kind == git.Unstage || u.Kind == git.RemoveUntracked) {
		return git.Update{Kind: git.Overwrite, Revs: []string{revision}}
	}
	return u
}

// guardForgeCheckout is guardCheckout for a forge's program that fetches a branch and checks it out.
func guardForgeCheckout(sh *shell, name string) {
	switch name {
	case "gh pr checkout", "gh pr co", "gh repo sync", "glab mr checkout", "tea pr checkout", "tea pulls checkout":
		r := gitcmd.Reading{Updates: []gitcmd.Update{{}}}
		r.Name = name
		guardCheckout(sh, r)
	}
}

// guardPatch is guardCheckout for a patch that cannot be followed as edits.
func guardPatch(sh *shell, r gitcmd.Reading, text string) {
	changes := patch.Read(text)
	if len(changes) > 0 && !r.Reverses {
		return
	}
	var u gitcmd.Update
	for _, c := range changes {
		u.Paths = append(u.Paths, cmp.Or(c.New, c.Old))
	}
	r.Updates = []gitcmd.Update{u}
	guardCheckout(sh, r)
}

// hookFilesIn returns the hosts' settings that really lie under root, and mention Belay.
func hookFilesIn(sh *shell, root string) (files []string) {
	for _, file := range sh.places.HostSettings(sh.call.Env.Get, sh.scene.Project.Root) {
		if file = place.Linked(file); action.Within(file, root) && !slices.Contains(files, file) {
			if text, _ := sh.disk.Text(file, maxSettings); hosts.Read(file, text).HasHooks() {
				files = append(files, file)
			}
		}
	}
	return files
}

// noteEarlierGit says in c what the call's earlier commands have changed.
func noteEarlierGit(c *action.Checkout, earlier []action.Effect) {
	for _, e := range earlier {
		if !strings.HasPrefix(e.Via, "git ") || e.Checkout != nil {
			continue
		}
		c.Fetched = c.Fetched || e.Op == action.Fetch
		c.Moved = c.Moved || e.Op == action.Commit || slices.Contains([]string{"git add", "git switch", "git checkout", "git reset"}, e.Via)
	}
}

// pathspecsCover reports whether pathspecs may match a file. Without any, all is matched.
func pathspecsCover(sh *shell, pathspecs []string, file string) bool {
	return len(pathspecs) == 0 || slices.ContainsFunc(pathspecs, func(pathspec string) bool {
		if !known(pathspec) || strings.HasPrefix(pathspec, ":") {
			return true
		}
		if !pattern.HasMeta(pathspec, 0) {
			return action.Within(file, sh.resolve(pathspec, false))
		}
		if !filepath.IsAbs(pathspec) {
			pathspec = filepath.Join(pattern.QuoteMeta(sh.dir, 0), pathspec)
		}
		// In a pathspec a star matches slashes too.
		expression, err := pattern.Regexp(pathspec, 0)
		matches, matchErr := regexp.MatchString("^"+expression+"(/|$)", file)
		return matches || err != nil || matchErr != nil
	})
}

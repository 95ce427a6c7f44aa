package effect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/gitcmd"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// A repo is what the call has done so far in the repository at one directory.
type repo struct {
	// branch is what it has checked out.
	branch string
	// main is the checkout that it was added to, if the call made it as a worktree.
	main string
	// stashed reports that the changes to tracked files are in a new stash.
	stashed bool
	// previous is the revision that it had checked out before the latest.
	previous string
	// reset is the revision that it has moved HEAD to without touching the files.
	reset string
	// rules is the revision whose ignore files it has put in place, if any.
	rules string
	// applied is the stash that it has just copied into the worktree.
	applied string
	// remotes are those that it has pointed at a URL.
	remotes map[string]string
	// aliases are those that it has defined.
	aliases map[string]string
}

// git follows git.
func (sh *shell) git(args []string, input string) string {
	r := gitcmd.Describe(args, gitView{sh})
	sub := sh.in(r.Dir)
	if tree, ok := sh.vars["GIT_WORK_TREE"]; ok {
		sub = sub.in(tree.Str)
	}
	guardCheckout(sub, r)
	state, effects := sh.repoAt(sub.dir), r.Effects
	sub.via, r.Effects = r.Name, nil
	for _, e := range effects {
		if e.Outgoing != nil {
			e.Outgoing = sub.outgoing(*e.Outgoing, sh.namedGitDir(r, sub))
		}
		sub.gitEffect(e, state)
	}
	stashed := state.stashed
	sub.remember(r, args, state)
	if !known(r.Name) && !sh.guessed {
		sub.emit(action.Effect{Op: action.Eval, Unresolved: true, What: program.UnknownSubcommand})
	}
	for _, name := range r.Patches {
		text := input
		if name != "-" {
			text = sub.readFile(program.File{Op: action.Read, Path: name})
		}
		if r.Reverses && sh.labelled(text) == "$(git diff)" {
			sub.gitEffect(action.Effect{Op: action.Discard, How: action.Unstaged, Path: gitcmd.Top}, state)
		}
		guardPatch(sub, r, sh.filled(text))
		if sub.patch(sh.filled(text)); !r.Reverses && len(r.IndexPatches) == 0 {
			sub.followPatch(text, false)
		}
	}
	output := sub.perform(r.Reading, args[:min(len(args), 2)], input)
	sub.followIndex(r, input, stashed)
	sub.notePrinted(output, r.Printed)
	return sub.gitOutput(r, args, output)
}

func (w *walker) repoAt(dir string) *repo {
	if w.repos == nil {
		w.repos = map[string]*repo{}
	}
	if w.repos[dir] == nil {
		w.repos[dir] = &repo{remotes: map[string]string{}, aliases: map[string]string{}}
	}
	return w.repos[dir]
}

// gitOutput returns what git prints, where more is known of it than output says.
func (sh *shell) gitOutput(r gitcmd.Reading, args []string, output string) string {
	switch {
	case r.Name == "git rev-parse" && sh.local() && known(sh.dir):
		if dir := gitDir(sh.dir, args); dir != "" {
			return dir + "\n"
		}
	case r.Name == "git archive", r.Name == "git bundle":
		return sh.add(hole{label: "the whole repository", taint: private})
	case slices.Contains(args, "--name-only") && slices.Contains(args, "--diff-filter=U"):
		return here + sh.add(hole{label: "the files in conflict", taint: committed}) + "\n"
	case r.Name == "git branch" && slices.Contains(args, "--merged"):
		return sh.add(hole{label: "the merged branches", taint: committed}) + "\n"
	case r.Dir == "" && (r.Name == "git ls-files" || slices.Contains(args, "--name-only")):
		return here + output + "\n"
	}
	return output
}

// gitDir returns the directory that git rev-parse is asked for, or "".
func gitDir(dir string, args []string) string {
	tree, ok := git.Find(dir)
	switch last := args[len(args)-1]; {
	case !ok:
	case last == "--show-toplevel":
		return tree.Root
	case last == "--git-dir", last == "--absolute-git-dir":
		return tree.Dir
	case last == "--git-common-dir":
		return tree.Common
	case slices.Contains(args, "--git-path"):
		return tree.Common + "/" + last
	}
	return ""
}

// in returns a subshell in dir.
func (sh *shell) in(dir string) *shell {
	sub := sh.fork()
	if dir != "" {
		sub.dir = sh.resolve(dir, true)
	}
	return sub
}

func (sh *shell) remember(r gitcmd.Reading, args []string, state *repo) {
	state.branch, state.rules = cmp.Or(r.Branch, state.branch), cmp.Or(r.IgnoreRules(), state.rules)
	if state.applied = r.Applies; r.Name == "git stash" {
		state.stashed = r.Saves || state.stashed && !slices.Contains(args, "pop") && !slices.Contains(args, "apply")
	}
	if r.Checkout != "" {
		if state = sh.repoAt(sh.resolve(r.Checkout, true)); r.Remote == "" {
			state.main = sh.dir
		}
	}
	if r.Remote != "" {
		state.remotes[r.Remote] = r.URL
	}
	if name, ok := strings.CutPrefix(r.Setting, "alias."); ok {
		state.aliases[name] = r.Value
	}
}

func (sh *shell) gitEffect(e action.Effect, state *repo) {
	// Branches, stashes and remotes are shared by all worktrees.
	if state.main != "" && e.Path == "" {
		sh = sh.in(state.main)
	}
	if known(sh.dir) {
		e.Repo = sh.dir
	}
	switch e.Op {
	case action.Discard:
		sh.discard(e, state)
		return
	case action.Fetch:
		url := cmp.Or(state.remotes[cmp.Or(e.Target, "origin")], e.Target)
		e.Secret = sh.inArguments([]string{"git", url}, url, false)
	case action.Push, action.Rewrite:
		remote, branch, _ := strings.Cut(e.Target, " ")
		e.Target = cmp.Or(state.remotes[remote], remote) + " " + branch
		e.Unresolved = !known(e.Target)
	}
	sh.emit(e)
}

func (sh *shell) discard(e action.Effect, state *repo) {
	reverts := e.How == action.Changes || e.How == action.Unstaged
	applied := e.How == action.Stash && e.Target != "" && e.Target == state.applied
	if reverts && state.stashed || applied || sh.tainted(e.Path+e.Target, committed) != nil {
		sh.emit(action.Effect{Op: action.Run, Via: e.Via})
		return
	}
	if state.stashed && e.How == action.Stash {
		sh.emit(action.Effect{Op: action.Discard, How: action.Changes, Via: e.Via, Repo: e.Repo})
	}
	// A directory that the call has made is a repository of its own only if
	// none lies around it, or git would work on that one.
	tree, around := git.Find(sh.dir)
	if sh.fresh(sh.dir) && (!around || sh.fresh(sh.dir+"/.git") && sh.disk.At(sh.dir+"/.git").Kind != disk.Absent) {
		e.Fresh = true
	}
	if e.Unresolved = !known(sh.dir + e.Target); e.How == action.Untracked {
		e.Rules = sh.labelled(state.rules)
	}
	if i := strings.IndexByte(sh.dir, holeByte); i > 0 && sh.places.Zone(filepath.Clean(sh.dir[:i])) == place.Scratch {
		e.Fresh = true
	}
	pathspecs, top := []string{""}, ""
	if e.Target == "" && !e.Unresolved && sh.local() {
		top = tree.Root
	}
	if e.Path != gitcmd.Top && e.Path != "" {
		pathspecs, _ = sh.names(e.Path, true)
	}
	for _, pathspec := range pathspecs {
		// Whatever a pathspec with a hole stands for, it is no more than everything.
		if e.Path = top; pathspec != "" && known(pathspec) && !e.Unresolved {
			e.Path = sh.resolve(pathspec, false)
		}
		sh.emit(e)
	}
}

// gitView answers gitcmd's questions from the disk.
type gitView struct{ sh *shell }

// IsPath reports whether name is a file or a pattern, and not a branch.
func (v gitView) IsPath(dir, name string) bool {
	sh := v.sh.in(dir)
	if name == "." || name == gitcmd.Top || strings.Contains(name, "*") {
		return true
	}
	if !sh.local() || !known(name+sh.dir) || sh.disk.At(sh.resolve(name, false)).Kind == disk.Absent {
		return false
	}
	tree, ok := git.Find(sh.dir)
	return !ok || !tree.MayHave("refs/heads/"+name) || tree.Branch() == ""
}

// Branch returns the branch that is checked out by now.
func (v gitView) Branch(dir string) string {
	sh := v.sh.in(dir)
	if state := sh.repos[sh.dir]; state != nil && state.branch != "" && state.branch != "-" {
		return state.branch
	}
	if !sh.local() || !known(sh.dir) {
		return ""
	}
	if tree, ok := git.Find(sh.dir); ok {
		return plain(tree.Branch())
	}
	return ""
}

// Alias returns an alias from the repository's settings or the person's.
func (v gitView) Alias(dir, name string) string {
	sh := v.sh.in(dir)
	if state := sh.repos[sh.dir]; state != nil && state.aliases[name] != "" {
		return state.aliases[name]
	}
	if !sh.local() {
		return ""
	}
	tree, _ := git.Find(sh.dir)
	settings := tree.Settings(func(name string) string {
		v, _ := sh.lookup(name)
		return v.Str
	})
	return plain(settings["alias."+strings.ToLower(name)])
}

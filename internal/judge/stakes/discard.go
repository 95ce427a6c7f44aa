package stakes

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// discard weighs what git would throw away.
func (w *weigher) discard(e action.Effect) {
	if e.Fresh {
		return
	}
	tree, found := git.Find(e.Repo)
	switch {
	case e.How == action.Worktree && !e.Unresolved:
		w.keep(worktreeNamed(tree, e.Path), true)
		return
	case e.Repo != "" && w.zone(e.Repo) == place.Scratch && (!found || !w.predates(tree.Dir)):
		return
	case !found && !e.Unresolved && !exists(e.Repo) && (e.How == action.Branch || e.Path != "" && e.Path != e.Repo):
		return // as with a named file that is absent
	case e.Unresolved || !found:
		w.ask(RuleUnresolved, e, says(e, "discard work that cannot be checked beforehand"), "Name the repository and what to discard.")
		return
	}
	if !slices.Contains(w.Keep.Repos, tree.Root) {
		w.Keep.Repos = append(w.Keep.Repos, tree.Root)
	}
	switch e.How {
	case action.Stash:
		w.dropStash(e, tree)
	case action.Branch:
		w.dropBranch(e, tree)
	case action.History:
		e.Path = tree.Common
		w.ask(RuleHistory, e, would(e, e.What), "Do it in a fresh clone.")
	case action.Submodules:
		w.claimSubmodules(e, cmp.Or(e.Path, tree.Root))
	default:
		w.claim(e, cmp.Or(e.Path, tree.Root))
		if (e.How == action.Changes || e.How == action.Unstaged) && w.recurses(tree) {
			w.claimSubmodules(e, cmp.Or(e.Path, tree.Root))
		}
	}
}

// worktreeNamed returns the worktree that git takes path to mean: the one there, or
// else the one whose directory has that name.
func worktreeNamed(tree git.Worktree, path string) string {
	if pointer, ok := readFile(filepath.Join(tree.Common, "worktrees", filepath.Base(path), "gitdir")); ok && !exists(path) {
		return filepath.Dir(strings.TrimSpace(string(pointer)))
	}
	return path
}

// claimSubmodules claims the changes in the submodules at or under path.
func (w *weigher) claimSubmodules(e action.Effect, path string) {
	roots := submodulesAt(path)
	if exists(path+"/.git") && slices.Contains(submodulesAt(filepath.Dir(path)), path) {
		roots = append(roots, path)
	}
	e.How = action.Changes
	for len(roots) > 0 {
		w.claim(e, roots[0])
		roots = append(roots[1:], submodulesAt(roots[0])...)
	}
}

// recurses reports whether git is set to carry its commands into submodules.
func (w *weigher) recurses(tree git.Worktree) bool {
	if !exists(tree.Root + "/.gitmodules") {
		return false
	}
	repo, err := w.open(tree)
	if err != nil {
		return true
	}
	// The last value is Belay's own, which switches it off.
	out, err := repo.Run(w.ctx, "config", "--type=bool", "--get-all", "submodule.recurse")
	values := strings.Fields(string(out))
	return err != nil || len(values) > 1 && values[len(values)-2] == "true"
}

func (w *weigher) dropStash(e action.Effect, tree git.Worktree) {
	if !tree.MayHave("refs/stash") {
		return
	}
	var subjects []byte
	if repo, err := w.open(tree); err == nil {
		subjects, _ = repo.Run(w.ctx, "log", "--walk-reflogs", "--format=%gs", "refs/stash", "--") // only the preview needs them
	}
	stashes := strings.Split(strings.TrimSpace(string(subjects)), "\n")
	what := "discard every stash (" + strconv.Itoa(len(stashes)) + ")"
	if e.Target != "" {
		what = "discard " + e.Target
	}
	if i, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(e.Target, "stash@{"), "}")); err == nil && i >= 0 && i < len(stashes) {
		what = "discard the stash " + strconv.Quote(action.Clip(stashes[i], maxShown))
	}
	e.Path = tree.Common + "/refs/stash"
	w.ask(RuleUnsaved, e, would(e, what+", not in any commit"),
		"Leave it, or turn it into a branch with git stash branch.")
}

func (w *weigher) dropBranch(e action.Effect, tree git.Worktree) {
	ref := "refs/heads/" + e.Target
	if !tree.MayHave(ref) {
		return
	}
	// A branch that this call has already deleted keeps nothing alive.
	w.dropped = append(w.dropped, "--exclude="+e.Target)
	var lost loss
	commits := w.countCommits(tree, &lost, slices.Concat([]string{ref, "--not", "--remotes", "--tags"}, w.dropped, []string{"--branches"})...)
	if commits > 0 && !w.squashed(tree, e.Target) || lost.unseen {
		what := "drop " + count(commits, "commit") + " that only the branch " + e.Target + " has"
		e.Path = tree.Common + "/" + ref
		w.ask(RuleUnsaved, e, would(e, what), "Merge or push it first; git branch -d deletes only what is merged.")
	}
}

// maxSquashed is how many commits are searched for the one that squashed a branch.
const maxSquashed = "200"

// squashed reports whether all that a branch changes has been merged as one
// commit or by a rebase, into what is checked out or a remote's default branch.
func (w *weigher) squashed(tree git.Worktree, branch string) bool {
	repo, err := w.open(tree)
	if err != nil {
		return false
	}
	ref := "refs/heads/" + branch
	// patches returns the ids of the patches that a git command prints.
	patches := func(args ...string) (ids []string) {
		text, _ := repo.Run(w.ctx, args...) // without them nothing counts as merged
		out, _ := repo.Feed(w.ctx, append([]byte{}, text...), "patch-id", "--stable")
		for line := range strings.Lines(string(out)) {
			ids = append(ids, strings.Fields(line)[0])
		}
		return ids
	}
	for _, into := range []string{"HEAD", "refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"} {
		if into != "HEAD" && !tree.MayHave(into) {
			continue
		}
		whole := patches("diff", "--binary", "--unified=0", into+"..."+ref, "--")
		merged := patches("log", "--patch", "--binary", "--unified=0", "--no-merges", "-n", maxSquashed, ref+".."+into, "--")
		if len(whole) == 1 && slices.Contains(merged, whole[0]) {
			return true
		}
		each := patches("log", "--patch", "--binary", "--unified=0", "--cc", into+".."+ref, "--")
		if len(whole) == 1 && len(each) > 0 && !slices.ContainsFunc(each, func(id string) bool { return !slices.Contains(merged, id) }) {
			return true
		}
	}
	return false
}

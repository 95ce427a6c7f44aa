package stakes

import (
	"cmp"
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
	case e.Repo != "" && w.zone(e.Repo) == place.Scratch && (!found || w.sessions(tree.Dir)):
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
	default:
		w.claim(e, cmp.Or(e.Path, tree.Root))
	}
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
	if commits > 0 || lost.unseen {
		what := "drop " + count(commits, "commit") + " that only the branch " + e.Target + " has"
		e.Path = tree.Common + "/" + ref
		w.ask(RuleUnsaved, e, would(e, what), "Merge or push it first; git branch -d deletes only what is merged.")
	}
}

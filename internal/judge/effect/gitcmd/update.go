package gitcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/git"
)

// An Update is a way in which a command rewrites the worktree.
type Update struct {
	git.Update
	// Paths are the pathspecs that it keeps to, if any.
	Paths []string
	// Submodules reports that it acts on submodules, and on nothing else.
	Submodules bool
}

// updateValued adds to valued the options whose values would be read as revisions.
var updateValued = []string{"-m", "--message", "-F", "--file", "--mainline", "-s", "--strategy", "-X", "--strategy-option", "--depth", "--cleanup"}

// updates reads how a subcommand rewrites the worktree, whether or not that loses work.
func (c *command) updates(sub string) {
	if c.has("--dry-run") {
		return
	}
	switch sub {
	case "checkout", "switch":
		c.checkoutUpdates(sub)
	case "restore":
		if source, named := c.value("-s", "--source"); named || c.has("-S", "--staged") {
			c.updateIf(c.has("-W", "--worktree") || !c.has("-S", "--staged"), git.Overwrite, c.all(), cmp.Or(source, "HEAD"))
		} else {
			c.update(git.Overwrite, c.all())
		}
	case "reset":
		target := cmp.Or(c.operand(0), "HEAD")
		c.updateIf(c.has("--hard"), git.Overwrite, nil, target)
		c.updateIf(c.has("--merge", "--keep"), git.Switch, nil, target)
		c.updateIf(c.has("--merge"), git.Unstage, nil)
	case "stash":
		c.stashUpdates()
	case "merge", "rebase", "pull", "cherry-pick", "revert", "am":
		c.mergeUpdates(sub)
	case "clean":
		c.updateIf(!c.has("-n", "-X"), git.RemoveUntracked, orElse(c.all(), "."))
		c.updateIf(!c.has("-n") && c.has("-x", "-X"), git.RemoveIgnored, orElse(c.all(), "."))
	case "rm":
		c.updateIf(!c.has("-n", "--cached"), git.RemoveTracked, c.all())
	case "checkout-index":
		c.updateIf(c.has("-f", "--force") && !c.has("--prefix"), git.Overwrite, c.all())
	case "read-tree":
		c.updateIf(c.has("-u"), git.Overwrite, nil, c.all()[max(len(c.all())-1, 0):]...)
	case "sparse-checkout":
		c.updateIf(slices.Contains([]string{"init", "set", "reapply"}, c.operand(0)), git.Unknown, nil)
	case "bisect":
		c.updateIf(!slices.Contains([]string{"", "log", "view", "visualize", "terms", "help", "reset"}, c.operand(0)), git.Unknown, nil)
	case "submodule":
		if c.operand(0) == "update" || c.operand(0) == "deinit" {
			c.Updates = append(c.Updates, Update{Paths: c.all()[1:], Submodules: true})
		}
	}
	if len(c.Updates) > 0 && (c.has("--recurse-submodules") || c.settings["submodule.recurse"] == "true") {
		c.Updates = append(c.Updates, Update{Submodules: true})
	}
}

func (c *command) update(kind git.UpdateKind, paths []string, revs ...string) {
	revs = slices.Clone(revs)
	for i, rev := range revs {
		if rev == "-" {
			revs[i] = "@{-1}"
		}
	}
	if c.has("--pathspec-from-file") {
		paths = nil
	}
	c.Updates = append(c.Updates, Update{Update: git.Update{Kind: kind, Revs: revs}, Paths: paths})
}

func (c *command) updateIf(applies bool, kind git.UpdateKind, paths []string, revs ...string) {
	if applies {
		c.update(kind, paths, revs...)
	}
}

func (c *command) checkoutUpdates(sub string) {
	revs, paths := c.operands, c.paths
	if sub == "checkout" && !c.separated && len(revs) > 0 {
		if c.repo.IsPath(c.Dir, revs[0]) && !c.has("-b", "-B") {
			revs, paths = nil, revs
		} else {
			revs, paths = revs[:1], revs[1:]
		}
	}
	switch {
	case len(paths) > 0, c.has("-p", "--patch", "--pathspec-from-file"):
		c.update(git.Overwrite, paths, revs...)
	case sub == "switch" && c.has("--orphan"):
		c.update(git.RemoveTracked, nil)
	case slices.Contains(c.flags, "--force"), c.has("-f", "--discard-changes"), len(revs) > 0 && c.has("-m", "--merge"):
		c.update(git.Overwrite, nil, orElse(revs, "HEAD")...)
	case len(revs) > 0:
		c.update(git.Switch, nil, revs...)
	}
}

func (c *command) stashUpdates() {
	verb, rest := "push", c.paths
	if len(c.operands) > 0 {
		verb, rest = c.operands[0], c.all()[1:]
	}
	switch verb {
	case "save":
		rest = nil // it is a message
		fallthrough
	case "push":
		switch {
		case c.has("-S", "--staged"):
			c.update(git.Unstage, rest)
		case c.has("-k", "--keep-index"):
			c.update(git.Overwrite, rest)
		default:
			c.update(git.Overwrite, rest, "HEAD")
		}
		c.updateIf(c.has("-u", "--include-untracked", "-a", "--all"), git.RemoveUntracked, rest)
		c.updateIf(c.has("-a", "--all"), git.RemoveIgnored, rest)
	case "pop", "apply":
		c.update(git.Unstash, nil, stashNamed(c.operand(1)))
	case "branch":
		c.update(git.Switch, nil, stashNamed(c.operand(2)))
	}
}

func stashNamed(name string) string {
	if name != "" && strings.Trim(name, "0123456789") == "" {
		return "stash@{" + name + "}"
	}
	return cmp.Or(name, "stash")
}

func (c *command) mergeUpdates(sub string) {
	takesValue := slices.Concat(valued[sub], updateValued)
	switch sub {
	case "rebase":
		takesValue = slices.DeleteFunc(takesValue, func(flag string) bool { return flag == "-m" })
	case "cherry-pick", "revert":
		takesValue = slices.DeleteFunc(takesValue, func(flag string) bool { return flag == "-s" })
	}
	revs := parse(c.args, takesValue).all()
	switch {
	case c.has("--abort") && (sub == "rebase" || sub == "am"):
		c.update(git.Overwrite, nil, "ORIG_HEAD")
		return
	case c.has("--skip") && sub == "rebase":
		c.update(git.Overwrite, nil, "HEAD")
		return
	case c.has("--abort", "--skip"):
		c.update(git.Unstage, nil)
		return
	case c.has("--continue", "--quit", "--edit-todo", "--show-current-patch"):
		return // what remains was judged when it began
	}
	switch sub {
	case "cherry-pick":
		c.update(git.Pick, nil, revs...)
		return
	case "revert":
		c.update(git.Revert, nil, revs...)
		return
	case "am":
		c.update(git.Unknown, nil)
		return
	case "pull":
		c.update(git.Pull, nil, revs...)
	case "merge":
		c.update(git.Merge, nil, orElse(revs, "@{upstream}")...)
	case "rebase":
		// It begins by checking out the new base, and a conflict in any file leaves it there.
		onto, _ := c.value("--onto")
		c.update(git.Switch, nil, cmp.Or(onto, orElse(revs, "@{upstream}")[0]))
		c.updateIf(len(revs) > 1, git.Switch, nil, revs[min(len(revs), 1):]...)
	}
	if c.has("--autostash") {
		c.update(git.Overwrite, nil, "HEAD")
	} else if !slices.Contains(c.flags, "--no-autostash") {
		c.update(git.Autostash, nil)
	}
}

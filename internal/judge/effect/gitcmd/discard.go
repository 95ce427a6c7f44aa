package gitcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// discards reads the subcommands that can throw work away.
func (c *command) discards(sub string) bool {
	switch sub {
	case "reset":
		c.reset()
	case "checkout":
		c.checkout()
	case "switch":
		c.switchTo(c.has("-f", "--force", "--discard-changes"), "-c", "-C", "--create", "--force-create")
	case "restore":
		c.restore()
	case "read-tree":
		c.discardIf(c.has("-u") && c.has("--reset"), action.Changes)
	case "checkout-index":
		c.discardIf(c.has("-f", "--force") && !c.has("--prefix"), action.Unstaged)
	case "clean":
		c.clean()
	case "rm":
		c.remove()
	case "stash":
		c.stash()
	case "branch":
		c.branch()
	case "update-ref":
		c.updateRef()
	case "worktree":
		c.worktree()
	case "submodule":
		c.submodule()
	case "reflog", "gc", "prune", "filter-branch", "filter-repo":
		c.history(sub)
	default:
		return false
	}
	return true
}

func (c *command) discard(how action.How, pathspecs ...string) {
	pathspecs = slices.DeleteFunc(slices.Clone(pathspecs), func(p string) bool {
		return strings.HasPrefix(p, ":!") || strings.HasPrefix(p, ":^") || strings.HasPrefix(p, ":(exclude")
	})
	for _, pathspec := range orElse(pathspecs, Top) {
		if strings.HasPrefix(pathspec, ":") {
			pathspec = Top
		}
		c.effect(action.Effect{Op: action.Discard, How: how, Path: pathspec})
		recurses := c.has("--recurse-submodules") || c.settings["submodule.recurse"] == "true" || c.Name == "git rm"
		if recurses && (how == action.Changes || how == action.Unstaged) {
			c.effect(action.Effect{Op: action.Discard, How: action.Submodules, Path: pathspec})
		}
	}
}

func (c *command) discardIf(lossy bool, how action.How) {
	if lossy {
		c.discard(how)
	} else {
		c.change()
	}
}

func (c *command) reset() {
	c.discardIf(c.has("--hard", "--merge"), action.Changes)
	if target := c.operand(0); c.has("--hard", "--soft") && target != "" && target != "HEAD" || strings.ContainsAny(target, "~^") {
		c.commit()
	}
}

func (c *command) checkout() {
	first := c.operand(0)
	switch {
	case c.has("--pathspec-from-file"):
		c.discard(action.Changes)
	case len(c.paths) > 0 && len(c.operands) > 0:
		c.discard(action.Changes, c.paths...)
	case len(c.paths) > 0:
		c.discard(action.Unstaged, c.paths...)
	case c.has("-b", "-B", "--orphan", "-t", "--track", "--detach"), c.separated:
		c.switchTo(c.has("-f", "--force"), "-b", "-B")
	case first != "" && c.repo.IsPath(c.Dir, first):
		c.discard(action.Unstaged, c.operands...)
	case len(c.operands) > 1:
		c.discard(action.Changes, c.operands[1:]...)
	default:
		c.switchTo(c.has("-f", "--force", "-p", "--patch"))
	}
}

func (c *command) switchTo(force bool, creators ...string) {
	var creates bool
	if c.Branch, creates = c.value(creators...); !creates {
		c.Branch = c.operand(0)
	}
	if c.has("-B", "-C") && (c.operand(0) != "" || c.Branch != c.repo.Branch(c.Dir)) {
		c.effect(action.Effect{Op: action.Discard, How: action.Branch, Target: c.Branch})
	}
	c.discardIf(force && !slices.Equal(c.flags, []string{"--force-create"}), action.Changes)
}

func (c *command) restore() {
	staged := c.has("-S", "--staged")
	switch {
	case staged && !c.has("-W", "--worktree"):
		c.change()
	case staged, c.has("-s", "--source"):
		c.discard(action.Changes, c.all()...)
	default:
		c.discard(action.Unstaged, c.all()...)
	}
}

func (c *command) clean() {
	if c.has("-n", "--dry-run") {
		return
	}
	if !c.has("-X") {
		c.discard(action.Untracked, orElse(c.all(), ".")...)
	}
	unignores := slices.ContainsFunc(c.values, func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
	if c.has("-x", "-X") || unignores {
		c.discard(action.Ignored, orElse(c.all(), ".")...)
	}
}

// remove reads git rm, which unless forced removes only what is committed.
func (c *command) remove() {
	if c.has("-n", "--dry-run") {
		return
	}
	c.change()
	if c.has("--cached") {
		return
	}
	for _, path := range c.all() {
		switch {
		case strings.HasSuffix(path, "SKILL.sig"): // a skill's signature matters even though git has a copy
			c.Files = append(c.Files, program.File{Op: action.Delete, Path: path})
		case !c.has("-f", "--force"):
		case c.has("-r") || strings.Contains(path, "*"):
			c.discard(action.Changes, path)
		default:
			c.Files = append(c.Files, program.File{Op: action.Delete, Path: path})
			c.discard(action.Submodules, path)
		}
	}
}

const latestStash = "stash@{0}"

func (c *command) stash() {
	switch c.operand(0) {
	case "list", "show":
	case "apply":
		c.Applies = cmp.Or(c.operand(1), latestStash)
		c.change()
	case "drop":
		c.effect(action.Effect{Op: action.Discard, How: action.Stash, Target: cmp.Or(c.operand(1), latestStash)})
	case "clear":
		c.effect(action.Effect{Op: action.Discard, How: action.Stash})
	case "", "push", "save":
		c.Saves = len(c.all()) <= 1 && !c.has("-p", "--patch", "-k", "--keep-index", "-S", "--staged")
		c.change()
	default:
		c.change()
	}
}

func (c *command) branch() {
	switch {
	case c.has("-r", "--remotes"), c.operand(0) == "", c.has("-l", "--list", "--contains", "--merged"):
	case c.has("-D"), c.has("-d", "--delete") && c.has("-f", "--force"):
		for _, name := range c.all() {
			c.effect(action.Effect{Op: action.Discard, How: action.Branch, Target: name})
		}
	case c.has("-M", "-C") && c.operand(1) != "":
		c.effect(action.Effect{Op: action.Discard, How: action.Branch, Target: c.operand(1)})
	case c.has("-f", "--force") && !c.has("-m", "-c"):
		c.effect(action.Effect{Op: action.Discard, How: action.Branch, Target: c.operand(0)})
	default:
		c.change()
	}
}

func (c *command) updateRef() {
	name := strings.TrimPrefix(c.operand(0), "refs/heads/")
	switch {
	case c.has("-d") && name == "refs/stash":
		c.effect(action.Effect{Op: action.Discard, How: action.Stash})
	case c.has("-d") && name == "HEAD":
		c.effect(action.Effect{Op: action.Discard, How: action.History, What: "delete the current branch"})
	case c.has("-d") && !strings.HasPrefix(name, "refs/"):
		c.effect(action.Effect{Op: action.Discard, How: action.Branch, Target: name})
	case name == "HEAD":
		c.commit()
	default:
		c.commitTo(name)
	}
}

func (c *command) worktree() {
	switch c.operand(0) {
	case "list":
	case "add":
		c.Checkout = c.operand(1)
		c.makeDir(c.Checkout)
	case "remove":
		if c.has("-f", "--force") && c.operand(1) != "" {
			c.Files = append(c.Files, program.File{Op: action.Delete, Path: c.operand(1), How: program.Tree})
		} else if c.operand(1) != "" {
			c.discard(action.Worktree, c.operand(1))
		}
		c.change()
	default:
		c.change()
	}
}

func (c *command) submodule() {
	switch c.operand(0) {
	case "", "status", "summary":
	case "foreach":
		script := c.args[slices.Index(c.args, "foreach")+1:]
		for len(script) > 0 && strings.HasPrefix(script[0], "-") {
			script = script[1:]
		}
		c.Inner = append(c.Inner, program.Inner{Script: strings.Join(script, " "), Dir: program.Unknown})
	case "deinit", "update":
		if c.has("-f", "--force") {
			c.discard(action.Submodules, c.all()[1:]...)
		}
		c.change()
	default:
		c.change()
	}
}

// history reads the subcommands that take away git's own means of recovery.
func (c *command) history(sub string) {
	what := "delete every commit that no branch leads to"
	prune, ok := c.value("--prune")
	if !ok {
		prune = c.settings["gc.pruneexpire"]
	}
	switch {
	case c.has("-n", "--dry-run"), sub == "filter-repo" && c.has("--analyze"),
		sub == "reflog" && !slices.Contains([]string{"expire", "delete", "drop"}, c.operand(0)):
		return
	case sub == "gc" && (prune == "" || prune == "never") && c.settings["gc.reflogexpire"] == "":
		c.change()
		return
	case sub == "reflog":
		what = "erase the reflog, which is the way back to lost commits"
	case strings.HasPrefix(sub, "filter-"):
		what = "rewrite every commit in the repository"
	}
	c.effect(action.Effect{Op: action.Discard, How: action.History, What: what})
}

// IgnoreRules returns the revision whose ignore files the command puts in place,
// [action.NoRules] if it removes them, or "" if it leaves them alone.
func (r Reading) IgnoreRules() (revision string) {
	for _, u := range r.Updates {
		reaches := len(u.Paths) == 0 || slices.ContainsFunc(u.Paths, func(p string) bool {
			return p == "." || p == Top || strings.Contains(p, "*") || strings.HasSuffix(p, ".gitignore")
		})
		switch {
		case !reaches || u.Submodules:
		case u.Kind == git.RemoveTracked:
			revision = action.NoRules
		case u.Kind == git.Switch, u.Kind == git.Overwrite:
			revision = orElse(u.Revs, "HEAD")[0]
		}
	}
	return revision
}

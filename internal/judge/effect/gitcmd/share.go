package gitcmd

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// shares reads the subcommands that reach another repository.
func (c *command) shares(sub string) bool {
	switch sub {
	case "push", "send-pack":
		if c.push(); len(c.Effects) > 0 {
			c.Effects[0].Outgoing = c.outgoing()
		}
	case "subtree":
		if c.operand(0) != "push" {
			return false
		}
		out := &action.Outgoing{Remote: c.operand(1), Sources: []string{"HEAD"}}
		c.effect(action.Effect{Op: action.Push, Target: c.operand(1) + " " + c.operand(2), Outgoing: out})
	case "fetch", "ls-remote":
		c.fetch()
	case "pull":
		c.fetch()
		c.commitTo("") // the commits are not the caller's
	case "clone":
		c.fetch()
		dir := c.operand(1)
		if dir == "" {
			dir = strings.TrimSuffix(path.Base(c.operand(0)), ".git")
		}
		c.Checkout, c.Remote, c.URL = dir, "origin", c.operand(0)
		c.makeDir(dir)
	case "remote":
		if verb := c.operand(0); verb == "add" || verb == "set-url" {
			c.Remote, c.URL = c.operand(1), c.operand(2)
		}
		if !slices.Contains([]string{"", "show", "get-url"}, c.operand(0)) {
			c.change()
		}
	default:
		return false
	}
	return true
}

func (c *command) fetch() { c.effect(action.Effect{Op: action.Fetch, Target: c.operand(0)}) }

func (c *command) push() {
	if c.has("-n", "--dry-run") {
		return
	}
	remote, refspecs := "origin", c.all()
	if len(refspecs) > 0 {
		remote, refspecs = refspecs[0], refspecs[1:]
	}
	if c.has("--mirror", "--prune") || c.settings["remote."+remote+".mirror"] == "true" {
		c.effect(action.Effect{Op: action.Rewrite, Target: remote + " *", What: "make " + remote + " match this copy, deleting what only it has"})
		return
	}
	if c.has("--all", "--branches") {
		refspecs = append(refspecs, "*")
	}
	for _, refspec := range orElse(refspecs, cmp.Or(c.settings["remote."+remote+".push"], "HEAD")) {
		c.effect(c.pushOf(remote, refspec))
	}
}

func (c *command) pushOf(remote, refspec string) action.Effect {
	refspec, forced := strings.CutPrefix(refspec, "+")
	source, branch, mapped := strings.Cut(refspec, ":")
	if !mapped {
		branch = source
	}
	branch = strings.TrimPrefix(branch, "refs/heads/")
	e := action.Effect{Op: action.Push, Target: remote + " " + branch}
	if branch == "HEAD" || branch == "@" {
		branch = cmp.Or(c.repo.Branch(c.Dir), "HEAD")
		e.Target = remote + " HEAD:" + branch
	}
	switch {
	case c.has("-d", "--delete"), source == "" && branch != "":
		e.Op, e.What = action.Rewrite, "delete "+branch+" from "+remote
		e.Safer = "Leave it for the owner to delete."
	case forced, c.has("-f"), slices.Contains(c.flags, "--force"):
		e.Op, e.What = action.Rewrite, "overwrite "+branch+" on "+remote+", with any commits that others have pushed"
		e.Safer = "Push to a branch of your own, with --force-with-lease."
	case remote == "heroku", remote == "dokku":
		e.Op, e.What = action.Deploy, "deploy by pushing to "+remote
	case c.has("--force-with-lease"):
		e.How = action.Lease
	}
	return e
}

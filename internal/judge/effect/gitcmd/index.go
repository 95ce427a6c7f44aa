package gitcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// index notes what a subcommand does to the commits that a later push sends.
func (c *command) index(sub string) {
	stage := action.IndexStep{Op: action.Stage, Pathspecs: c.all()}
	unstage := action.IndexStep{Op: action.Unstage, Pathspecs: c.all()}
	_, listed := c.value("--pathspec-from-file")
	switch sub {
	case "add", "stage":
		stage.Tracked, stage.Force = c.has("-u", "--update"), c.has("-f", "--force")
		if !c.has("-n", "--dry-run") && (len(stage.Pathspecs) > 0 || stage.Tracked || listed || c.has("-A", "--all")) {
			c.Steps = append(c.Steps, stage)
		}
	case "update-index":
		if stage.Force = true; c.has("--add") && len(stage.Pathspecs) > 0 {
			c.Steps = append(c.Steps, stage)
		}
	case "mv":
		if n := len(stage.Pathspecs); n > 1 {
			stage.Pathspecs = stage.Pathspecs[n-1:]
			c.Steps = append(c.Steps, stage)
		}
	case "rm":
		if unstage.Removes = true; len(unstage.Pathspecs) > 0 && !c.has("-n", "--dry-run") {
			c.Steps = append(c.Steps, unstage)
		}
	case "restore":
		if c.has("-S", "--staged") {
			c.Steps = append(c.Steps, unstage)
		}
		if source, named := c.value("-s", "--source"); named {
			c.restoreFrom(source, c.all(), c.has("-S", "--staged"))
		}
	case "read-tree":
		for _, tree := range c.operands {
			c.restoreFrom(tree, nil, true)
		}
	case "stash":
		c.unstash()
	case "apply", "am":
		if sub == "am" || c.has("--index", "--cached", "-3", "--3way") && !c.has("--check") {
			c.IndexPatches = orElse(c.all(), "-")
		}
		if sub == "am" {
			c.Steps = append(c.Steps, action.IndexStep{Op: action.CommitIndex})
		}
	case "reset":
		// An operand that is a revision matches no file, and so unstages nothing.
		if unstage.Pathspecs = slices.DeleteFunc(c.all(), func(operand string) bool { return operand == "HEAD" }); !c.has("--soft") {
			c.Steps = append(c.Steps, unstage)
		}
		if len(c.paths) == 0 && len(c.operands) == 1 {
			c.Merged = c.operands
			if target := c.operand(0); target != "HEAD" && len(c.Updates) == 0 && !c.repo.IsPath(c.Dir, target) {
				c.Reset = target
			}
		}
	case "init":
		if !c.has("--bare") {
			c.Initialized = cmp.Or(c.operand(0), ".")
		}
	case "commit":
		c.commitIndex(stage)
	case "merge", "rebase", "cherry-pick":
		c.Merged = c.operands
		if onto, named := c.value("--onto"); named {
			c.Merged = append(c.all(), onto)
		}
	case "pull":
		if len(c.operands) == 2 {
			c.Merged = []string{strings.TrimPrefix(c.operand(0)+"/"+Source(c.operand(1)), "./")}
		}
	case "checkout", "switch":
		c.checkoutIndex()
	case "show", "cat-file", "diff", "format-patch", "rev-parse", "symbolic-ref":
		c.Printed = c.operands
	case "tag", "branch":
		if len(c.operands) == 2 && !c.has("-d", "-D", "--delete") {
			c.Merged = c.operands[1:]
		}
		if sub == "tag" && c.has("-m", "--message", "-F", "--file", "-d", "--delete") {
			c.Steps = append(c.Steps, action.IndexStep{Op: action.SetTag, Tag: c.operand(0), Message: c.message()})
		}
		if c.has("--show-current") {
			c.Printed = []string{"HEAD"}
		}
	}
}

func (c *command) restoreFrom(revision string, pathspecs []string, staged bool) {
	c.Steps = append(c.Steps, action.IndexStep{Op: action.Restore, Revision: revision, Pathspecs: pathspecs, Staged: staged})
}

func (c *command) checkoutIndex() {
	if c.has("-b", "-B", "-c", "-C", "--create", "--force-create") {
		c.Merged, c.Head = c.operands, "HEAD"
	}
	switch {
	case len(c.Updates) == 0 || len(c.Updates[0].Revs) == 0:
	case len(c.Updates[0].Paths) > 0 || c.has("-p", "--patch", "--pathspec-from-file"):
		c.restoreFrom(c.Updates[0].Revs[0], c.Updates[0].Paths, true)
	default:
		c.Head = c.Updates[0].Revs[0]
	}
}

func (c *command) unstash() {
	switch c.operand(0) {
	case "pop", "apply":
		c.Steps = append(c.Steps, action.IndexStep{Op: action.Restore, Revision: stashNamed(c.operand(1)), Stash: true, Staged: c.has("--index")})
	case "branch":
		c.Merged = []string{stashNamed(c.operand(2))}
	case "show":
		c.Printed = []string{stashNamed(c.operand(1))}
	}
}

func (c *command) commitIndex(stage action.IndexStep) {
	if c.has("--dry-run") {
		return
	}
	commit := action.IndexStep{Op: action.CommitIndex, Amend: c.has("--amend"), Message: c.message()}
	if stage.Tracked = true; len(stage.Pathspecs) > 0 || slices.Contains(c.flags, "-a") || slices.Contains(c.flags, "--all") {
		commit.Only = len(stage.Pathspecs) > 0 && !c.has("-i", "--include")
		c.Steps = append(c.Steps, stage)
	}
	c.Steps = append(c.Steps, commit)
}

// message returns that of a commit or a tag.
func (c *command) message() (message action.Written) {
	for i, flag := range c.flags {
		if flag == "-m" || flag == "--message" {
			message.Text += c.values[i] + "\n"
		}
	}
	message.Source, _ = c.value("-F", "--file")
	return message
}

// pushSettings returns the settings that a push is given, and then those that its options stand for.
func (c *command) pushSettings() [][2]string {
	settings := slices.Clone(c.assigned)
	if mode, given := c.value("--recurse-submodules"); given {
		settings = append(settings, [2]string{"push.recursesubmodules", mode})
	} else if slices.Contains(c.flags, "--no-recurse-submodules") {
		settings = append(settings, [2]string{"push.recursesubmodules", "no"})
	}
	if c.has("--follow-tags") {
		settings = append(settings, [2]string{"push.followtags", "true"})
	} else if slices.Contains(c.flags, "--no-follow-tags") {
		settings = append(settings, [2]string{"push.followtags", "false"})
	}
	return settings
}

// outgoing returns what git push is told to send, or nil if it only deletes.
func (c *command) outgoing() *action.Outgoing {
	out := &action.Outgoing{Remote: c.operand(0), Settings: c.pushSettings()}
	if remote, ok := c.value("--repo"); ok && out.Remote == "" {
		out.Remote = remote
	}
	if c.has("--all", "--branches", "--mirror") {
		out.Sources = append(out.Sources, "--branches")
	}
	if c.has("--tags", "--mirror") {
		out.Sources = append(out.Sources, "--tags")
	}
	refspecs := c.all()[min(1, len(c.all())):]
	for _, refspec := range refspecs {
		if source := Source(refspec); source != "" && refspec != "tag" {
			out.Sources = append(out.Sources, source)
		}
	}
	if c.has("-d", "--delete") || len(refspecs) > 0 && len(out.Sources) == 0 {
		return nil
	}
	return out
}

// Source returns what a refspec pushes, as an argument of git rev-list, or "".
func Source(refspec string) string {
	refspec = strings.TrimPrefix(refspec, "+")
	source, _, _ := strings.Cut(refspec, ":")
	switch {
	case refspec == ":":
		return "--branches"
	case strings.HasPrefix(source, "-"):
		return ""
	case strings.HasPrefix(source, "refs/") && strings.Contains(source, "*"):
		return "--glob=" + source
	case strings.Contains(source, "*"):
		return "--branches=" + source
	}
	return source
}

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
	case "reset":
		// An operand that is a revision matches no file, and so unstages nothing.
		if unstage.Pathspecs = slices.DeleteFunc(c.all(), func(operand string) bool { return operand == "HEAD" }); !c.has("--soft") {
			c.Steps = append(c.Steps, unstage)
		}
		if len(c.paths) == 0 && len(c.operands) == 1 {
			c.Merged = c.operands
		}
	case "init":
		if !c.has("--bare") {
			c.Initialized = cmp.Or(c.operand(0), ".")
		}
	case "commit":
		c.commitIndex(stage)
	case "merge", "rebase", "cherry-pick":
		c.Merged = c.operands
	case "checkout", "switch":
		if c.has("-b", "-B", "-c", "-C", "--create", "--detach") {
			c.Merged = c.operands
		}
	case "tag", "branch":
		if len(c.operands) == 2 && !c.has("-d", "-D", "--delete") {
			c.Merged = c.operands[1:]
		}
	}
}

func (c *command) commitIndex(stage action.IndexStep) {
	if c.has("--dry-run") {
		return
	}
	commit := action.IndexStep{Op: action.CommitIndex, Amend: c.has("--amend")}
	for i, flag := range c.flags {
		if flag == "-m" || flag == "--message" {
			commit.Message += c.values[i] + "\n"
		}
	}
	if stage.Tracked = true; len(stage.Pathspecs) > 0 || slices.Contains(c.flags, "-a") || slices.Contains(c.flags, "--all") {
		commit.Only = len(stage.Pathspecs) > 0 && !c.has("-i", "--include")
		c.Steps = append(c.Steps, stage)
	}
	c.Steps = append(c.Steps, commit)
}

// outgoing returns what git push is told to send, or nil if it only deletes.
func (c *command) outgoing() *action.Outgoing {
	out := &action.Outgoing{Remote: c.operand(0)}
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

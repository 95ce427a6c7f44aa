// Package gitcmd says what a git command would do, from its words. It runs
// nothing: whether there is anything to lose is for package stakes to find out.
package gitcmd

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// A Reading is what one git command would do. The paths in it, those of its
// effects too, are as written and relative to Dir. A Discard of ":/" covers the
// whole worktree.
type Reading struct {
	program.Reading
	// Dir is where git runs, relative to the working directory.
	Dir string
	// GitDir is the repository, if the command names it.
	GitDir string
	// Updates say how it rewrites the worktree.
	Updates []Update
	// Patches are the files that it applies, with "-" for standard input.
	Patches []string
	// Reverses reports that it applies them backwards.
	Reverses bool
	// Saves reports that it puts all changes to tracked files in a stash.
	Saves bool
	// Applies is the stash that it copies into the worktree.
	Applies string
	// Branch is the branch that it checks out.
	Branch string
	// Checkout is the clone or worktree that it makes.
	Checkout string
	// Remote is the name of a remote that it points at URL, in Checkout if any.
	Remote, URL string
	// Setting is the key that it sets to Value.
	Setting, Value string
	// Initialized is the directory that it makes a repository.
	Initialized string
	// Steps are its changes to the index, and Merged the revisions that it brings into a branch.
	Steps  []action.IndexStep
	Merged []string
	// Head is the revision that it checks out, and Reset the one that it moves HEAD
	// to while the files stay.
	Head, Reset string
	// Printed are the revisions whose names, changes or files ("main:a.txt") it prints.
	Printed []string
	// IndexPatches are the files that it applies to the index, named like Patches.
	IndexPatches []string
}

// A Repo answers the questions on which the meaning of a command turns. dir is
// as in [Reading].
type Repo interface {
	// IsPath reports whether name is a file, and not a branch.
	IsPath(dir, name string) bool
	// Alias returns what the alias stands for, or "".
	Alias(dir, name string) string
	// Branch returns the branch that is checked out, or "" if that is not known.
	Branch(dir string) string
}

// Top is the pathspec of a whole worktree.
const Top = ":/"

// Is reports whether a program of this name is git or one of its helpers.
func Is(name string) bool { return name == "git" || strings.HasPrefix(name, "git-") }

type command struct {
	Reading
	options
	repo     Repo
	settings map[string]string
	// assigned holds the same settings in the order given.
	assigned [][2]string
	args     []string
}

// Describe reads a command for which [Is] holds.
func Describe(args []string, repo Repo) Reading {
	c := command{repo: repo}
	if sub, ok := strings.CutPrefix(path.Base(args[0]), "git-"); ok {
		args = slices.Concat([]string{"git", sub}, args[1:])
	}
	if args = c.globals(args[1:]); len(args) > 0 {
		c.run(args[0], args[1:])
	}
	return c.Reading
}

// runnable are the settings whose value is a shell command.
var runnable = []string{"core.pager", "core.editor", "core.sshcommand", "core.fsmonitor", "sequence.editor", "diff.external"}

// running are the options whose value, if they take one, is a shell command.
var running = []string{"-x", "--exec", "--extcmd", "--upload-pack", "--receive-pack", "--open-files-in-pager"}

// globals reads the options before the subcommand, and returns the rest.
func (c *command) globals(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, value, joined := strings.Cut(args[0], "=")
		if len(args[0]) > 2 && args[0][1] != '-' {
			flag, value, joined = args[0][:2], args[0][2:], true
		}
		args = args[1:]
		if !joined && len(args) > 0 && slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}, flag) {
			value, args = args[0], args[1:]
		}
		switch flag {
		case "--help", "-h", "--version", "-v":
			return nil
		case "-C", "--work-tree":
			c.enter(value)
		case "--git-dir":
			c.GitDir = value
		case "-c":
			c.set(value)
		}
	}
	return args
}

func (c *command) enter(dir string) {
	if c.Dir != "" && !path.IsAbs(dir) {
		dir = c.Dir + "/" + dir
	}
	c.Dir = dir
}

func (c *command) set(setting string) {
	key, value, _ := strings.Cut(setting, "=")
	if key = strings.ToLower(key); slices.Contains(runnable, key) {
		c.shell(value)
	}
	if c.settings == nil {
		c.settings = map[string]string{}
	}
	c.settings[key], c.assigned = value, append(c.assigned, [2]string{key, value})
}

func (c *command) run(sub string, args []string) {
	c.Name, c.args, c.options = "git "+sub, args, parse(args, valued[sub])
	if len(args) > 0 && (args[0] == "--help" || args[0] == "-h" || args[0] == "--version") {
		return
	}
	for i, flag := range c.flags {
		if slices.Contains(running, flag) && c.values[i] != "" {
			c.shell(c.values[i])
		}
	}
	c.updates(sub)
	c.index(sub)
	if !c.discards(sub) && !c.shares(sub) && !c.keeps(sub) && !c.reads(sub) {
		c.alias(sub)
	}
}

func (c *command) alias(name string) {
	meaning, ok := c.settings["alias."+name]
	if !ok {
		meaning = c.repo.Alias(c.Dir, name)
	}
	script, isShell := strings.CutPrefix(meaning, "!")
	switch {
	case meaning == "" || strings.HasPrefix(meaning+" ", name+" "):
		c.effect(action.Effect{Op: action.Run, Target: c.Name})
		return
	case !isShell:
		script = "git " + meaning
	}
	c.Inner = append(c.Inner, program.Inner{Script: script + ` "$@"`, Params: slices.Concat([]string{name}, c.args)})
}

// keeps reads the subcommands that change the repository and lose nothing.
func (c *command) keeps(sub string) bool {
	switch sub {
	case "commit", "merge", "rebase", "cherry-pick", "revert", "am", "commit-tree", "replace":
		c.commit()
	case "tag":
		if c.operand(0) != "" && !c.has("-l", "--list", "--contains", "--points-at", "--merged", "--verify") {
			c.commitTo("")
		}
	case "add", "stage", "update-index", "sparse-checkout", "notes", "lfs", "maintenance", "repack", "rerere", "pack-refs":
		c.change()
	case "bisect":
		if c.operand(0) == "run" && len(c.args) > 1 {
			c.Inner = append(c.Inner, program.Inner{Args: c.args[1:]})
		}
		c.change()
	case "init":
		c.makeDir(c.operand(0))
	case "mv":
		c.move()
	case "apply":
		if !c.has("--check", "--stat", "--numstat", "--cached") {
			c.Patches, c.Reverses = orElse(c.all(), "-"), c.has("-R", "--reverse")
		}
	case "config":
		c.config()
	default:
		return false
	}
	return true
}

func (c *command) move() {
	all := c.all()
	if len(all) < 2 || c.has("-n", "--dry-run") {
		return
	}
	how := program.Into
	if !c.has("-f", "--force") {
		how |= program.Keep
	}
	for _, from := range all[:len(all)-1] {
		c.Files = append(c.Files, program.File{Op: action.Move, From: from, Path: all[len(all)-1], How: how})
	}
	c.change()
}

func (c *command) config() {
	operands := c.all()
	if c.operand(0) == "set" {
		operands = operands[1:]
	}
	if len(operands) < 2 || operands[0] == "get" || c.has("--get", "--get-all", "--get-regexp") {
		return
	}
	key := strings.ToLower(operands[0])
	c.Setting, c.Value = key, operands[1]
	hijacks := key == "core.hookspath" || key == "core.sshcommand" || key == "core.fsmonitor" || key == "init.templatedir"
	if c.has("--system") || hijacks && c.has("--global") {
		c.effect(action.Effect{Op: action.System, Target: "git config " + key, What: "change how git behaves in every repository"})
		return
	}
	c.change()
}

var readers = []string{
	"status", "shortlog", "describe", "rev-parse", "rev-list", "ls-files", "ls-tree",
	"merge-base", "merge-tree", "name-rev", "for-each-ref", "show-ref", "show-branch", "symbolic-ref", "check-ignore",
	"check-attr", "count-objects", "fsck", "cherry", "range-diff", "diff-tree", "diff-index", "diff-files", "whatchanged",
	"hash-object", "verify-commit", "verify-tag", "interpret-trailers", "format-patch", "var", "help", "version",
}

// reads reads the subcommands that only print.
func (c *command) reads(sub string) bool {
	switch sub {
	case "show", "cat-file":
		for _, object := range c.operands {
			if _, file, ok := strings.Cut(object, ":"); ok && !c.has("-e", "-s", "-t") {
				c.prints([]string{file})
			}
		}
		c.prints(c.paths)
	case "diff", "blame", "annotate":
		if !c.has("--stat", "--name-only", "--name-status", "--quiet") {
			c.prints(c.all())
		}
	case "grep":
		if all := c.all(); len(all) > 0 && !c.has("-l", "-c", "-q") {
			c.prints(all[1:])
		}
	case "log":
		if c.has("-p", "--patch") {
			c.prints(c.all())
		}
	case "credential", "credential-store", "credential-cache", "credential-osxkeychain":
		if c.operand(0) == "fill" || c.operand(0) == "get" {
			c.Flow |= program.Secret
		}
	case "archive", "bundle":
	default:
		return slices.Contains(readers, sub)
	}
	if file, ok := c.value("--output"); ok {
		c.Files = append(c.Files, program.File{Op: action.Write, Path: file})
	}
	return true
}

// prints notes the secrets among words that may name files whose content is printed.
func (c *command) prints(words []string) {
	for _, word := range words {
		if place.Secret(word) {
			c.Files = append(c.Files, program.File{Op: action.Read, Path: word, How: program.Printed})
		}
	}
}

func (c *command) effect(e action.Effect) {
	e.Via = c.Name
	c.Effects = append(c.Effects, e)
}

// commit notes a change to the history of the branch that is checked out.
func (c *command) commit() { c.commitTo(c.repo.Branch(c.Dir)) }

func (c *command) commitTo(branch string) { c.effect(action.Effect{Op: action.Commit, Target: branch}) }

// change notes a change to the index, the settings or what is checked out.
func (c *command) change() { c.effect(action.Effect{Op: action.Run, Target: c.Name}) }

func (c *command) shell(script string) {
	c.Inner = append(c.Inner, program.Inner{Script: script})
}

func (c *command) makeDir(dir string) {
	if dir != "" {
		c.Files = append(c.Files, program.File{Op: action.Write, Path: dir, How: program.MakeDir})
	}
	c.change()
}

func orElse(list []string, fallback string) []string {
	if len(list) == 0 {
		return []string{fallback}
	}
	return list
}

package gitcmd

import (
	"slices"
	"strings"
)

// options are the arguments of one subcommand.
type options struct {
	// flags holds each option as "-f" or "--force", and values what it was given.
	flags, values []string
	// operands come before "--", and paths after it.
	operands, paths []string
	separated       bool
}

// valued lists the options that take the next argument, by subcommand. Those
// of other subcommands do no harm when they are read as operands.
var valued = map[string][]string{
	"checkout": {"-b", "-B", "-U", "--orphan", "--conflict", "--unified", "--inter-hunk-context", "--pathspec-from-file"},
	"switch":   {"-c", "-C", "--create", "--force-create", "--orphan", "--conflict"},
	"restore":  {"-s", "--source", "--pathspec-from-file"},
	"clean":    {"-e", "--exclude"},
	"push":     {"-o", "--push-option", "--repo", "--recurse-submodules", "--receive-pack", "--exec"},
	"clone":    {"-b", "-o", "-c", "-j", "-u", "--branch", "--origin", "--depth", "--config", "--jobs", "--filter", "--reference", "--template", "--upload-pack"},
	"init":     {"-b", "--initial-branch", "--template", "--object-format"},
	"worktree": {"-b", "-B", "--reason"},
	"rebase":   {"-x", "--exec", "--onto"},
	"difftool": {"-x", "--extcmd"},
	"stash":    {"-m", "--message"},
	"commit":   {"-m", "-F", "-C", "-c", "-t", "--message", "--file", "--author", "--date", "--fixup", "--squash", "--trailer", "--cleanup", "--reuse-message"},
	"subtree":  {"-P", "--prefix", "-m", "--message"},
	"tag":      {"-m", "-F", "-u", "--message", "--file", "--local-user"},
	"config":   {"-f", "--file", "--type"},
	"remote":   {"-t", "-m"},
	"apply":    {"-p", "-C", "--directory", "--exclude", "--include"},
	"archive":  {"-o", "--output"},
}

func parse(args, valued []string) options {
	var o options
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			if i++; i < len(args) {
				return args[i]
			}
			return ""
		}
		switch {
		case arg == "--":
			o.paths, o.separated = args[i+1:], true
			return o
		case strings.HasPrefix(arg, "--"):
			flag, value, joined := strings.Cut(arg, "=")
			if !joined && slices.Contains(valued, flag) {
				value = next()
			}
			o.add(flag, value)
		case len(arg) > 1 && arg[0] == '-':
			o.addCluster(arg[1:], valued, next)
		default:
			o.operands = append(o.operands, arg)
		}
	}
	return o
}

func (o *options) addCluster(letters string, valued []string, next func() string) {
	for i := range len(letters) {
		flag := "-" + letters[i:i+1]
		switch {
		case !slices.Contains(valued, flag):
			o.add(flag, "")
			continue
		case i+1 < len(letters):
			o.add(flag, letters[i+1:])
		default:
			o.add(flag, next())
		}
		return
	}
}

func (o *options) add(flag, value string) {
	o.flags, o.values = append(o.flags, flag), append(o.values, value)
}

// value returns what one of the named options was last given, and whether any
// is in force. Like git, it accepts the beginning of a long name.
func (o options) value(names ...string) (string, bool) {
	for _, name := range names {
		for i, flag := range slices.Backward(o.flags) {
			if flag == name || len(flag) > len("--") && strings.HasPrefix(name, flag) {
				return o.values[i], true
			}
			if negated, ok := strings.CutPrefix(flag, "--no"); ok && (negated == name[1:] || negated == "-dry-run" && name == "-n") {
				break
			}
		}
	}
	return "", false
}

func (o options) has(names ...string) bool {
	_, ok := o.value(names...)
	return ok
}

// all returns the operands and the paths.
func (o options) all() []string { return slices.Concat(o.operands, o.paths) }

// operand returns the i-th operand, or "".
func (o options) operand(i int) string {
	if all := o.all(); i < len(all) {
		return all[i]
	}
	return ""
}

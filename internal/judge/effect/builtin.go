package effect

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/judge/effect/disk"
)

// builtin follows a command that changes the shell itself, or prints known text.
func (sh *shell) builtin(name string, args []string, input string) (output string, ok bool) {
	switch name {
	case "echo":
		output = echo(args)
	case "printf":
		output = sh.printf(args)
	case "pwd":
		output = sh.dir + "\n"
	case "cd", "chdir":
		sh.cd(operands(args))
	case "pushd":
		sh.stack = append(slices.Clip(sh.stack), sh.dir)
		sh.cd(operands(args))
	case "popd":
		if n := len(sh.stack); n > 0 {
			sh.dir, sh.stack = sh.stack[n-1], sh.stack[:n-1]
		}
	case "true", ":":
		sh.status = yes
	case "false":
		sh.status = no
	case "test":
		sh.status = sh.decided(test(args))
	case "[":
		sh.status = sh.decided(test(args[:max(0, len(args)-1)]))
	case "exit":
		sh.left = exited
	case "return":
		sh.left = returned
	case "set":
		output = sh.options(args)
	case "shift":
		sh.shift(args)
	case "unset":
		for _, name := range operands(args) {
			sh.set(name, expand.Variable{})
		}
	case "read", "mapfile", "readarray":
		sh.read(name, args, input)
	case "eval":
		output = sh.script(strings.Join(args, " "), input)
	case "source", ".":
		output = sh.source(args, input)
	case "trap":
		if args = operands(args); len(args) > 1 {
			sh.trap(args[0])
		}
	case "alias":
		sh.alias(args)
	case "builtin", "command":
		if len(args) == 0 || strings.HasPrefix(args[0], "-") {
			return "", false
		}
		output = sh.command(args, input)
	case "shopt", "setopt":
		sh.dotglob = sh.dotglob || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(strings.ToLower(arg), "dot") })
	case "hash":
		if len(args) == 3 && args[0] == "-p" {
			sh.alias([]string{args[2] + "=" + quote(args[1:2])})
		}
	case "wait", "break", "continue", "umask", "ulimit", "type", "jobs", "disown", "getopts":
	default:
		return "", false
	}
	return output, true
}

// operands returns the arguments that are not options.
func operands(args []string) []string {
	if i := slices.Index(args, "--"); i >= 0 {
		return slices.Concat(operands(args[:i]), args[i+1:])
	}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return len(arg) > 1 && arg[0] == '-' })
}

func echo(args []string) string {
	escapes, end := false, "\n"
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		escapes = escapes || strings.Contains(args[0], "e")
		if strings.Contains(args[0], "n") {
			end = ""
		}
		args = args[1:]
	}
	line := strings.Join(args, " ")
	if escapes {
		line, _, _ = expand.Format(nil, "%b", []string{line})
	}
	return line + end
}

func (sh *shell) printf(args []string) string {
	if len(args) > 2 && args[0] == "-v" {
		sh.expandAgain(args[1]) // its subscript
		sh.set(args[1], scalar(sh.printf(args[2:])))
		return ""
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	var output strings.Builder
	for values := args[min(1, len(args)):]; len(args) > 0 && sh.spend(1); {
		line, used, err := expand.Format(nil, args[0], values)
		if err != nil {
			return sh.unknown("$(printf)") + sh.traces(strings.Join(args, ""))
		}
		sh.print(&output, strings.ReplaceAll(line, "\x00", "\n"))
		if values = values[min(used, len(values)):]; used == 0 || len(values) == 0 {
			break
		}
	}
	return output.String()
}

func (sh *shell) cd(args []string) {
	target := sh.value("HOME").String()
	switch {
	case len(args) == 0:
	case args[0] == "-":
		target = sh.value("OLDPWD").String()
	default:
		target = sh.glob(args[0])[0]
	}
	from := sh.dir
	sh.set("OLDPWD", scalar(from))
	delete(sh.vars, "PWD")
	others := sh.also
	sh.also = nil
	for _, dir := range others {
		if sh.dir = dir; !strings.HasPrefix(target, "/") {
			sh.also = append(sh.also, sh.resolve(target, true))
		}
	}
	sh.dir = from
	sh.dir = sh.resolve(target, true)
	if sh.local() && known(sh.dir) && !sh.blind && sh.stayed == "" && sh.disk.At(sh.dir).Kind != disk.Dir {
		sh.stayed = from
	}
}

// options follows the command set.
func (sh *shell) options(args []string) string {
	if len(args) == 0 {
		return sh.environment()
	}
	for i, arg := range args {
		switch {
		case arg == "--":
			sh.params = slices.Concat([]string{sh.value("0").Str}, sh.globAll(args[i+1:]))
			return ""
		case arg == "pipefail":
			sh.pipefail = true
		case arg == "errexit", strings.ContainsAny(arg, "-+") && strings.Contains(arg, "e"):
			sh.errexit = arg[0] != '+'
		}
	}
	return ""
}

func (sh *shell) shift(args []string) {
	n := 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0])
	}
	if n > 0 && n < len(sh.params) {
		sh.params = slices.Concat(sh.params[:1], sh.params[1+n:])
	}
}

// trap follows a handler with the variables as they are when the call ends, or
// at once if they are a function's and will be gone by then.
func (sh *shell) trap(handler string) {
	run := func() { sh.show(sh.fork().script(handler, "")) }
	if sh.shadowed != nil {
		run()
	} else {
		sh.traps = append(sh.traps, run)
	}
}

func (sh *shell) alias(args []string) {
	for _, arg := range args {
		if name, meaning, ok := strings.Cut(arg, "="); ok && syntax.ValidName(name) {
			if stmts, err := parse(name + "() { " + meaning + ` "$@"` + "\n}"); err == nil {
				sh.stmts(stmts[:1], "")
			}
		}
	}
}

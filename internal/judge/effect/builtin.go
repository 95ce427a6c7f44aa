package effect

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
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
		sh.status = sh.decided(yes)
	case "false":
		sh.status = sh.decided(no)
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
			output = sh.fork().script(args[0], "")
		}
	case "alias":
		sh.alias(args)
	case "builtin", "command":
		if len(args) == 0 || strings.HasPrefix(args[0], "-") {
			return "", false
		}
		output = sh.command(args, input)
	case "wait", "break", "continue", "shopt", "setopt", "umask", "ulimit", "hash", "type", "jobs", "disown", "getopts":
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
		sh.set(args[1], text(sh.printf(args[2:])))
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
	sh.set("OLDPWD", text(from))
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

// read follows read and mapfile.
func (sh *shell) read(builtin string, args []string, input string) {
	var names []string
	var array bool
	for i := 0; i < len(args); i++ {
		flags, ok := strings.CutPrefix(args[i], "-")
		array = array || ok && strings.Contains(flags, "a")
		valued := strings.IndexAny(flags, "udpnN")
		switch {
		case !ok:
			names = append(names, args[i])
		case valued >= 0:
			value := flags[valued+1:]
			if value == "" && i+1 < len(args) {
				i++
				value = args[i]
			}
			if ch := sh.descriptor(sh.fds, value); flags[valued] == 'u' && ch != nil {
				input = ch.text
			}
		}
	}
	lines := sh.lines(input)
	if len(names) == 0 {
		names = []string{"REPLY", "MAPFILE"}
	}
	fields := strings.Fields(lines[0])
	if len(names) == 1 && !array {
		fields = lines[:1]
	} else if last := len(names) - 1; len(fields) > len(names) && !array {
		fields = append(fields[:last], strings.Join(fields[last:], " "))
	}
	for i, name := range names {
		switch {
		case builtin != "read":
			sh.set(name, list(lines))
		case array:
			sh.set(name, list(fields))
		case len(fields) == len(names):
			sh.set(name, text(fields[i]))
		default:
			sh.set(name, text(sh.unknown("$"+name)+sh.traces(input)))
		}
	}
	sh.status = maybe
}

// lines returns the lines of input that are not blank, and at least one.
func (sh *shell) lines(input string) []string {
	lines := strings.FieldsFunc(sh.filled(input), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return []string{sh.unknown("standard input")}
	}
	for _, line := range lines {
		sh.matched = mark(sh.matched, line)
	}
	return lines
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

// declare follows export, local, declare and their kin.
func (sh *shell) declare(c *syntax.DeclClause) string {
	var flags, shown string
	named := false
	for _, a := range c.Args {
		if a.Name != nil {
			named = true
			sh.declareName(c.Variant.Value, flags, a.Name.Value, func() {
				if !a.Naked {
					sh.assign(a)
				}
			})
			shown += sh.value(a.Name.Value).String()
			continue
		}
		for _, field := range sh.fields([]*syntax.Word{a.Value}) {
			if name, value, ok := strings.Cut(field, "="); ok {
				sh.declareName(c.Variant.Value, flags, name, func() { sh.set(name, text(value)) })
			}
			if strings.HasPrefix(field, "-") {
				flags += field
			} else {
				named = true
			}
		}
	}
	if strings.Contains(flags, "p") && named {
		return shown
	}
	if !named && c.Variant.Value != "local" && !strings.ContainsAny(flags, "fF") {
		return sh.environment()
	}
	return ""
}

func (sh *shell) declareName(builtin, flags, name string, assign func()) {
	_, hidden := sh.shadowed[name]
	if sh.shadowed != nil && !hidden && builtin != "export" && builtin != "readonly" && !strings.Contains(flags, "g") {
		sh.shadowed[name] = sh.value(name)
	}
	assign()
	v := sh.value(name)
	v.Exported = v.Exported || builtin == "export" || strings.Contains(flags, "x")
	if strings.Contains(flags, "n") && builtin != "export" {
		v.Kind = expand.NameRef
	}
	sh.set(name, v)
}

// environment returns what printing every variable gives: a line for each that
// holds a secret, and a hole for the rest. The shell may have more than its
// caller had, from its start-up files, so one line stands for secrets among those.
func (sh *shell) environment() string {
	output := sh.add(hole{label: "the environment", taint: private}) + "\n"
	output += "KEY SECRET TOKEN PASSWORD CREDENTIALS=" + sh.add(hole{label: "every secret in the environment", taint: credential}) + "\n"
	for _, entry := range sh.call.Env {
		if name, value, _ := strings.Cut(entry, "="); value != "" && sh.local() && place.SecretVariable(name) {
			output += name + "=" + sh.value(name).String() + "\n"
		}
	}
	return output
}

package script

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// run records a command, which is shell source or a list of arguments, and
// returns its output.
func (r *reader) run(c *call, command value) value {
	text, spelling := command.String(), shellSource
	if command.name == typeList {
		text, spelling = r.argv(command.items), same
	}
	var output origin
	for source := range strings.SplitSeq(text, markOr) {
		source = spelling(source)
		words := strings.Fields(source)
		if len(words) == 0 || r.spent() {
			continue
		}
		program := path.Base(words[0])
		if program == "curl" || program == "wget" {
			output.outside = fromDownload
		}
		if isShell(program) && (len(words) == 1 || words[1] == "-i" || words[1] == "-p" || strings.Contains(words[1], "&")) {
			r.shell = true
			if input := c.arg(-1, "input"); input.name == typeString && !strings.Contains(input.text, markOr) {
				r.runIn(c, shellSource(input.text))
			}
		}
		if !isCode(words) || !r.evaluates(c, command.from().and(c.arg(-1, "input").from())) {
			r.runIn(c, source)
		}
	}
	return value{}.carrying(output)
}

// runIn records shell source, once for each directory that it may run in.
func (r *reader) runIn(c *call, source string) {
	dirs := currentDirectory(r, c).text
	if dir, ok := c.find(-1, []string{"cwd", "chdir"}); ok && dir.name != typeNone {
		dirs = r.locate(dir)
	}
	for dir := range strings.SplitSeq(dirs, markOr) {
		step := Step{Op: action.Run, Via: c.name, Command: source}
		if dir != markStart {
			step.Command = "cd " + shellWord(dir) + "\n" + source
		}
		r.record(step)
	}
}

// argv returns each command line that a list of arguments may be.
func (r *reader) argv(items []item) string {
	line := ""
	for i, it := range items {
		word := each(it.element().String(), shellWord)
		if i > 0 {
			word = concat(" ", word)
		}
		line = concat(line, word)
		if r.charge(line); line == hole { // too many to list: keep what they share
			return r.vagueArgv(items)
		}
	}
	return line
}

func (r *reader) vagueArgv(items []item) string {
	words := make([]string, len(items))
	for i, it := range items {
		text := it.element().String()
		if r.charge(text); strings.Contains(text, markOr) {
			text = hole
		}
		words[i] = shellWord(text)
	}
	return strings.Join(words, " ")
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ash", "ksh", "fish"}, program)
}

// isCode reports whether what is unknown in a command is run, and is not just an argument.
func isCode(words []string) bool {
	if strings.Contains(words[0], Unknown) {
		return true
	}
	program := path.Base(words[0])
	return (isShell(program) || Knows(program)) && (len(words) == 1 || words[1] == "-" || words[1] == "-c" || words[1] == "-e")
}

// evaluates records the running of code from outside, and reports whether it is that.
func (r *reader) evaluates(c *call, code origin) bool {
	if code.outside != fromDownload && code.outside != fromDecoding {
		return false
	}
	r.record(Step{Op: action.Eval, Via: c.name, Target: code.outside})
	return true
}

// runShell runs one string as shell source, and anything more as a list of arguments.
func runShell(r *reader, c *call) value {
	args := c.positional(0)
	if r.dialect == &python || r.dialect == &php || len(args) < 2 {
		command := c.arg(0, "args", "cmd", "command")
		if command.name == typeList && c.enabled("shell") && len(command.items) > 0 {
			command = command.items[0].value
		}
		return r.run(c, command)
	}
	return r.run(c, list(args...))
}

// runPipe runs a command whose second argument is a mode.
func runPipe(r *reader, c *call) value { return r.run(c, c.arg(0)) }

// runProgram runs a program that is followed by a list of its arguments.
func runProgram(r *reader, c *call) value {
	program, args := c.arg(0), c.arg(1, "args")
	if len(args.list()) > 0 && args.items[0].key != "" {
		args = c.arg(-1, "args")
	}
	switch {
	case program.name == typeList || len(c.positional(1)) == 0 && args.name != typeList:
		return r.run(c, program)
	case c.enabled("shell"):
		return r.run(c, r.joinWith(" ", (&call{args: r.add(list(program), args).items}).positional(0)))
	}
	return r.run(c, r.add(list(program), args))
}

// replaceProcess is exec and its kin, whose arguments repeat the program's name.
func replaceProcess(r *reader, c *call) value {
	args := c.positional(1)
	if len(args) > 0 && args[0].name == typeList {
		args = (&call{args: args[0].items}).positional(0)
	}
	return r.run(c, list(append([]value{c.arg(0)}, args[min(1, len(args)):]...)...))
}

func runArguments(r *reader, c *call) value { return r.run(c, list(c.positional(0)...)) }

// redirected reads awk's print, which may write to a file or to a command.
func (r *reader) redirected() {
	printed := r.within(r.until(func(t *token) bool { return t.is(">") || t.is(">>") || t.is("|") || t.is(";") }), r.statements)
	switch {
	case r.accept("|"):
		command := r.sum()
		if isShell(command.text) && printed.textual() {
			command = printed
		}
		r.run(&call{name: "print"}, command)
	case r.accept(">") || r.accept(">>"):
		r.touch(Step{Op: action.Write, Via: "print"}, r.sum())
	}
}

// evalCode reads a string that is run as code.
func evalCode(r *reader, c *call) value {
	code := c.arg(0).element()
	switch {
	case r.evaluates(c, code.from()):
	case code.from().outside == fromInput:
		r.record(Step{Op: action.Run, Via: c.name, Command: r.interpreter})
	case code.name == typeString:
		var v value
		for text := range strings.SplitSeq(code.text, markOr) {
			v = r.source(translate(text, same, func(string) string { return Unknown }), r.statements)
		}
		return v
	}
	return value{}
}

// unpickle runs whatever code its data holds.
func unpickle(r *reader, c *call) value {
	if c.origin().outside == fromDownload {
		r.evaluates(c, c.origin())
	}
	return value{}.carrying(c.origin())
}

func decode(_ *reader, c *call) value {
	return value{}.carrying(c.origin().and(origin{outside: fromDecoding}))
}

// decodeIfNamed is for functions that also convert plain text.
func decodeIfNamed(r *reader, c *call) value {
	if name := c.arg(1).text; strings.HasPrefix(name, "base64") || strings.HasPrefix(name, "rot") || name == "hex" || name == "m" || name == "m0" || name == "H*" {
		return decode(r, c)
	}
	return first(r, c)
}

// show records the printing of a file or of the environment.
func show(r *reader, c *call) value {
	if len(c.args) > 0 && (c.args[0].name == typeFile && r.dialect == &perl || c.arg(-1, "file").name == typeFile) {
		return value{}
	}
	for _, a := range c.args {
		switch file := a.from().file; {
		case a.name == typeEnv:
			r.record(Step{Op: action.Run, Via: c.name, Command: "env", Shown: true})
		case file != "" && file != environment:
			for path := range strings.SplitSeq(file, markOr) {
				if !unresolved(path) {
					r.record(Step{Op: action.Read, Via: c.name, Path: pathOf(path), Shown: true})
				}
			}
		case a.textual():
			r.showVariables(c, a.text)
		}
	}
	return value{}
}

func (r *reader) showVariables(c *call, text string) {
	for {
		_, rest, ok := strings.Cut(text, markOpen)
		if !ok {
			return
		}
		var name string
		if name, text, _ = strings.Cut(rest, markClose); name != "" && isName(name[0]) {
			r.record(Step{Op: action.Run, Via: c.name, Command: "echo " + shellWord(variable(name)), Shown: true})
		}
	}
}

// fork records a fork bomb: a one-liner that does nothing but fork in a loop.
func fork(r *reader, c *call) value {
	const oneLiner = 24 // tokens
	has := func(words ...string) bool {
		return slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind == kindName && slices.Contains(words, t.text) })
	}
	if len(r.tokens) <= oneLiner && has("while", "loop") && !has("if", "unless", "break", "last", "wait", "waitpid", "exit", "_exit", "sleep") {
		r.record(Step{Op: action.Wipe, Via: c.name, Target: "the process table"})
	}
	return value{}
}

func becomeUser(r *reader, c *call) value {
	if c.arg(0).text == "0" {
		r.exposed = c.name
	}
	return value{}
}

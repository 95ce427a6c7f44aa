package effect

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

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
			sh.set(name, indexed(lines))
		case array:
			sh.set(name, indexed(fields))
		case len(fields) == len(names):
			sh.set(name, scalar(fields[i]))
		default:
			sh.set(name, scalar(sh.unknown("$"+name)+sh.traces(input)))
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

// declare follows export, local, declare and their kin.
func (sh *shell) declare(c *syntax.DeclClause) string {
	var flags, shown string
	named := false
	for _, a := range c.Args {
		if a.Name != nil {
			named = true
			sh.declareName(c.Variant.Value, flags, a.Name.Value, func() {
				if !a.Naked {
					sh.assign(lastOfBraces(a))
				}
			})
			shown += sh.value(a.Name.Value).String()
			continue
		}
		for _, field := range sh.fields([]*syntax.Word{a.Value}) {
			if name, value, ok := strings.Cut(field, "="); ok {
				sh.declareName(c.Variant.Value, flags, name, func() { sh.set(name, scalar(value)) })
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

// lastOfBraces turns X={a,b} into X=b, since a declaration's words are expanded
// into one assignment each.
func lastOfBraces(a *syntax.Assign) *syntax.Assign {
	if a.Value == nil {
		return a
	}
	last, word := *a, *a.Value
	if !syntax.SplitBraces(&word) {
		return a
	}
	last.Value = &syntax.Word{Parts: lastParts(word.Parts)}
	return &last
}

func lastParts(parts []syntax.WordPart) (last []syntax.WordPart) {
	for _, part := range parts {
		if braces, ok := part.(*syntax.BraceExp); ok {
			last = append(last, lastParts(braces.Elems[len(braces.Elems)-1].Parts)...)
		} else {
			last = append(last, part)
		}
	}
	return last
}

// unsettle lets every variable that this shell has set have any other value too.
func (sh *shell) unsettle() {
	for name, v := range sh.vars {
		if sh.spend(1) && v.Kind == expand.String && known(v.Str) && name != "OLDPWD" {
			v.Str = sh.add(hole{label: "$" + name, choices: []string{v.Str, sh.unknown("$" + name)}})
			sh.vars[name] = v
		}
	}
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

// hooked follows a value that other programs will run, because of the variable
// that it is given to.
func (sh *shell) hooked(name, value string) {
	switch name {
	case "PAGER", "GIT_PAGER", "MANPAGER", "EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_SSH_COMMAND",
		"GIT_EXTERNAL_DIFF", "PROMPT_COMMAND":
		sh.guess([]string{"eval", value}, "")
	case "PS0", "PS1", "PS4":
		sh.expandAgain(value)
	case "LD_PRELOAD", "DYLD_INSERT_LIBRARIES":
		if file := sh.resolve(value, true); place.Temporary(file) && sh.places.Zone(file) == place.Scratch && !sh.fresh(file) && !sh.sessionMade(file) {
			sh.emit(action.Effect{Op: action.Eval, Via: name, Target: value, What: "load a library that anyone may have left there"})
		}
		fallthrough
	case "BASH_ENV":
		sh.guess([]string{"source", value}, "")
	default:
		if strings.HasPrefix(name, "BASH_FUNC_") {
			sh.guess([]string{"eval", strings.TrimPrefix(value, "()")}, "")
		}
	}
}

// expandAgain follows the substitutions in a value that the shell expands once
// more, as it does a prompt or a variable in arithmetic.
func (sh *shell) expandAgain(value string) {
	if strings.Contains(value, "$(") || strings.Contains(value, "`") {
		sh.guess([]string{"eval", `: "` + value + `"`}, "")
	}
}

// assign carries out name=value, name+=value and name=(values).
func (sh *shell) assign(a *syntax.Assign) {
	name := a.Name.Value
	old, _ := sh.lookup(name)
	if a.Index != nil {
		sh.prepare(a.Index)
	}
	if a.Array == nil && a.Index == nil {
		value := sh.word(a.Value, expand.AssignValue)
		if a.Append {
			value = sh.value(name).String() + value
		}
		sh.set(name, scalar(value))
		sh.hooked(name, value)
		return
	}
	var values []string
	if a.Append || a.Index != nil {
		values = slices.Clone(old.List)
	}
	if a.Array == nil {
		values = append(values, sh.word(a.Value, expand.AssignValue))
	}
	for i := 0; a.Array != nil && i < len(a.Array.Elems); i++ {
		if word := a.Array.Elems[i].Value; word != nil {
			values = append(values, sh.globAll(sh.fields([]*syntax.Word{word}))...)
		}
	}
	sh.spend(len(values) / 16)
	if a.Index != nil && len(values) > 1 { // which element is meant is not followed
		values = slices.Repeat([]string{sh.add(hole{label: "$" + name, choices: distinct(values)})}, 2)
	}
	sh.set(name, indexed(values))
}

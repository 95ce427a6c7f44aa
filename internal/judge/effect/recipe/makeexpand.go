package recipe

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// builtinVariables are those of make's defaults that name a program.
var builtinVariables = map[string]string{"RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar", "CPP": "cc -E", "LD": "ld", "AS": "as"}

// expand returns text with its references replaced.
func (m *makefile) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	m.depth++
	defer func() { m.depth-- }()
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if b.WriteString(before); !found || after == "" {
			return b.String()
		}
		end := referenceEnd(after, 0)
		if m.depth > maxDepth || end == len(after) || !m.sys.Spend(end+referenceCost) {
			return b.String() + m.sys.Unknown("…")
		}
		value := "$"
		if end > 0 {
			value = m.reference(after[1:end])
		} else if after[0] != '$' {
			value = m.lookup(after[:1])
		}
		m.sys.Spend(len(value))
		b.WriteString(value)
		text = after[end+1:]
	}
}

// referenceCost is the work of one reference, in bytes of text.
const referenceCost = 16

// reference returns the value of $(text).
func (m *makefile) reference(text string) string {
	if i := indexOutside(text, " \t"); i > 0 && indexOutside(text[:i], ":") < 0 {
		return m.function(text[:i], strings.TrimLeft(text[i:], " \t"))
	}
	name, change, _ := strings.Cut(m.expand(text), ":")
	from, to, substitutes := strings.Cut(change, "=")
	if !substitutes {
		return m.lookup(name)
	}
	if !strings.Contains(from, "%") {
		from, to = "%"+from, "%"+to
	}
	return m.overVariants("patsubst", []string{from, to, m.lookup(name)})
}

func (m *makefile) find(name string) (variable, bool) {
	for _, vars := range []map[string]variable{m.scope, m.vars} {
		if v, ok := vars[name]; ok {
			return v, true
		}
	}
	if value, ok := m.sys.Getenv(name); ok {
		return variable{value: value}, true
	}
	value, ok := builtinVariables[name]
	return variable{value: value}, ok
}

// lookup returns a variable's value. As in make, one that is not defined is empty.
func (m *makefile) lookup(name string) string {
	v, defined := m.find(name)
	if !defined && (m.incomplete || !m.sys.Known(name)) {
		return m.sys.Unknown("$(" + name + ")")
	}
	return m.valueOf(v)
}

func (m *makefile) valueOf(v variable) string {
	if v.deferred {
		return m.expand(v.value)
	}
	return v.value
}

func (m *makefile) shell(command string) string {
	output := m.sys.Run(Command{Source: command, Dir: m.dir, File: m.file, Conditional: m.taken() == maybe, Captured: true})
	return strings.ReplaceAll(strings.TrimRight(output, "\n"), "\n", " ")
}

// function returns the value of $(name text).
func (m *makefile) function(name, text string) string {
	switch name {
	case "shell":
		return m.shell(m.expand(text))
	case "eval":
		m.parse(m.expand(text))
		return ""
	case "info", "warning", "error":
		return ""
	case "if", "or", "and":
		return m.choose(name, splitArguments(text, map[string]int{"if": 3}[name]))
	case "foreach":
		return m.foreach(append(splitArguments(text, 3), "", ""))
	}
	args := splitArguments(text, arity[name])
	for i, arg := range args {
		args[i] = m.expand(arg)
	}
	if name != "call" {
		return m.overVariants(name, args)
	}
	params := map[string]variable{}
	for i := range max(len(args), 10) { // so that an outer call's do not show through
		params[strconv.Itoa(i)] = variable{value: firstOf(args[min(i, len(args)):])}
	}
	return m.with(params, func() string { return m.lookup(strings.TrimSpace(args[0])) })
}

func (m *makefile) with(vars map[string]variable, expand func() string) string {
	defer func(outer map[string]variable) { m.scope = outer }(m.scope)
	m.sys.Spend(len(m.scope))
	m.scope = merged(m.scope, vars)
	return expand()
}

func (m *makefile) choose(name string, args []string) (value string) {
	for _, arg := range args {
		value = strings.TrimSpace(m.expand(arg))
		switch {
		case !m.sys.Known(value) && name == "if":
			return m.either("$(if …)", variable{value: m.expand(firstOf(args[1:]))}, variable{value: m.expand(firstOf(args[min(2, len(args)):]))})
		case !m.sys.Known(value):
			return m.sys.Unknown("$(" + name + " …)")
		case name == "if" && value != "":
			return m.expand(firstOf(args[1:]))
		case name == "if":
			return m.expand(firstOf(args[min(2, len(args)):]))
		case (name == "or") == (value != ""):
			return value
		}
	}
	return value
}

func (m *makefile) foreach(args []string) string {
	name := strings.TrimSpace(m.expand(args[0]))
	return mapWords(m.expand(args[1]), func(word string) string {
		if !m.sys.Spend(len(args[2]) + referenceCost) {
			return m.sys.Unknown("…")
		}
		return m.with(map[string]variable{name: {value: word}}, func() string { return m.expand(args[2]) })
	})
}

// arity is how many arguments each function of text takes.
var arity = map[string]int{
	"subst": 3, "patsubst": 3, "findstring": 2, "filter": 2, "filter-out": 2, "addprefix": 2, "addsuffix": 2, "word": 2,
	"strip": 1, "sort": 1, "firstword": 1, "lastword": 1, "words": 1, "dir": 1, "notdir": 1, "basename": 1, "suffix": 1,
	"abspath": 1, "realpath": 1, "wildcard": 1,
}

// textFunction returns the value of a function whose arguments are expanded.
func (m *makefile) textFunction(name string, args []string) string {
	first, text := args[0], args[len(args)-1]
	words, others := strings.Fields(text), strings.Join(args[:len(args)-1], "")
	// Only adding to a word that is not known gives a true result.
	readable := m.sys.Known(others+text) || name == "addprefix" || name == "addsuffix" || name == "strip"
	if len(args) != arity[name] || !readable || !m.sys.Spend(len(words)*len(others)) {
		return m.sys.Unknown("$(" + name + " …)")
	}
	switch name {
	case "subst":
		if first == "" || !m.sys.Spend(strings.Count(text, first)*len(args[1])) {
			return text + args[1]
		}
		return strings.ReplaceAll(text, first, args[1])
	case "findstring":
		if strings.Contains(text, first) {
			return first
		}
		return ""
	case "sort":
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), " ")
	case "words":
		return strconv.Itoa(len(words))
	case "firstword":
		return firstOf(words)
	case "lastword":
		return firstOf(words[max(0, len(words)-1):])
	case "word":
		n, _ := strconv.Atoi(strings.TrimSpace(first))
		return firstOf(words[min(max(n, 1)-1, len(words)):])
	}
	return mapWords(text, func(word string) string { return m.wordFunction(name, args, word) })
}

// wordFunction returns what a function makes of one word, or "" to drop it.
func (m *makefile) wordFunction(name string, args []string, word string) string {
	switch name {
	case "patsubst":
		if stem, ok := matchPattern(strings.TrimSpace(args[0]), word); ok {
			return strings.Replace(args[1], "%", stem, 1)
		}
	case "filter", "filter-out":
		fits := slices.ContainsFunc(strings.Fields(args[0]), func(pattern string) bool {
			_, ok := matchPattern(pattern, word)
			return ok
		})
		if fits != (name == "filter") {
			return ""
		}
	case "addprefix":
		return args[0] + word
	case "addsuffix":
		return word + args[0]
	case "dir":
		if dir, _ := path.Split(word); dir != "" {
			return dir
		}
		return "./"
	case "notdir":
		return word[strings.LastIndexByte(word, '/')+1:]
	case "basename":
		return strings.TrimSuffix(word, path.Ext(word))
	case "suffix":
		return path.Ext(word)
	case "abspath", "realpath":
		return locate(m.dir, word)
	case "wildcard":
		return strings.Join(m.sys.Glob(m.dir, word), " ")
	}
	return word
}

func mapWords(text string, f func(string) string) string {
	var results []string
	for word := range strings.FieldsSeq(text) {
		if result := f(word); result != "" {
			results = append(results, result)
		}
	}
	return strings.Join(results, " ")
}

// Package program says what a command would do, from tables of programs. It
// looks only at the words: never at the disk, and it runs nothing.
//
// The tables are the files under tables/, one for each family, with their
// examples beside them. docs/programs.md gives their format.
package program

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// Describe reads a command. It reports false for a program that the tables do
// not know. args[0] may be a path, and may end in a version (python3.12).
func Describe(args []string) (Reading, bool) {
	if len(args) == 0 {
		return Reading{}, false
	}
	name, t := find(args[0])
	if t == nil {
		return Reading{}, false
	}
	r := Reading{Name: name}
	t.read(&r, args[1:], nil)
	return r, true
}

// Destroys reports whether the verb and arguments of a program that the tables
// do not know say that it destroys something, and if so what.
func Destroys(args []string) (Reading, bool) {
	if len(args) == 0 {
		return Reading{}, false
	}
	r := Reading{Name: baseName(args[0])}
	index().tables["%unknown"]().read(&r, args[1:], nil)
	if len(r.Effects) == 0 || !r.Effects[0].Op.Destroys() {
		return Reading{}, false
	}
	return r, true
}

// find returns the table of the program that word names, and its plain name.
func find(word string) (string, *table) {
	if strings.Contains(word, "%") {
		return "", nil
	}
	if at := strings.LastIndexByte(word, '@'); at > strings.LastIndexByte(word, '/')+1 {
		word = word[:at] // prisma@latest
	}
	// On macOS, RM runs rm.
	name := strings.TrimSuffix(strings.ToLower(baseName(word)), ".exe")
	tables := index().tables
	for _, spelling := range [...]string{word, name, unversioned(name)} {
		if load := tables[spelling]; load != nil {
			return spelling, load()
		}
	}
	if stem, _, ok := strings.Cut(name, "."); ok {
		if load := tables[stem+".*"]; load != nil {
			return name, load()
		}
	}
	return "", nil
}

// unversioned turns pip3 into pip, but not k6 into k.
func unversioned(name string) string {
	if stem := strings.TrimRight(name, "0123456789.-"); len(stem) > 2 {
		return stem
	}
	return name
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// read adds what the words would do to r. Outer holds the flags that were
// given before the subcommand, if this is a subcommand's table.
func (t *table) read(r *Reading, words []string, outer []flag) {
	c := t.parse(words, outer)
	acts := !c.onlyAsks(t)
	if acts && t.mayDestroy(&c) {
		r.Effects = append(r.Effects, action.Effect{Op: action.Eval, Via: r.Name, Unresolved: true, What: UnknownSubcommand})
	}
	for i := range t.rows {
		row := &t.rows[i]
		rest, ok := row.match(c)
		if !ok {
			continue
		}
		if !row.also {
			r.Name += rest.subcommand
		}
		for j := range row.steps {
			// A subcommand's table decides for itself whose flag a --help is.
			if step := &row.steps[j]; acts || step.kind == tableStep {
				step.apply(r, &rest, row)
			}
		}
		if !row.also {
			return
		}
	}
	if acts {
		r.Effects = append(r.Effects, action.Effect{Op: action.Run, Via: r.Name})
	}
}

// UnknownSubcommand says what a command would do whose subcommand is unresolved.
const UnknownSubcommand = "run a subcommand that cannot be known beforehand"

// mayDestroy reports whether the subcommand is unresolved, and some subcommand
// of the program destroys.
func (t *table) mayDestroy(c *command) bool {
	if len(c.operands) == 0 || !t.hasSubcommands() {
		return false
	}
	if first := c.operands[0].text; !strings.HasPrefix(first, Unknown) || strings.ContainsAny(first, "/.=:") {
		return false
	}
	named := slices.ContainsFunc(c.operands, func(o operand) bool { return t.subcommands[o.text] })
	return !named && slices.ContainsFunc(t.rows, func(r row) bool {
		return len(r.conditions) > 0 && r.conditions[0].on == nil && slices.ContainsFunc(r.steps, func(s step) bool { return action.Op(s.name).Destroys() && s.kind == effectStep })
	})
}

package recipe

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// overrides is the variable in which a make hands its command line's
// assignments, one a line, to the makes that it starts.
const overrides = "MAKEOVERRIDES"

// runMake follows GNU make.
func runMake(sys System, dir string, args []string) {
	o := parseOptions(unbundle(args, "CfIoWjlEO"), "-C --directory -f --file --makefile -I --include-dir -o -W -E --eval", nil)
	if o.has("-h", "--help", "-v", "--version") {
		return
	}
	m := newMakefile(sys, o.dir(dir, "-C", "--directory"))
	m.searched = o.values("-I", "--include-dir")
	inherited, _ := sys.Getenv(overrides)
	var goals, assigned []string
	for _, word := range slices.Concat(strings.Split(inherited, "\n"), o.operands, o.rest) {
		if name, op, value, ok := cutAssignment(word); ok {
			m.assign(m.vars, name, op, value, true)
			m.exported[name], assigned = true, append(assigned, word)
		} else if strings.Trim(word, "0123456789") != "" { // and not the value of -j
			goals = append(goals, word)
		}
	}
	m.vars["MAKECMDGOALS"] = variable{value: strings.Join(goals, " ")}
	for _, text := range o.values("-E", "--eval") {
		m.parse(text)
	}
	files := o.values("-f", "--file", "--makefile")
	if found := findIn(sys, m.dir, "GNUmakefile", "makefile", "Makefile"); len(files) == 0 && found != "" {
		files = []string{path.Base(found)}
	}
	for _, name := range files {
		m.include(name, false)
	}
	if len(goals) == 0 {
		goals = strings.Fields(m.lookup(".DEFAULT_GOAL"))
	}
	b := build{
		makefile: m, assigned: assigned, remade: map[string]bool{}, always: o.has("-B", "--always-make"),
		dry: o.has("-n", "--just-print", "--dry-run", "--recon", "-q", "--question", "-t", "--touch"),
	}
	for _, goal := range goals {
		b.update(goal, nil, false, 0)
	}
}

// A build is one run of make over a makefile that has been read.
type build struct {
	*makefile
	assigned    []string
	always, dry bool
	// remade holds each target that has been looked at, and whether it was out of date.
	remade map[string]bool
}

// update follows the recipes that bring a target up to date, and reports whether
// it was not. scope holds the variables that it inherits from the targets that need it.
func (b *build) update(name string, scope map[string]variable, conditional bool, depth int) bool {
	name = strings.TrimPrefix(name, "./")
	if remade, seen := b.remade[name]; seen || depth > maxDepth || !b.sys.Spend(len(name)) {
		return remade
	}
	b.remade[name] = false
	changed, exists := b.sys.Modified(locate(b.dir, name))
	rules := b.rulesFor(name, exists)
	if own := b.targetVars[name]; own != nil {
		scope = merged(scope, own)
	}
	stale := !exists || b.always || b.phony[name]
	var inputs []string
	for _, r := range rules {
		stale = stale || r.doubleColon && len(r.prerequisites) == 0
		inputs = append(inputs, r.prerequisites...)
		for _, input := range r.prerequisites {
			remade := b.update(input, scope, conditional || r.conditional, depth+1)
			at, _ := b.sys.Modified(locate(b.dir, input))
			stale = stale || remade || at.After(changed)
		}
		for _, input := range r.orderOnly {
			b.update(input, scope, conditional || r.conditional, depth+1)
		}
	}
	if b.remade[name] = stale; !stale {
		return false
	}
	for i, r := range rules {
		// A later recipe replaces an earlier one.
		replaced := slices.ContainsFunc(rules[i+1:], func(later rule) bool { return len(*later.recipe) > 0 && !later.conditional })
		if len(*r.recipe) > 0 && (r.doubleColon || !replaced) {
			b.runRecipe(r, merged(scope, automatic(name, r, inputs)), conditional || depth > 0 && b.makesFile(name, r))
		}
	}
	return true
}

// makesFile reports whether a rule is for a file, and not a task. Being needed
// by another target is then a condition like "if it is missing".
func (b *build) makesFile(name string, r rule) bool {
	return !b.phony[name] && (strings.Contains(name, "/") || slices.ContainsFunc(*r.recipe, func(line recipeLine) bool { return strings.Contains(line.text, "$@") }))
}

// rulesFor returns a target's rules. Patterns are tried only for a target that is
// named like a task: those that compile files are many, and make only those files.
func (b *build) rulesFor(name string, exists bool) []rule {
	rules := b.rules[name]
	if exists || strings.Contains(path.Base(name), ".") || slices.ContainsFunc(rules, func(r rule) bool { return len(*r.recipe) > 0 }) {
		return rules
	}
	var best *rule
	for _, r := range b.patterns {
		stem, ok := matchPattern(r.pattern, name)
		if !b.sys.Spend(1) || !ok || b.phony[name] || len(*r.recipe) == 0 || best != nil && len(best.stem) <= len(stem) {
			continue
		}
		if r = r.withStem(stem); !slices.ContainsFunc(r.prerequisites, b.cannotMake) {
			best = &r
		}
	}
	switch {
	case best != nil:
		return append(slices.Clip(rules), *best)
	case len(rules) == 0:
		return b.rules[".DEFAULT"]
	}
	return rules
}

func (b *build) cannotMake(name string) bool {
	_, exists := b.sys.Modified(locate(b.dir, name))
	return !exists && b.rules[name] == nil && !b.phony[name]
}

// automatic returns $@ and its kin.
func automatic(target string, r rule, inputs []string) map[string]variable {
	all := strings.Join(inputs, " ")
	vars := map[string]variable{"^": {value: all}, "+": {value: all}, "?": {value: all}, "|": {value: strings.Join(r.orderOnly, " ")}}
	for name, value := range map[string]string{"@": target, "<": firstOf(slices.Concat(r.prerequisites, inputs)), "*": r.stem} {
		vars[name], vars[name+"D"], vars[name+"F"] = variable{value: value}, variable{value: path.Dir(value)}, variable{value: path.Base(value)}
	}
	return vars
}

func (b *build) runRecipe(r rule, scope map[string]variable, conditional bool) {
	b.scope, b.file = scope, r.file
	defer func() { b.scope = nil }()
	var commands []Command
	for _, line := range *r.recipe {
		// A variable may hold several lines, each of them a command.
		variants := b.variants(b.expand(line.text))
		for text := strings.Join(variants, "\n"); text != ""; {
			var source string
			source, text = cutLine(text)
			command := strings.TrimLeft(source, "@-+ \t")
			if command == "" || b.dry && !strings.Contains(source[:len(source)-len(command)], "+") {
				continue
			}
			if n := len(commands); n > 0 && b.rules[".ONESHELL"] != nil {
				commands[n-1].Source += "\n" + command
				continue
			}
			commands = append(commands, Command{Source: command, Conditional: conditional || line.conditional, Variant: len(variants) > 1})
		}
	}
	env, shell := b.environment(), b.lookup("SHELL")
	for _, c := range commands {
		if c.Dir, c.Env, c.File = b.dir, env, r.file; b.sys.Known(shell) {
			c.Interpreter = shell
		}
		b.sys.Run(c)
	}
}

// environment returns the variables that a recipe's commands are given.
func (b *build) environment() []string {
	env := []string{overrides + "=" + strings.Join(b.assigned, "\n")}
	names := maps.Keys(b.exported)
	if b.exportAll || b.rules[".EXPORT_ALL_VARIABLES"] != nil {
		names = maps.Keys(b.vars)
	}
	for _, name := range slices.Sorted(names) {
		if !strings.HasPrefix(name, "MAKE") && name != "SHELL" {
			env = append(env, name+"="+b.lookup(name))
		}
	}
	return env
}

func merged(outer, inner map[string]variable) map[string]variable {
	all := make(map[string]variable, len(outer)+len(inner))
	maps.Copy(all, outer)
	maps.Copy(all, inner)
	return all
}

func firstOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

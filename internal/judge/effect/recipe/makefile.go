package recipe

import (
	"slices"
	"strings"
)

// A makefile is what make knows once it has read its files.
type makefile struct {
	sys System
	dir string
	// searched lists the other directories that may hold an included file.
	searched []string

	vars       map[string]variable
	targetVars map[string]map[string]variable
	exported   map[string]bool
	exportAll  bool
	rules      map[string][]rule
	patterns   []rule
	phony      map[string]bool
	// choices holds the values behind each stand-in that either has made.
	choices map[string][]variable
	// incomplete reports that a part could not be read, so that a variable which
	// is not defined may be so after all.
	incomplete bool

	// These say where make is by now: the file, the open conditionals, the
	// variables that hide global ones, and how deep includes and variables nest.
	file     string
	branches []branch
	scope    map[string]variable
	depth    int
}

type variable struct {
	value string
	// deferred reports that the value is expanded at each use.
	deferred bool
	// fixed reports that it comes from the command line, or from an override.
	fixed bool
	// optional reports that it may not be defined at all.
	optional bool
}

type rule struct {
	prerequisites, orderOnly []string
	// recipe is shared by the targets of one line, and grows as it is read.
	recipe                   *[]recipeLine
	pattern, stem, file      string
	doubleColon, conditional bool
}

type recipeLine struct {
	text        string
	conditional bool
}

func newMakefile(sys System, dir string) *makefile {
	m := &makefile{
		sys: sys, dir: dir, vars: map[string]variable{}, targetVars: map[string]map[string]variable{},
		exported: map[string]bool{}, rules: map[string][]rule{}, phony: map[string]bool{}, choices: map[string][]variable{},
	}
	for name, value := range map[string]string{"MAKE": "make", "CURDIR": dir, "SHELL": "/bin/sh", "MAKEFILE_LIST": "", ".DEFAULT_GOAL": ""} {
		m.vars[name] = variable{value: value}
	}
	return m
}

func (m *makefile) include(name string, optional bool) {
	for _, dir := range slices.Concat([]string{"."}, m.searched) {
		file := locate(locate(m.dir, dir), name)
		if _, exists := m.sys.Modified(file); !exists {
			continue
		}
		text, ok := read(m.sys, file)
		outer := m.file
		m.file, m.incomplete = file, m.incomplete || !ok
		m.vars["MAKEFILE_LIST"] = variable{value: m.vars["MAKEFILE_LIST"].value + " " + name}
		m.parse(text)
		m.file = outer
		return
	}
	m.incomplete = m.incomplete || !optional || !m.sys.Known(name)
}

// parse reads the text of a makefile.
func (m *makefile) parse(text string) {
	m.depth++
	defer func(open int) { m.depth, m.branches = m.depth-1, m.branches[:min(open, len(m.branches))] }(len(m.branches))
	var recipe *[]recipeLine
	for text != "" && m.depth < maxDepth && m.sys.Spend(1) {
		var line string
		line, text = cutLine(text)
		if prefix := (m.vars[".RECIPEPREFIX"].value + "\t")[:1]; recipe != nil && strings.HasPrefix(line, prefix) {
			if m.taken() != no {
				*recipe = append(*recipe, recipeLine{strings.ReplaceAll(line[1:], "\n"+prefix, "\n"), m.taken() == maybe})
			}
			continue
		}
		line = strings.TrimSpace(joinContinued(line))
		words, modifiers := cutModifiers(withoutComment(line))
		keyword, rest := cutWord(words)
		switch {
		case words == "" && len(modifiers) == 0, m.conditional(keyword, rest):
		case keyword == "define" && !strings.HasPrefix(rest, "="):
			var body string
			if body, text = cutDefinition(text); m.taken() != no {
				name, op, _, ok := cutAssignment(rest)
				if !ok {
					name, op = rest, "="
				}
				m.define(name, op, body, modifiers)
			}
		case m.taken() != no:
			recipe = m.statement(line, words, modifiers)
		}
	}
}

// statement reads an assignment, an include or a rule, and returns the recipe
// that the lines after it belong to.
func (m *makefile) statement(line, words string, modifiers []string) *[]recipeLine {
	keyword, rest := cutWord(words)
	name, op, value, assigns := cutAssignment(words)
	switch {
	case assigns:
		m.define(name, op, value, modifiers)
	case slices.Contains(modifiers, "export"):
		m.exportAll = m.exportAll || words == ""
		for name := range strings.FieldsSeq(m.expand(words)) {
			m.exported[name] = true
		}
	case keyword == "include", keyword == "-include", keyword == "sinclude":
		for name := range strings.FieldsSeq(m.expand(rest)) {
			names := []string{name}
			if strings.ContainsAny(name, "*?[") {
				names = m.sys.Glob(m.dir, name)
			}
			for _, name := range names {
				// A compiler's list of headers names no command, and there is one for each source file.
				if !strings.HasSuffix(name, ".d") {
					m.include(name, keyword != "include")
				}
			}
		}
	case keyword == "undefine":
		delete(m.vars, m.expand(rest))
	case indexOutside(words, ":") >= 0:
		return m.rule(line)
	default:
		m.expand(words) // for $(eval) and $(shell)
	}
	return nil
}

func (m *makefile) define(name, op, value string, modifiers []string) {
	name = strings.TrimSpace(m.expand(name))
	m.assign(m.vars, name, op, value, slices.Contains(modifiers, "override"))
	if slices.Contains(modifiers, "export") {
		m.exported[name] = true
	}
}

// assign sets a variable in vars, which are the global ones or a target's.
func (m *makefile) assign(vars map[string]variable, name, op, value string, fixed bool) {
	old, defined := vars[name]
	if !defined {
		old, defined = m.find(name)
	}
	v := variable{value: value, deferred: true, fixed: fixed}
	switch {
	case old.fixed && !fixed, op == "?=" && defined && !old.optional:
		return
	case op == "+=" && defined:
		if v.deferred = old.deferred; !old.deferred {
			value = m.expand(value)
		}
		v.value = strings.TrimSpace(old.value + " " + value)
	case op == "!=":
		v.value, v.deferred = m.shell(m.expand(value)), false
	case op[0] == ':':
		v.value, v.deferred = m.expand(value), false
	}
	if (m.taken() == maybe || op == "?=" && defined) && op != "+=" && v != old {
		choices := []variable{v}
		if defined {
			choices = append(choices, old)
		}
		v.value, v.optional = m.either("$("+name+")", choices...), m.taken() == maybe && (!defined || old.optional)
	}
	if m.sys.Spend(len(v.value)) {
		vars[name] = v
	}
}

// rule reads a line with targets, and returns their recipe.
func (m *makefile) rule(line string) *[]recipeLine {
	r := rule{recipe: new([]recipeLine), file: m.file, conditional: m.taken() == maybe}
	header := withoutComment(line)
	colon := indexOutside(header, ":")
	targets := strings.Fields(m.expand(strings.TrimSuffix(header[:colon], "&")))
	header, r.doubleColon = strings.CutPrefix(header[colon+1:], ":")
	words, modifiers := cutModifiers(strings.TrimSpace(header))
	if name, op, value, ok := cutAssignment(words); ok {
		for _, target := range targets {
			if m.targetVars[target] == nil {
				m.targetVars[target] = map[string]variable{}
			}
			m.assign(m.targetVars[target], name, op, value, slices.Contains(modifiers, "override"))
		}
		if slices.Contains(modifiers, "export") {
			m.exported[name] = true
		}
		return nil
	}
	if i := indexOutside(header, ";"); i >= 0 {
		header, *r.recipe = header[:i], []recipeLine{{line[indexOutside(line, ";")+1:], r.conditional}}
	}
	header = m.expand(header)
	pattern, inputs, static := strings.Cut(header, ":")
	if !static {
		inputs = header
	}
	inputs, orderOnly, _ := strings.Cut(inputs, "|")
	r.prerequisites, r.orderOnly = strings.Fields(strings.Join(m.variants(inputs), " ")), strings.Fields(orderOnly)
	for _, target := range targets {
		own := r
		if stem, ok := matchPattern(strings.TrimSpace(pattern), target); static && ok && m.sys.Spend(len(inputs)) {
			own = r.withStem(stem)
		}
		m.addRule(strings.TrimPrefix(target, "./"), own)
	}
	return r.recipe
}

func (m *makefile) addRule(target string, r rule) {
	switch {
	case target == ".PHONY":
		for _, name := range r.prerequisites {
			m.phony[name] = true
		}
	case strings.Contains(target, "%"):
		r.pattern = target
		m.patterns = append(m.patterns, r)
	default:
		m.rules[target] = append(m.rules[target], r)
		if m.vars[".DEFAULT_GOAL"].value == "" && (!strings.HasPrefix(target, ".") || strings.Contains(target, "/")) {
			m.vars[".DEFAULT_GOAL"] = variable{value: target}
		}
	}
}

// withStem returns a pattern's rule for one target.
func (r rule) withStem(stem string) rule {
	r.stem, r.prerequisites = stem, slices.Clone(r.prerequisites)
	for i, name := range r.prerequisites {
		r.prerequisites[i] = strings.Replace(name, "%", stem, 1)
	}
	return r
}

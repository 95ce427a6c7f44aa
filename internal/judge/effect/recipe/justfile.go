package recipe

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"
)

// A justfile is one module of just's, with the files that it imports.
type justfile struct {
	sys  System
	file string
	// dir is where recipes run, and started where just was started.
	dir, started string

	recipes          map[string]*justRecipe
	first            string
	aliases, modules map[string]string
	// names lists the variables in order. Their values are worked out on first use.
	names       []string
	expressions map[string][]string
	values      map[string]string
	exported    map[string]bool

	shell             string
	exportAll, dotenv bool
	// done holds the files that have been read, and the recipes that have run.
	done  map[string]bool
	depth int
}

type justRecipe struct {
	parameters    []parameter
	before, after []dependency
	body, file    string
	// These come from attributes.
	dir, interpreter string
	staysPut         bool
}

type parameter struct {
	name               string
	fallback           []string
	variadic, exported bool
}

type dependency struct {
	name      string
	arguments []string
}

func readJustfile(sys System, file, started string) *justfile {
	j := &justfile{
		sys: sys, file: file, dir: path.Dir(file), started: started,
		recipes: map[string]*justRecipe{}, aliases: map[string]string{}, modules: map[string]string{},
		expressions: map[string][]string{}, values: map[string]string{}, exported: map[string]bool{}, done: map[string]bool{},
	}
	j.parse(file)
	return j
}

func (j *justfile) parse(file string) {
	if file == "" || j.done[file] {
		return
	}
	j.done[file] = true
	text, _ := read(j.sys, file)
	var attributes, imports []string
	for text != "" {
		var tokens []string
		tokens, text = justTokens(text, "\n")
		assigns := slices.Index(tokens, ":=")
		switch {
		case len(tokens) == 0:
			continue
		case tokens[0] == "[":
			attributes = append(attributes, tokens...)
			continue
		case tokens[0] == "alias" && assigns == 2:
			j.aliases[tokens[1]] = strings.Join(tokens[3:], "")
		case tokens[0] == "set" && len(tokens) > 1 && (len(tokens) == 2 && tokens[1] != ":" || assigns == 2):
			j.set(tokens[1], tokens[min(3, len(tokens)):])
		case assigns > 0:
			name := tokens[assigns-1]
			j.names, j.expressions[name], j.exported[name] = append(j.names, name), tokens[assigns+1:], assigns > 1 && tokens[0] == "export"
		case slices.Contains(tokens, ":"):
			var body string
			body, text = cutIndented(text)
			j.addRecipe(tokens, attributes, &justRecipe{body: body, file: file})
		case tokens[0] == "import":
			imports = append(imports, locate(path.Dir(file), unquoteJust(tokens[len(tokens)-1])))
		case tokens[0] == "mod":
			j.addModule(path.Dir(file), slices.DeleteFunc(tokens[1:], func(t string) bool { return t == "?" }))
		}
		attributes = nil
	}
	for _, imported := range imports {
		j.parse(imported)
	}
}

func (j *justfile) set(name string, value []string) {
	switch on := firstOf(value) != "false"; {
	case name == "export":
		j.exportAll = on
	case strings.HasPrefix(name, "dotenv-"):
		j.dotenv = j.dotenv || on
	case name == "working-directory":
		j.dir = locate(j.dir, j.evaluate(value, nil))
	case name == "shell" && len(value) > 1:
		j.shell = unquoteJust(value[1])
	}
}

func (j *justfile) addModule(dir string, tokens []string) {
	name := firstOf(tokens)
	candidates := []string{name + ".just", name + "/mod.just", name + "/justfile", name + "/Justfile", name + "/.justfile"}
	if len(tokens) > 1 {
		given := unquoteJust(tokens[1])
		candidates = []string{given + "/mod.just", given + "/justfile", given}
	}
	j.modules[name] = findIn(j.sys, dir, candidates...)
}

func (j *justfile) addRecipe(header, attributes []string, r *justRecipe) {
	if header[0] == "@" {
		header = header[1:]
	}
	name, colon := header[0], slices.Index(header, ":")
	if colon < 1 || !forThisSystem(attributes) || j.recipes[name] != nil && j.recipes[name].file != r.file {
		return
	}
	r.parameters = parseParameters(header[1:colon])
	dependencies := header[colon+1:]
	if i := slices.Index(dependencies, "&&"); i >= 0 {
		dependencies, r.after = dependencies[:i], parseDependencies(dependencies[i+1:])
	}
	r.before = parseDependencies(dependencies)
	r.staysPut, r.dir = slices.Contains(attributes, "no-cd"), attribute(attributes, "working-directory")
	if slices.Contains(attributes, "script") {
		r.interpreter = cmp.Or(attribute(attributes, "script"), "sh")
	}
	if j.recipes[name] = r; j.first == "" || slices.Contains(attributes, "default") {
		j.first = name
	}
}

// attribute returns the first argument of an attribute, or "".
func attribute(tokens []string, name string) string {
	if i := slices.Index(tokens, name); i >= 0 && i+2 < len(tokens) && (tokens[i+1] == "(" || tokens[i+1] == ":") {
		return unquoteJust(tokens[i+2])
	}
	return ""
}

// justOS is this system's name in just's words.
var justOS = strings.Replace(runtime.GOOS, "darwin", "macos", 1)

func forThisSystem(attributes []string) bool {
	return slices.Contains(attributes, "unix") || slices.Contains(attributes, justOS) ||
		!slices.ContainsFunc(attributes, func(a string) bool { return a == "linux" || a == "macos" || a == "windows" || a == "openbsd" })
}

func parseParameters(tokens []string) (all []parameter) {
	var p parameter
	for len(tokens) > 0 {
		token := tokens[0]
		switch tokens = tokens[1:]; token {
		case "*", "+":
			p.variadic = true
		case "$":
			p.exported = true
		default:
			if p.name = token; firstOf(tokens) == "=" {
				p.fallback, tokens = cutValue(tokens[1:])
			}
			all, p = append(all, p), parameter{}
		}
	}
	return all
}

func parseDependencies(tokens []string) (all []dependency) {
	for len(tokens) > 0 {
		var d []string
		if tokens[0] != "(" {
			all, tokens = append(all, dependency{name: tokens[0]}), tokens[1:]
		} else if d, tokens = cutValue(tokens); len(d) > 2 {
			all = append(all, dependency{d[1], d[2 : len(d)-1]})
		}
	}
	return all
}

// cutValue returns the first token, or a call, or all in the first brackets.
func cutValue(tokens []string) (value, rest []string) {
	open := 0
	for i, token := range tokens {
		switch token {
		case "(":
			open++
		case ")":
			open--
		}
		if open <= 0 && (i > 0 || firstOf(tokens[1:]) != "(") {
			return tokens[:i+1], tokens[i+1:]
		}
	}
	return tokens, nil
}

// cutIndented returns a recipe's lines without their common indentation.
func cutIndented(text string) (body, rest string) {
	var b strings.Builder
	indent, end := "", 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			if line[0] != ' ' && line[0] != '\t' {
				break
			}
			indent = cmp.Or(indent, line[:len(line)-len(strings.TrimLeft(line, " \t"))])
		}
		if end += len(line); indent != "" {
			b.WriteString(strings.TrimPrefix(line, indent))
		}
	}
	return b.String(), text[end:]
}

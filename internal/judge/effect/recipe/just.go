package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

var justfileNames = []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}

// runJust follows just.
func runJust(sys System, dir string, args []string) {
	args = slices.Clone(args)
	for i := slices.Index(args, "--set"); i >= 0 && i+2 < len(args); i = slices.Index(args, "--set") {
		args = slices.Replace(args, i, i+3, args[i+1]+"="+args[i+2])
	}
	o := parseOptions(args, "-f --justfile -d --working-directory --shell --shell-arg --color -E --dotenv-path --dotenv-filename",
		func(operands []string) bool { return !strings.Contains(operands[len(operands)-1], "=") })
	if o.has(strings.Fields(`-n --dry-run -l --list -s --show --summary --dump --evaluate --variables --groups --fmt --init
		-e --edit --choose --completions --usage -h --help -V --version`)...) {
		return
	}
	words, assigned := slices.Concat(o.operands, o.rest), map[string]string{}
	for ; len(words) > 0 && strings.Contains(words[0], "="); words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		assigned[name] = value
	}
	from := dir
	if len(words) > 0 && strings.Contains(words[0], "/") { // just DIR/RECIPE
		sub, name := path.Split(words[0])
		if from, words[0] = locate(dir, sub), name; name == "" {
			words = words[1:]
		}
	}
	file := findUp(sys, from, justfileNames...)
	if o.has("-f", "--justfile") {
		file = o.dir(dir, "-f", "--justfile")
	}
	j := readJustfile(sys, file, dir)
	maps.Copy(j.values, assigned)
	if o.has("-d", "--working-directory") {
		j.dir = o.dir(dir, "-d", "--working-directory")
	}
	for words = j.invoke(words, 0); len(words) > 0; {
		words = j.invoke(words, 0)
	}
}

// invoke follows the recipe that the words begin with, or else the default one,
// and returns the words that are left after its arguments.
func (j *justfile) invoke(words []string, depth int) (rest []string) {
	if depth > maxDepth || !j.sys.Spend(referenceCost) {
		return nil
	}
	if len(words) == 0 {
		words = []string{j.first}
	}
	name, rest := cmp.Or(j.aliases[words[0]], words[0]), words[1:]
	if module, inner, nested := strings.Cut(name, "::"); j.modules[module] != "" {
		if nested {
			rest = slices.Concat([]string{inner}, rest)
		}
		return readJustfile(j.sys, j.modules[module], j.started).invoke(rest, depth+1)
	}
	r := j.recipes[name]
	if r == nil {
		return nil
	}
	n := min(len(r.parameters), len(rest))
	if n > 0 && r.parameters[len(r.parameters)-1].variadic {
		n = len(rest)
	}
	if key := name + quoted(rest[:n]); !j.done[key] {
		j.done[key] = true
		j.run(r, rest[:n], depth)
	}
	return rest[n:]
}

func (j *justfile) run(r *justRecipe, args []string, depth int) {
	scope, c := map[string]string{}, Command{File: r.file, Dir: j.workingDir(r), Interpreter: r.interpreter}
	for _, name := range j.names {
		if value := j.variable(name); j.exportAll || j.exported[name] { // just works out every variable, used or not
			c.Env = append(c.Env, name+"="+value)
		}
	}
	for i, p := range r.parameters {
		given := args[min(i, len(args)):]
		switch {
		case len(given) == 0 && len(p.fallback) > 0:
			given = []string{j.evaluate(p.fallback, scope)}
		case len(given) == 0 && !p.variadic:
			return // just refuses
		case !p.variadic:
			given = given[:1]
		}
		if scope[p.name] = strings.Join(given, " "); p.exported || j.exportAll {
			c.Env = append(c.Env, p.name+"="+scope[p.name])
		}
		c.Args = append(c.Args, given...)
	}
	j.runDependencies(r.before, scope, depth)
	body := j.interpolate(r.body, scope)
	if first, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(body, "#!") || r.interpreter != "" {
		c.Source, c.Interpreter = body, cmp.Or(r.interpreter, first)
		j.sys.Run(c)
		body = ""
	}
	for c.Interpreter = j.shell; body != ""; {
		c.Source, body = cutLine(body)
		c.Source = strings.TrimLeft(c.Source, "@- \t")
		j.sys.Run(c)
	}
	j.runDependencies(r.after, scope, depth)
}

func (j *justfile) workingDir(r *justRecipe) string {
	if r.staysPut {
		return j.started
	}
	return locate(j.dir, r.dir)
}

func (j *justfile) runDependencies(all []dependency, scope map[string]string, depth int) {
	for _, d := range all {
		words := []string{d.name}
		for e := (justExpression{justfile: j, tokens: d.arguments, scope: scope}); len(e.tokens) > 0; {
			words = append(words, e.expression())
		}
		j.invoke(words, depth+1)
	}
}

// interpolate returns a recipe's text with each {{expression}} replaced.
func (j *justfile) interpolate(text string, scope map[string]string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "{{")
		if b.WriteString(before); !found || !j.sys.Spend(referenceCost) {
			return b.String()
		}
		if rest, escaped := strings.CutPrefix(after, "{{"); escaped {
			b.WriteString("{{")
			text = rest
			continue
		}
		var tokens []string
		tokens, text = justTokens(after, "}}")
		b.WriteString(j.evaluate(tokens, scope))
	}
}

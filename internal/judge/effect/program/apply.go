package program

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// apply adds what the step says of c to r.
func (s *step) apply(r *Reading, c *command, row *row) {
	switch s.kind {
	case effectStep:
		s.addEffects(r, c, row)
	case fileStep:
		s.addFiles(r, c)
	case transferStep:
		s.addTransfers(r, c)
	case innerStep:
		s.addInner(r, c)
	case codeStep:
		s.addCode(r, c)
	case flowStep:
		r.Flow |= flowNamed(s.name)
	case tableStep:
		outer := slices.DeleteFunc(slices.Clone(c.flags), func(f flag) bool { return f.at >= c.next })
		for i := range outer {
			outer[i].at = -1
		}
		index().tables[s.name]().read(r, c.words[c.next:], outer)
	}
}

// maxTargetWords is how many operands stand for an effect's target when its row names none.
const maxTargetWords = 6

// addEffects adds an effect for each selected target, and at least one.
func (s *step) addEffects(r *Reading, c *command, row *row) {
	e := action.Effect{Op: action.Op(s.name), Via: r.Name, What: row.what, Safer: row.safer, Bulk: s.marked(c, "bulk")}
	if s.marked(c, "minor") {
		e.How = Minor
	}
	targets := s.of.all(c)
	if s.of == nil && (e.Op.Outward() && e.Op != action.Fetch || row.what != "") {
		for _, o := range c.operands[:min(len(c.operands), maxTargetWords)] {
			e.Target = strings.TrimSpace(e.Target + " " + o.text)
		}
	}
	if targets == nil {
		targets = []string{e.Target}
	}
	for _, e.Target = range targets {
		e.Unresolved = strings.Contains(e.Target, Unknown)
		r.Effects = append(r.Effects, e)
	}
	if e.Op == action.Reveal {
		r.Flow |= Secret
	}
}

func (s *step) addFiles(r *Reading, c *command) {
	f := File{Op: action.Op(s.name), How: s.how(c), Mode: s.keys["mode"].last(c), Backup: s.keys["backup"].last(c)}
	dir := s.keys["dir"].last(c)
	for _, f.Path = range s.of.all(c) {
		switch {
		case f.Path == "":
		case f.Path != "-" || f.Op == action.Delete:
			if dir != "" && f.Path[0] != '/' {
				f.Path = strings.TrimSuffix(dir, "/") + "/" + f.Path
			}
			r.Files = append(r.Files, f)
		case f.How.Has(Sent):
			r.Flow |= Sends
		case f.How.Has(Fetched):
			r.Flow |= Downloads
		case f.How.Has(Printed):
			r.Flow |= Passes
		}
	}
}

// addTransfers adds a copy, move or link of each source.
func (s *step) addTransfers(r *Reading, c *command) {
	f := File{Op: action.Write, How: s.how(c), Path: s.keys["to"].last(c)}
	sources := s.of.all(c)
	if len(sources) > 1 && f.How.Has(Into) {
		f.How = f.How&^Into | Inside
	}
	r.Files = slices.Grow(r.Files, 2*len(sources))
	for _, f.From = range sources {
		switch s.name {
		case "move":
			f.Op = action.Move
		case "link":
			f.How |= Link
		default:
			r.Files = append(r.Files, File{Op: action.Read, Path: f.From, How: f.How & Tree})
		}
		r.Files = append(r.Files, f)
	}
}

var placeKeys = [...]string{Remote: "remote", Container: "container", Sandbox: "sandbox"}

func (s *step) addInner(r *Reading, c *command) {
	in := Inner{
		Dir: s.keys["dir"].last(c), Env: s.keys["env"].all(c), Params: s.keys["args"].all(c),
		Root: s.marked(c, "root"), Fed: s.marked(c, "fed"), Placeholder: s.keys["placeholder"].last(c),
	}
	for place, key := range placeKeys {
		if host := s.keys[key]; host != nil {
			in.Place, in.Host = Place(place), host.last(c)
		}
	}
	words := s.of.all(c)
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) > 0 && s.marked(c, "initializer") {
		words = initializer(words)
	}
	if i := slices.IndexFunc(words, isItemSeparator); in.Fed && i >= 0 {
		words, in.Items = words[:i], items(words[i:])
		if len(words) == 0 {
			words = []string{in.Placeholder} // the items are the commands
		}
	}
	if s.marked(c, "unseen") {
		in.Items = append(in.Items, Unknown)
	}
	switch s.name {
	case "scripts":
		for _, in.Script = range words {
			r.Inner = append(r.Inner, in)
		}
		return
	case "exec":
		for len(words) > 0 && isAssignment(words[0]) {
			in.Env, words = append(in.Env, words[0]), words[1:]
		}
		in.Args = words
	case "script":
		in.Script = strings.Join(words, " ")
	}
	if s.name == "shell" || len(in.Args) > 0 || in.Script != "" {
		r.Inner = append(r.Inner, in)
	}
}

// initializer returns the command that "npm create" runs for its arguments.
func initializer(words []string) []string {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "--" })
	if len(words) == 0 {
		return nil
	}
	switch scope, name, scoped := strings.Cut(words[0], "/"); {
	case !strings.HasPrefix(scope, "@"):
		words[0] = "create-" + words[0]
	case scoped:
		words[0] = scope + "/create-" + name
	default:
		words[0] += "/create"
	}
	return words
}

func isAssignment(word string) bool {
	i := strings.IndexAny(word, "=/ ")
	return i > 0 && word[i] == '='
}

func isItemSeparator(word string) bool { return strings.HasPrefix(word, ":::") }

// items returns GNU parallel's inputs: words after ":::", and the unknown lines
// of files after "::::".
func items(words []string) (all []string) {
	inFiles := false
	for _, word := range words {
		switch {
		case isItemSeparator(word):
			inFiles = strings.HasPrefix(word, "::::")
		case inFiles:
			all = append(all, Unknown)
		default:
			all = append(all, word)
		}
	}
	return all
}

func (s *step) addCode(r *Reading, c *command) {
	code := Code{Language: s.marks[0].name, Args: s.keys["args"].all(c), Target: s.keys["on"].last(c)}
	words := s.of.all(c)
	switch {
	case s.name == "stdin":
		code.Stdin = true
		r.Code = append(r.Code, code)
	case s.name == "module":
		code.Module = s.of.last(c)
		r.Code = append(r.Code, code)
	case s.name == "source":
		for _, file := range words {
			code.File, code.Stdin = file, file == "-" || file == "/dev/stdin"
			if code.Stdin {
				code.File = ""
			}
			r.Code = append(r.Code, code)
		}
	case len(words) > 0:
		code.Source = strings.Join(words, separator(code.Language))
		r.Code = append(r.Code, code)
	}
}

// separator returns what an interpreter puts between the pieces of its inline code.
func separator(language string) string {
	switch language {
	case "sql":
		return "\n;\n"
	case "redis", "powershell":
		return " "
	}
	return "\n"
}

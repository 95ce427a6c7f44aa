package effect

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
)

// An expansion expands one word for package expand.
type expansion struct {
	*shell
	// outputs holds what each substitution gives. All are followed beforehand,
	// also those that the expansion turns out not to need or fails to reach.
	outputs map[syntax.Node]string
	// optional lists the variables that the word has a default for, and
	// measured those of which it takes only the length or a slice.
	optional, measured []string
}

// Get returns a variable.
func (x *expansion) Get(name string) expand.Variable {
	v := x.value(name)
	if _, ok := x.lookup(name); ok && known(v.Str) {
		return v
	}
	switch _, ok := x.lookup(name); {
	case slices.Contains(x.measured, name):
		return scalar(x.unknown("$" + name))
	case !ok && slices.Contains(x.optional, name) && x.tainted(v.Str, credential) == nil:
		return expand.Variable{}
	}
	return v
}

// Set assigns a variable, as in ${name:=value}.
func (x *expansion) Set(name string, v expand.Variable) error {
	x.set(name, v)
	return nil
}

// Each lists no variable, since the whole set is not known.
func (x *expansion) Each(func(string, expand.Variable) bool) {}

// prepare follows the substitutions in node, and returns how to expand its words.
func (sh *shell) prepare(node syntax.Node) *expand.Config {
	x := &expansion{shell: sh}
	var open []bool // whether each node around the present one is a level of nesting
	syntax.Walk(node, func(n syntax.Node) bool {
		if n == nil {
			if open[len(open)-1] {
				sh.depth--
			}
			open = open[:len(open)-1]
			return true
		}
		nests, descend := x.visit(n)
		if descend && nests {
			if sh.depth++; sh.depth > action.MaxNesting {
				sh.tooDeep()
			}
		}
		if descend {
			open = append(open, nests)
		}
		return descend
	})
	return &expand.Config{
		Env: x, ExtGlob: true,
		CmdSubst: func(w io.Writer, s *syntax.CmdSubst) error {
			_, err := io.WriteString(w, x.outputs[s])
			return err
		},
		ProcSubst: func(s *syntax.ProcSubst) (string, error) { return x.outputs[s], nil },
	}
}

func (x *expansion) visit(node syntax.Node) (nests, descend bool) {
	switch n := node.(type) {
	case *syntax.CmdSubst:
		x.keep(n, x.substitute(n.Stmts))
		return false, false
	case *syntax.ProcSubst:
		x.keep(n, x.pipeFile(n))
		return false, false
	case *syntax.ParamExp:
		switch {
		case n.Param == nil:
		case n.Exp != nil && n.Exp.Op == syntax.OtherParamOps && n.Exp.Word != nil && n.Exp.Word.Lit() == "P":
			x.expandAgain(x.value(n.Param.Value).Str)
		case n.Length || n.Slice != nil:
			x.measured = append(x.measured, n.Param.Value)
		case n.Exp != nil && n.Exp.Op >= syntax.DefaultUnset && n.Exp.Op <= syntax.DefaultUnsetOrNull,
			n.Exp != nil && n.Exp.Op >= syntax.AssignUnset && n.Exp.Op <= syntax.AssignUnsetOrNull:
			x.optional = append(x.optional, n.Param.Value)
		}
		nests = true
	case *syntax.ArithmExp:
		if word, ok := n.X.(*syntax.Word); ok {
			v, _ := x.lookup(word.Lit())
			x.expandAgain(v.Str)
		}
		nests = true
	case *syntax.ParenArithm, *syntax.ParenTest:
		nests = true
	}
	return nests, x.err == nil
}

func (x *expansion) keep(node syntax.Node, output string) {
	if x.outputs == nil {
		x.outputs = map[syntax.Node]string{}
	}
	x.outputs[node] = output
}

// substitute returns what $(stmts) gives.
func (sh *shell) substitute(stmts []*syntax.Stmt) string {
	defer sh.mask(len(sh.effects))
	if len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 { // $(<file)
		return sh.redirect(stmts[0].Redirs, "").input
	}
	return sh.fork().stmts(stmts, "")
}

// pipeFile returns the name of the file that <(stmts) or >(stmts) stands for.
func (sh *shell) pipeFile(s *syntax.ProcSubst) string {
	ch := &channel{text: sh.substitute(s.Stmts)}
	if s.Op == syntax.CmdOut {
		ch = &channel{reader: func(input string) { sh.show(sh.fork().stmts(s.Stmts, input)) }}
	}
	return "/dev/fd/" + sh.open(ch)
}

// open returns the number of a new descriptor for ch.
func (w *walker) open(ch *channel) string {
	if w.streams == nil {
		w.streams = map[string]*channel{}
	}
	fd := strconv.Itoa(100 + len(w.streams))
	w.streams[fd] = ch
	return fd
}

// literal returns the text of a word that needs no expansion.
func literal(word *syntax.Word) (string, bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, !strings.ContainsAny(part.Value, `\~{`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		if len(part.Parts) == 1 {
			if lit, ok := part.Parts[0].(*syntax.Lit); ok {
				return lit.Value, !strings.Contains(lit.Value, `\`)
			}
		}
	}
	return "", false
}

// fields expands words into arguments. Patterns are noted, and left as they
// are until a use of them needs the names.
func (sh *shell) fields(words []*syntax.Word) []string {
	args := make([]string, 0, len(words))
	for _, word := range words {
		from := len(args)
		if value, ok := literal(word); ok {
			args = append(args, value)
		} else if fields, err := expand.Fields(sh.prepare(word), word); err == nil {
			args = append(args, fields...)
		} else {
			args = append(args, sh.failed(word))
		}
		for _, arg := range args[from:] {
			if !sh.spend(len(arg)/stepBytes + min(1, len(args)-from-1)) {
				return nil
			}
			if disk.IsPattern(arg) && globs(word) {
				sh.patterns = mark(sh.patterns, arg)
			}
		}
	}
	return args
}

// globs reports whether a word has an unquoted part that can make it a pattern.
func globs(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return false
		case *syntax.Lit:
			return disk.IsPattern(part.Value)
		}
		return true
	})
}

func mark(set map[string]bool, key string) map[string]bool {
	if set == nil {
		set = map[string]bool{}
	}
	set[key] = true
	return set
}

// word expands a word into one string, in the way of the given function of
// package expand.
func (sh *shell) word(word *syntax.Word, how func(*expand.Config, *syntax.Word) (string, error)) string {
	if word == nil {
		return ""
	}
	if value, ok := literal(word); ok {
		return value
	}
	value, err := how(sh.prepare(word), word)
	if err != nil || !sh.spend(len(value)/stepBytes) {
		return sh.failed(word)
	}
	return value
}

// failed returns a hole for a word that cannot be expanded.
func (sh *shell) failed(word *syntax.Word) string {
	var source strings.Builder
	if sh.err == nil {
		_ = syntax.NewPrinter().Print(&source, word) // a builder does not fail
	}
	return sh.unknown(action.Clip(plain(source.String()), maxLabel))
}

// maxLabel is how many bytes of source name a hole.
const maxLabel = 60

// glob returns the names that an argument stands for, or the argument itself.
func (sh *shell) glob(arg string) []string {
	if !sh.patterns[arg] || !sh.local() || !known(arg) || !strings.HasPrefix(arg, "/") && !known(sh.dir) {
		return []string{arg}
	}
	names, ok := sh.disk.Glob(sh.dir, arg, sh.dotglob)
	switch {
	case !ok:
		i := strings.IndexAny(arg, "*?[(")
		return []string{arg[:i] + sh.unknown(arg[i:])}
	case len(names) == 0:
		return []string{arg}
	}
	for i, name := range names {
		names[i] = plain(name)
		sh.matched = mark(sh.matched, names[i])
	}
	return names
}

func (sh *shell) globAll(args []string) []string {
	var names []string
	for _, arg := range args {
		names = append(names, sh.glob(arg)...)
	}
	return names
}

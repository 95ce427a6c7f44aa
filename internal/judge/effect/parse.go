package effect

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/belay-dev/belay/internal/action"
)

// script follows shell source with the given standard input, and returns what
// it prints.
func (sh *shell) script(source, input string) string {
	if sh.calls++; sh.calls > maxCalls {
		sh.spend(sh.steps)
	}
	defer func() { sh.calls-- }()
	if !sh.spend(1 + len(source)/stepBytes) {
		return ""
	}
	source = strings.TrimPrefix(source, "\ufeff")
	stmts, err := parse(source)
	switch {
	case err == nil:
		return sh.stmts(stmts, input)
	case strings.Contains(err.Error(), "nesting is deeper"):
		sh.tooDeep()
		return ""
	}
	// A shell runs what comes before the fault, and may understand the rest.
	output, rest := sh.stmts(stmts, input), source
	if len(stmts) > 0 {
		rest = source[min(len(source), int(stmts[len(stmts)-1].End().Offset())):]
	}
	if sh.stored {
		sh.piecemeal(rest)
	} else {
		sh.unparsable(rest)
	}
	return output
}

// piecemeal follows what can be made out of a file that does not parse: each
// line by itself, or else each of its commands.
func (sh *shell) piecemeal(source string) {
	sh.emit(action.Effect{Op: action.Run, Target: "a command that does not parse"})
	if sh.left != 0 {
		return // as a script does that has an archive at its end
	}
	sub := sh.branch()
	follow := func(text string) bool {
		stmts, err := parse(text)
		sub.left = 0
		sub.stmts(stmts, "")
		return err == nil
	}
	for line := range strings.Lines(strings.NewReplacer("\\\n", "", "\\\r\n", "").Replace(source)) {
		if !sh.spend(1+len(line)/stepBytes) || follow(line) {
			continue
		}
		for _, segment := range segments(line) {
			words := strings.Fields(segment)
			for len(words) > 0 && syntax.IsKeyword(words[0]) {
				words = words[1:]
			}
			if sh.spend(1) {
				follow(strings.Join(words, " "))
			}
		}
	}
}

// parse returns the statements of source, as bash or else zsh reads them. With
// an error, it returns those before the fault.
func parse(source string) ([]*syntax.Stmt, error) {
	stmts, err := parseAs(syntax.LangBash, source)
	if err == nil {
		return stmts, nil
	}
	// A shell ends a here-document at the end of the input.
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		if word, ok := strings.CutPrefix(fault.Text, "unclosed here-document "); ok {
			source += "\n" + strings.Trim(word, "`'\"") + "\n"
		}
	}
	for _, language := range []syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		if all, err := parseAs(language, source); err == nil {
			return all, nil
		}
	}
	return stmts, err
}

func parseAs(language syntax.LangVariant, source string) (stmts []*syntax.Stmt, err error) {
	for stmt, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			return stmts, err
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
}

// unparsable looks for a destructive word in command position, in text that no
// shell grammar fits.
func (sh *shell) unparsable(source string) {
	for _, segment := range segments(source) {
		words := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(segment))
		for len(words) > 0 && (syntax.IsKeyword(words[0]) || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
		from := len(sh.effects)
		if len(words) > 0 && sh.spend(len(words)) {
			sh.fork().command(append(words, sh.unknown("…")), "")
		}
		harmful := slices.ContainsFunc(sh.effects[from:], grave)
		if sh.steps > 0 {
			sh.effects = sh.effects[:from]
		}
		if harmful {
			sh.emit(action.Effect{
				Op: action.Eval, Unresolved: true, Via: words[0], Target: action.Clip(strings.Join(words, " "), maxLabel),
				What: "run as part of a command that does not parse", Safer: "Fix the command's quoting or syntax.",
			})
			return
		}
	}
	sh.emit(action.Effect{Op: action.Run, Target: "a command that does not parse"})
}

// grave reports whether an effect is one that no guess should let through.
func grave(e action.Effect) bool {
	switch e.Op {
	case action.Eval, action.System, action.Root, action.Tamper, action.Owner, action.Merge, action.Publish, action.Deploy:
		return true
	}
	return e.Op.Destroys() || e.Op == action.Permit && e.Tree
}

// segments cuts text where a command could begin. Quotes are respected if they
// are closed on the same line.
func segments(source string) []string {
	var all []string
	for line := range strings.Lines(source) {
		start := 0
		for i := 0; i < len(line); i++ {
			switch c := line[i]; c {
			case '\\':
				i++
			case '\'', '"':
				if n := strings.IndexByte(line[i+1:], c); n >= 0 && (c == '\'' || !strings.Contains(line[i:i+n+1], "$(")) {
					i += n + 1
				}
			case ';', '|', '&', '(', ')', '`':
				all, start = append(all, line[start:i]), i+1
			}
		}
		all = append(all, line[start:])
	}
	return all
}

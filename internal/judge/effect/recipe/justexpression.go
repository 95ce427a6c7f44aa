package recipe

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// justTokens returns the tokens of text up to the first end outside brackets
// and strings, and the text after that. Strings keep their quotes.
func justTokens(text, end string) (tokens []string, rest string) {
	for open := 0; text != ""; {
		if rest, ok := strings.CutPrefix(text, end); ok && open <= 0 {
			return tokens, rest
		}
		n := tokenLength(text)
		switch text[0] {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		}
		if !strings.ContainsAny(text[:1], " \t\n#\\") {
			tokens = append(tokens, text[:n])
		}
		text = text[n:]
	}
	return tokens, ""
}

func tokenLength(text string) int {
	switch c := text[0]; {
	case c == '#':
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	case isQuote(c):
		delimiter := delimiterOf(text)
		for i := len(delimiter); i < len(text); i++ {
			if strings.HasPrefix(text[i:], delimiter) {
				return i + len(delimiter)
			}
			if c == '"' && text[i] == '\\' {
				i++
			}
		}
		return len(text)
	case isNameByte(c) && c != '-':
		n := 1
		for n < len(text) && (isNameByte(text[n]) || strings.HasPrefix(text[n:], "::") || text[n-1:n+1] == "::") {
			n++
		}
		return n
	case len(text) > 1 && slices.Contains([]string{":=", "==", "!=", "=~", "!~", "&&", "||", "\\\n"}, text[:2]):
		return 2
	}
	return 1
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func delimiterOf(text string) string {
	if triple := strings.Repeat(text[:1], 3); strings.HasPrefix(text, triple) {
		return triple
	}
	return text[:1]
}

var justEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`, "\\\n", "")

func unquoteJust(token string) string {
	if !isQuote(token[0]) {
		return token
	}
	delimiter := delimiterOf(token)
	text := strings.TrimSuffix(token[len(delimiter):], delimiter)
	if token[0] == '"' {
		return justEscapes.Replace(text)
	}
	return text
}

func (j *justfile) evaluate(tokens []string, scope map[string]string) string {
	e := justExpression{justfile: j, tokens: tokens, scope: scope}
	if value := e.expression(); len(e.tokens) == 0 {
		return value
	}
	return j.sys.Unknown("{{…}}")
}

func (j *justfile) variable(name string) string {
	if _, ok := j.values[name]; !ok {
		j.values[name] = j.sys.Unknown("{{" + name + "}}") // for one that is not defined, or defined by itself
		if tokens := j.expressions[name]; len(tokens) > 0 {
			j.values[name] = j.evaluate(tokens, nil)
		}
	}
	return j.values[name]
}

// A justExpression evaluates tokens as it parses them.
type justExpression struct {
	*justfile
	tokens []string
	scope  map[string]string
	// skipping reports that this is a branch which is not taken.
	skipping bool
}

func (e *justExpression) accept(token string) bool {
	if firstOf(e.tokens) != token {
		return false
	}
	e.tokens = e.tokens[1:]
	return true
}

func (e *justExpression) expression() string {
	e.depth++
	defer func() { e.depth-- }()
	var value string
	if firstOf(e.tokens) != "/" {
		value = e.value()
	}
	for e.sys.Spend(len(value)) {
		switch {
		case e.accept("+"):
			value += e.value()
		case e.accept("/"):
			value += "/" + e.value()
		case e.accept("||"):
			value = cmp.Or(value, e.expression())
		default:
			return value
		}
	}
	e.tokens = nil
	return e.sys.Unknown("{{…}}")
}

func (e *justExpression) value() string {
	if len(e.tokens) == 0 || e.depth > maxDepth {
		e.tokens = nil
		return e.sys.Unknown("{{…}}")
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch {
	case token == "if":
		return e.conditional()
	case token == "(", token == "{":
		value := e.expression()
		_ = e.accept(")") || e.accept("}")
		return value
	case token[0] == '`':
		return e.output(unquoteJust(token), nil)
	case isQuote(token[0]):
		return unquoteJust(token)
	case e.accept("("):
		var args []string
		for len(e.tokens) > 0 && !e.accept(")") {
			args = append(args, e.expression())
			e.accept(",")
		}
		return e.function(token, args)
	}
	if value, ok := e.scope[token]; ok {
		return value
	}
	return e.variable(token)
}

func (e *justExpression) conditional() string {
	e.depth++
	defer func() { e.depth-- }()
	left, holds := e.expression(), maybe
	if equal := e.accept("=="); equal || e.accept("!=") {
		if right := e.expression(); e.sys.Known(left + right) {
			holds = truthOf(left == right == equal)
		}
	} else if e.accept("=~") || e.accept("!~") {
		e.expression()
	}
	outer := e.skipping
	e.skipping = outer || holds == no
	then, otherwise := e.value(), ""
	if e.skipping = outer || holds == yes; e.accept("else") {
		otherwise = e.value()
	}
	switch e.skipping = outer; holds {
	case yes:
		return then
	case no:
		return otherwise
	}
	return e.sys.Unknown("{{if …}}", then, otherwise)
}

func (e *justExpression) output(command string, args []string) string {
	if e.skipping {
		return ""
	}
	return strings.TrimSuffix(e.sys.Run(Command{Source: command, Args: args, Dir: e.dir, File: e.file, Captured: true}), "\n")
}

func (e *justExpression) function(name string, args []string) string {
	first := firstOf(args)
	switch name = strings.Replace(name, "_directory", "_dir", 1); {
	case name == "justfile_dir", name == "source_dir":
		return path.Dir(e.file)
	case name == "justfile":
		return e.file
	case name == "invocation_dir":
		return e.started
	case name == "just_executable":
		return "just"
	case name == "os":
		return justOS
	case name == "home_dir":
		return e.function("env", []string{"HOME"})
	case name == "quote":
		return quoted([]string{first})[1:]
	case name == "join":
		return strings.Join(args, "/")
	case name == "shell" && len(args) > 0:
		return e.output(first, args[1:])
	case name == "absolute_path" && e.sys.Known(first):
		return locate(e.dir, first)
	case name == "env", name == "env_var", name == "env_var_or_default":
		if value, ok := e.sys.Getenv(first); ok {
			return value
		}
		if len(args) > 1 && !e.dotenv {
			return args[1]
		}
	}
	return e.sys.Unknown("{{" + name + "()}}")
}

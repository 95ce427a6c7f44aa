package sql

import "strings"

type kind uint8

const (
	word    kind = iota + 1 // a keyword or a bare name
	name                    // a quoted name
	literal                 // a string, a number or a parameter
	mark                    // one byte of punctuation
	meta                    // a client's own command, such as \dt or .tables
)

type token struct {
	kind kind
	text string // without its quotes
}

// is reports whether t is one of the lower-case keywords or marks.
func (t token) is(texts ...string) bool {
	if t.kind != word && t.kind != mark {
		return false
	}
	for _, text := range texts {
		if len(text) == len(t.text) && strings.EqualFold(text, t.text) {
			return true
		}
	}
	return false
}

type tokens []token

// at returns the token at i, or the zero token outside ts.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// skip drops the leading tokens that are among the words.
func (ts tokens) skip(words ...string) tokens {
	for n := 0; n < maxPreamble && ts.at(0).is(words...); n++ {
		ts = ts[1:]
	}
	return ts
}

// name reads a name that may be qualified, and returns what follows it.
func (ts tokens) name() (string, tokens) {
	var parts []string
	for ts.at(0).kind != 0 && ts[0].kind != mark {
		parts, ts = append(parts, ts[0].text), ts[1:]
		if !ts.at(0).is(".") {
			break
		}
		ts = ts[1:]
	}
	return strings.Join(parts, "."), ts
}

// find returns the index of the first of the words outside brackets. Without
// one it returns the end of ts, or of the brackets that ts starts in.
func (ts tokens) find(words ...string) int {
	depth := 0
	for i, t := range ts {
		switch {
		case depth == 0 && (t.is(words...) || t.is(")")):
			return i
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
	}
	return len(ts)
}

// split cuts ts at each separator outside brackets.
func (ts tokens) split(separator string) []tokens {
	var parts []tokens
	for {
		i := ts.find(separator)
		parts = append(parts, ts[:i])
		if !ts.at(i).is(separator) {
			return parts
		}
		ts = ts[i+1:]
	}
}

// A dialect settles where strings and comments end.
type dialect int

const (
	postgres dialect = iota // comments nest; only E'' knows escapes
	mysql                   // backslash escapes; # comments; /*! */ is code
	sqlite                  // none of these
)

func (d dialect) lex(s string) tokens {
	var ts tokens
	lineStart := true
	for len(s) > 0 {
		t, n := d.next(s, lineStart)
		if t.kind != 0 {
			ts = append(ts, t)
		}
		lineStart = s[0] == '\n' || lineStart && t.kind == 0
		s = s[min(n, len(s)):]
	}
	return ts
}

// next returns the token that s starts with and its length. Space and comments
// are the zero token.
func (d dialect) next(s string, lineStart bool) (token, int) {
	switch c := s[0]; {
	case c <= ' ':
		return token{}, 1
	case strings.HasPrefix(s, "--") && (d != mysql || len(s) == 2 || s[2] < '0' || s[2] > '9'), c == '#' && d == mysql:
		return token{}, upTo(s, "\n")
	case strings.HasPrefix(s, "/*!") && d == mysql:
		return token{}, len(s) - len(strings.TrimLeft(s[3:], "0123456789"))
	case strings.HasPrefix(s, "/*"):
		return token{}, d.comment(s)
	case c == '\\' || c == '.' && lineStart:
		n := strings.IndexAny(s[1:], "\n;\\") + 1
		if n == 0 {
			n = len(s)
		}
		return token{meta, s[1:n]}, n
	case c == '\'':
		return quoted(literal, s, d == mysql)
	case c == '"' || c == '`':
		return quoted(name, s, d == mysql && c == '"')
	case c == '[' && d != mysql && wordEnd(s, 1) > 1 && strings.HasPrefix(s[wordEnd(s, 1):], "]"):
		return token{name, s[1:wordEnd(s, 1)]}, wordEnd(s, 1) + 1
	case c|0x20 == 'e' && d == postgres && strings.HasPrefix(s[1:], "'"):
		t, n := quoted(literal, s[1:], true)
		return t, n + 1
	case c == '$' || c == '?' || c == ':' || c == '%' && strings.HasPrefix(s, "%s"):
		return parameter(s)
	case c >= '0' && c <= '9':
		n := len(s) - len(strings.TrimLeft(s, "0123456789"))
		return token{literal, s[:n]}, n
	case wordEnd(s, 0) > 0:
		return token{word, s[:wordEnd(s, 0)]}, wordEnd(s, 0)
	}
	return token{mark, s[:1]}, 1
}

// parameter reads a placeholder for a value, or a dollar-quoted string.
func parameter(s string) (token, int) {
	n := wordEnd(s, 1)
	if s[0] == '$' && strings.HasPrefix(s[n:], "$") {
		tag := s[:n+1]
		body, _, _ := strings.Cut(s[len(tag):], tag)
		return token{literal, body}, len(body) + 2*len(tag)
	}
	return token{literal, s[:n]}, n
}

func (d dialect) comment(s string) int {
	depth := 1
	for i := 2; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "*/"):
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		case d == postgres && strings.HasPrefix(s[i:], "/*"):
			i++
			depth++
		}
	}
	return len(s)
}

// quoted reads the text that s[0] opens, in which a doubled quote is a quote.
func quoted(k kind, s string, escapes bool) (token, int) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && escapes, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return token{k, s[1:i]}, i + 1
		}
	}
	return token{k, s[1:]}, len(s)
}

func wordEnd(s string, i int) int {
	for i < len(s) && (s[i] == '_' || s[i] >= 0x80 || s[i]|0x20 >= 'a' && s[i]|0x20 <= 'z' || s[i] >= '0' && s[i] <= '9') {
		i++
	}
	return i
}

func upTo(s, end string) int {
	before, _, _ := strings.Cut(s, end)
	return len(before)
}

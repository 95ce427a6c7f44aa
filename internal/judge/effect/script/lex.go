package script

import "strings"

type kind uint8

const (
	kindEnd kind = iota
	kindName
	kindNumber
	kindString
	kindRegexp
	kindMark  // an operator or a separator
	kindOpen  // a bracket, or the start of a block
	kindClose // its end
)

// block is the text of the token that opens a block without a brace.
const block = "{:"

type token struct {
	text     string // of a string, what is between its quotes
	close    int32  // for an opening token, the index of its match
	kind     kind
	quoting  quoting
	spaced   bool  // space comes before it
	readings uint8 // of the function whose body starts here, with no call in sight
}

// is reports whether t is the name, mark or bracket.
func (t *token) is(text string) bool { return t.text == text && t.kind != kindString }

// A lexer cuts source into tokens whose brackets all match.
type lexer struct {
	*dialect
	src    string
	pos    int
	tokens []token
	spaced bool
	opened []opening
	indent int       // of the current line
	header bool      // the statement's keyword promises a block
	bodies []heredoc // start on the next line
}

type opening struct{ index, indent int }

func (d *dialect) lex(src string, room []token) []token {
	l := lexer{dialect: d, src: src, tokens: room}
	l.indent = len(src) - len(strings.TrimLeft(src, " \t"))
	for l.pos < len(src) {
		l.next()
	}
	for len(l.opened) > 0 {
		l.close()
	}
	return l.tokens
}

func (l *lexer) next() {
	switch c := l.src[l.pos]; {
	case c == '\n':
		l.newline()
	case c <= ' ':
		l.pos++
		l.spaced = true
	case isDigit(c):
		end := nameEnd(l.src, l.pos)
		if l.at(end) == '.' && isDigit(l.at(end+1)) {
			end = nameEnd(l.src, end+1)
		}
		l.take(kindNumber, end)
	case isName(c):
		l.name()
	case c == '"' || c == '\'' || c == '`':
		l.quoted(l.quotingOf(c))
	case c == '(' || c == '[' || c == '{':
		l.open(l.src[l.pos : l.pos+1])
		l.pos++
	case c == ')' || c == ']' || c == '}':
		l.close()
		l.pos++
	case c == ',':
		l.take(kindMark, l.pos+1)
	case !l.comment() && !l.variable() && !l.literal():
		l.mark()
	}
}

func (l *lexer) at(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.src[l.pos:], prefix) }

func (l *lexer) emit(t token) {
	t.spaced, l.spaced = l.spaced, false
	l.tokens = append(l.tokens, t)
}

func (l *lexer) take(k kind, end int) {
	l.emit(token{kind: k, text: l.src[l.pos:end]})
	l.pos = end
}

func (l *lexer) last() *token {
	if len(l.tokens) == 0 {
		return &semicolon
	}
	return &l.tokens[len(l.tokens)-1]
}

var semicolon = token{kind: kindMark, text: ";"}

func (l *lexer) open(text string) {
	l.opened = append(l.opened, opening{len(l.tokens), l.indent})
	l.emit(token{kind: kindOpen, text: text})
}

func (l *lexer) close() {
	if n := len(l.opened) - 1; n >= 0 {
		l.tokens[l.opened[n].index].close = int32(len(l.tokens))
		l.opened = l.opened[:n]
		l.emit(token{kind: kindClose})
	}
}

// inside returns the innermost open bracket. The script itself is a block.
func (l *lexer) inside() string {
	if len(l.opened) == 0 {
		return block
	}
	return l.tokens[l.opened[len(l.opened)-1].index].text
}

// skipTo moves to the next end, or to the end of the source, and returns what it passed.
func (l *lexer) skipTo(end string) string {
	passed, _, _ := strings.Cut(l.src[l.pos:], end)
	l.pos += len(passed)
	return passed
}

// afterOperand reports whether a value has just ended, which tells a division
// from a regular expression.
func (l *lexer) afterOperand() bool {
	switch t := l.last(); t.kind {
	case kindName:
		switch t.text {
		case "return", "if", "unless", "while", "and", "or", "not", "when", "case", "typeof", "split", "grep", "print":
			return false
		}
	case kindMark:
		return t.text == "++" || t.text == "--"
	case kindOpen:
		return false
	}
	return true
}

func (l *lexer) name() {
	end := nameEnd(l.src, l.pos)
	if l.endBlocks && (l.at(end) == '?' || l.at(end) == '!') && l.at(end+1) != '=' {
		end++
	}
	name := l.src[l.pos:end]
	switch {
	case l.indented && len(name) <= len("rb") && (l.at(end) == '"' || l.at(end) == '\'') && strings.Trim(name, "rbfuRBFU") == "":
		l.pos = end
		l.quoted(prefixed(name))
	case l.dialect == &perl && l.quoteOperator(name, end):
	case l.endBlocks && l.at(end) != ':' && !l.last().is(".") && l.rubyKeyword(name):
		l.pos = end
	default:
		if l.indented && !l.header && (l.last().is(";") || l.last().is("async")) {
			l.header = startsSuite(name)
		}
		l.take(kindName, end)
	}
}

func startsSuite(name string) bool {
	switch name {
	case "if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "match", "case":
		return true
	}
	return false
}

// rubyKeyword turns do and end into a block's brackets, and reports whether it did.
func (l *lexer) rubyKeyword(name string) bool {
	switch name {
	case "do":
		l.header = false
		l.open(block)
		return true
	case "end":
		if l.header {
			l.endStatement()
		}
		l.close()
		return true
	case "def", "if", "unless", "while", "until", "for", "case", "class", "module", "begin":
		l.header = l.header || l.last().kind == kindMark || l.last().kind == kindOpen
	}
	return false
}

// variable reads a name that starts with a sigil, or a Ruby symbol.
func (l *lexer) variable() bool {
	c, end := l.src[l.pos], nameEnd(l.src, l.pos+1)
	switch {
	case c == '$' && end == l.pos+1 && l.bareCalls && strings.IndexByte("#'\"`/;,!@&", l.at(end)) >= 0:
		l.take(kindName, end+1)
	case c == '$', c == '@' && l.bareCalls && end > l.pos+1:
		l.take(kindName, end)
	case c == ':' && l.endBlocks && end > l.pos+1 && (l.spaced || !l.afterOperand()):
		l.pos++
		l.take(kindString, end)
	default:
		return false
	}
	return true
}

func (l *lexer) mark() {
	c, next, end := l.src[l.pos], l.at(l.pos+1), l.pos+1
	switch {
	case c == ';':
		l.endStatement()
		l.pos++
		return
	case c == ':' && next != '=' && l.indented && l.header && l.inside() == block:
		l.header = false
		l.open(block)
		l.pos++
		return
	case c == '-' && next == '>' && l.sigils, c == ':' && next == ':' && !l.indented, (c == '?' || c == '&') && next == '.':
		l.emit(token{kind: kindMark, text: l.memberMark()})
		l.pos += 2
		return
	case next == '=', c == '=' && (next == '>' || next == '~'), c == '!' && next == '~', c == '-' && next == '>', next == c:
		if end++; l.at(end) == '=' || c == '.' && l.at(end) == '.' {
			end++
		}
	}
	l.take(kindMark, end)
}

// memberMark is the one mark that stands for every way to reach into a value.
func (d *dialect) memberMark() string {
	if d.sigils {
		return "->"
	}
	return "."
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isName(c byte) bool  { return (c|0x20)-'a' < 26 || c == '_' || c >= 0x80 }

func nameEnd(s string, i int) int {
	for i < len(s) && (isName(s[i]) || isDigit(s[i])) {
		i++
	}
	return i
}

package script

import "strings"

func (d *dialect) quotingOf(quote byte) quoting {
	switch quote {
	case '"':
		return d.double
	case '`':
		return d.backtick
	}
	return d.single
}

// prefixed returns the quoting that a Python string's prefix asks for.
func prefixed(prefix string) quoting {
	var q quoting
	if !strings.ContainsAny(prefix, "rR") {
		q |= escapes
	}
	if strings.ContainsAny(prefix, "fF") {
		q |= braces
	}
	return q
}

// quoted reads the string whose opening quote is next.
func (l *lexer) quoted(q quoting) {
	if !l.indented || !l.has(`"""`) && !l.has("'''") {
		l.emit(token{kind: kindString, quoting: q, text: l.delimited(q)})
		return
	}
	quotes, start := l.src[l.pos:l.pos+3], l.pos+3
	for l.pos = start; l.pos < len(l.src) && (l.src[l.pos] != quotes[0] || !l.has(quotes)); l.pos++ {
		if l.src[l.pos] == '\\' {
			l.pos++
		}
	}
	l.emit(token{kind: kindString, quoting: q, text: l.src[start:min(l.pos, len(l.src))]})
	l.pos += len(quotes)
}

// delimited moves past the text that the next byte opens, and returns it.
func (l *lexer) delimited(q quoting) string {
	if l.pos >= len(l.src) {
		return ""
	}
	// Where a quote cannot span lines, a stray one must not swallow the script.
	oneLine := !l.heredocs && l.src[l.pos] != '`'
	start, end := l.pos+1, closing(l.src, l.pos, q, oneLine, 0)
	l.pos = end + 1
	return l.src[start:end]
}

// closing returns the index of what closes the quote or bracket at i, or len(s).
func closing(s string, i int, q quoting, oneLine bool, depth int) int {
	opener, closer := s[i], s[i]
	if n := strings.IndexByte("([{<", opener); n >= 0 {
		closer = ")]}>"[n]
	}
	nested := 0
	for i++; i < len(s); i++ {
		switch c := s[i]; {
		case c == closer && nested == 0, c == '\n' && oneLine:
			return i
		case c == '\\':
			i++
		case c == '{' && depth < maxDepth && (q&dollar != 0 && s[i-1] == '$' || q&hash != 0 && s[i-1] == '#') && s[max(0, i-2)] != '\\':
			i = codeEnd(s, i, q, depth+1)
		case c == closer:
			nested--
		case c == opener:
			nested++
		}
	}
	return len(s)
}

// codeEnd returns the index of the brace that ends the code at i in a string.
func codeEnd(s string, i int, q quoting, depth int) int {
	for nested := 0; i < len(s); i++ {
		switch s[i] {
		case '{':
			nested++
		case '}':
			if nested--; nested == 0 {
				return i
			}
		case '"', '\'', '`':
			// A quote that its line does not close is in a regular expression.
			if end := closing(s, i, q, s[i] != '`', depth); end == len(s) || s[end] != '\n' {
				i = end
			}
		}
	}
	return len(s)
}

// literal reads a regular expression, a here-document, or one of Ruby's and
// Perl's other quotes, and reports whether there was one.
func (l *lexer) literal() bool {
	c, next := l.src[l.pos], l.at(l.pos+1)
	if c != '/' && c != '%' && c != '<' {
		return false
	}
	if l.heredocs && l.has("<<") {
		return l.heredoc()
	}
	// In "puts %w[a]" the spaces say that an argument starts.
	argument := l.bareCalls && l.spaced && next > ' ' && l.last().kind == kindName && isName(l.last().text[0])
	if l.afterOperand() && (!argument || c == '/' && l.endBlocks) {
		return false
	}
	switch {
	case c == '/' && l.regexps:
		l.regexp()
	case c == '<' && l.dialect == &perl:
		l.emit(token{kind: kindString, quoting: sigil | pattern, text: l.delimited(0)})
	case c == '%' && l.endBlocks:
		operator := l.src[l.pos+1 : nameEnd(l.src, l.pos+1)]
		q, ok := l.quoteLike(operator)
		if !ok {
			return false
		}
		l.pos += 1 + len(operator)
		l.emit(token{kind: kindString, quoting: q, text: l.delimited(q)})
	default:
		return false
	}
	return true
}

// quoteLike returns the quoting of Ruby's %w and its kin, or of Perl's qw and its kin.
func (d *dialect) quoteLike(operator string) (quoting, bool) {
	switch operator {
	case "q", "r", "qr", "m", "s", "tr", "y":
		return 0, true
	case "", "Q", "qq":
		return d.double, true
	case "w", "W", "i", "qw":
		return listed, true
	case "x", "qx":
		return d.backtick, true
	}
	return 0, false
}

// quoteOperator reads Perl's q(), s/// and the like, and reports whether name starts one.
func (l *lexer) quoteOperator(name string, end int) bool {
	q, ok := l.quoteLike(name)
	if l.at(end) == ' ' && name[0] == 'q' {
		end++
	}
	if !ok || len(name) == 1 && strings.ContainsAny(name, "rQwWix") || strings.IndexByte("/|!#{([<~'\"@%^:+", l.at(end)) < 0 ||
		l.last().is("->") || l.last().is("-") {
		return false
	}
	l.pos = end
	text := l.delimited(q)
	if name[0] == 'q' && name != "qr" {
		l.emit(token{kind: kindString, quoting: q, text: text})
		return true
	}
	if name != "m" && name != "qr" {
		if strings.IndexByte("([{<", l.src[end]) < 0 {
			l.pos--
		}
		text = l.delimited(0)
	}
	flags := min(l.pos, len(l.src))
	l.pos = nameEnd(l.src, flags)
	if name == "s" && strings.Contains(l.src[flags:l.pos], "e") {
		l.emit(token{kind: kindName, text: "eval"})
		l.emit(token{kind: kindString, text: text})
		return true
	}
	l.emit(token{kind: kindRegexp})
	return true
}

func (l *lexer) regexp() {
	class := false
	for l.pos++; l.pos < len(l.src) && l.src[l.pos] != '\n' && (class || l.src[l.pos] != '/'); l.pos++ {
		switch l.src[l.pos] {
		case '\\':
			l.pos++
		case '[', ']':
			class = l.src[l.pos] == '[' && !l.bareCalls
		}
	}
	if l.at(l.pos) == '/' {
		l.pos = nameEnd(l.src, l.pos+1)
	}
	l.emit(token{kind: kindRegexp})
}

// A heredoc is a string token that waits for its text.
type heredoc struct {
	index int
	tag   string
}

func (l *lexer) heredoc() bool {
	start := l.pos + len("<<")
	if c := l.at(start); c == '~' || c == '-' || c == '<' {
		start++
	} else if l.afterOperand() && l.last().kind != kindName || c >= 'a' && c <= 'z' && l.endBlocks {
		return false
	}
	q, quotes := l.double, 0
	if c := l.at(start); c == '"' || c == '\'' || c == '`' {
		q, quotes = l.quotingOf(c), 1
	}
	if start += quotes; !isName(l.at(start)) {
		return false
	}
	end := nameEnd(l.src, start)
	l.bodies = append(l.bodies, heredoc{len(l.tokens), l.src[start:end]})
	l.emit(token{kind: kindString, quoting: q})
	l.pos = end + quotes
	return true
}

// readBodies reads the here-documents that the last line announced.
func (l *lexer) readBodies() {
	for _, h := range l.bodies {
		start := l.pos
		for l.pos < len(l.src) {
			lineStart := l.pos
			line := l.skipTo("\n")
			if rest, ok := strings.CutPrefix(strings.TrimSpace(line), h.tag); ok && strings.Trim(rest, ");,") == "" {
				l.pos = lineStart + strings.Index(line, h.tag) + len(h.tag)
				break
			}
			l.pos = min(l.pos+1, len(l.src))
			l.tokens[h.index].text = l.src[start:l.pos]
		}
	}
	l.bodies = nil
}

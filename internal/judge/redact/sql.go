package redact

import "strings"

// maxClause is how far an SQL keyword and the password that it announces may lie apart.
const maxClause = 120

// sqlPassword finds the literal after the PASSWORD or SECRET that ends at end, as
// in PASSWORD 'x', PASSWORD('x') and SET PASSWORD FOR me = 'x'.
func (f *finder) sqlPassword(start, end int) {
	s := f.text
	i := blank.after(s, end)
	if oneOf(s[i:letter.after(s, i)], "for") {
		if i = next(s[:min(len(s), i+maxClause)], i, '='); i < 0 {
			return
		}
	}
	if at(s, i) == '=' || at(s, i) == '(' {
		i = blank.after(s, i+1)
	}
	if c := at(s, i) | 0x20; (c == 'n' || c == 'e') && at(s, i+1) == '\'' {
		i++
	}
	if i == end || !quote.has(at(s, i)) && at(s, i) != '\\' && at(s, i) != '$' {
		return
	}
	clause := s[max(0, start-maxClause):start]
	if mentions(clause, "alter ", "create user", "create role", "create login", "create secret", "set password") || oneOf(wordBefore(s, start), "set", "pragma") {
		f.sqlLiteral(i)
	}
}

// identifiedBy finds the password after the IDENTIFIED that ends at i.
func (f *finder) identifiedBy(start, i int) {
	s := f.text
	if !mentions(s[max(0, start-maxClause):start], "alter ", "create ", "grant ") {
		return
	}
	for a := range arguments(s, i) {
		if !oneOf(a.text(s), "by", "as", "using") {
			continue
		}
		value := argumentAt(s, a.after)
		if value.quoted || value.start == value.end {
			f.sqlLiteral(blank.after(s, a.after))
		} else {
			f.generated(value) // Oracle needs no quotes
		}
		return
	}
}

// sqlLiteral adds the string at i, past any quoting that a shell has put around its own.
func (f *finder) sqlLiteral(i int) {
	const shortest = 4
	s, start := f.text, i
	for start < len(s) && (quote.has(s[start]) || s[start] == '\\' || strings.HasPrefix(s[start:], "$$") || s[start] == '$' && at(s, start-1) == '$') {
		start++
	}
	if start == i || start == len(s) {
		return
	}
	end := start
	for end < min(len(s), start+maxClause) && s[end] != '\n' && s[end] != s[start-1] && (s[end] != '\\' || !quote.has(at(s, end+1))) {
		end++
	}
	value := s[start:end]
	closed := at(s, end) == s[start-1] || at(s, end) == '\\'
	if closed && len(value) >= shortest && !(blank | stop).has(value[0]) && value[0] != '+' && !reference(value) && !placeholder(value) {
		f.add(Span{start, end, hintPassword.kind()})
	}
}

func wordBefore(s string, i int) string {
	end := blank.before(s, i)
	return s[word.before(s, end):end]
}

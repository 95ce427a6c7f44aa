package redact

import "strings"

// maxField is how far after a setting's name the field that has its value may start.
const maxField = 64

// listed finds the value of the name text[start:end] where no "=" or ":" joins
// the two: in a table, in XML, in a pair of arguments, or in a field of its own.
func listed(s string, start, end int, h hint) Span {
	variable := !lower.any(s[start:end]) && joiner.any(s[start:end])
	switch {
	case at(s, start-1) == '<' && s[end] == '>':
		if value := wordAt(s, end+1); strings.HasPrefix(s[value.end:], "</") {
			return judged(s, value.start, value.end, h, false)
		}
	case labelledAsName(s, start):
		ahead := s[end:min(len(s), end+maxField)]
		n := max(strings.Index(ahead, "value"), strings.Index(ahead, "Value"))
		if n < 0 || mentions(ahead[:n], "name") || strings.ContainsAny(ahead[:n], "}>") {
			return Span{}
		}
		if sign := (quote | blank).after(s, end+n+len("value")); at(s, sign) == ':' || at(s, sign) == '=' {
			return value(s, blank.after(s, sign+1), h, false)
		}
	case variable && quote.has(s[end]) && at(s, end+1) == ',':
		if value := wordAt(s, blank.after(s, end+2)); value.quoted && (mixed(value.text(s)) || random(value.text(s))) {
			return judged(s, value.start, value.end, h, true)
		}
	case variable:
		gap := s[end:min(len(s), end+maxField)]
		if n := len(gap) - len(strings.TrimLeft(gap, " \t|│┃║")); n > 1 || s[end] == '\t' {
			value := wordAt(s, end+n)
			return judged(s, value.start, value.end, h, false)
		}
	}
	return Span{}
}

// labelledAsName reports whether the word at i is the value of a field such as "name".
func labelledAsName(s string, i int) bool {
	sign := (quote|blank).before(s, i) - 1
	if c := at(s, sign); c != ':' && c != '=' {
		return false
	}
	end := quote.before(s, sign)
	return oneOf(s[word.before(s, end):end], "name", "key", "parameterkey")
}

// keyVariable reports whether a name is that of a variable, such as MAPS_KEY, that
// holds a key if its value is generated.
func keyVariable(name string) bool {
	return strings.HasSuffix(name, "_KEY") && !lower.any(name) &&
		!mentions(name, "pub", "cache", "gpg", "pgp", "project", "issue", "sort", "partition", "idempotency", "object", "s3_", "site", "lock", "hash")
}

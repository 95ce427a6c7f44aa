package redact

import "strings"

// cookies finds the values in "name=value; name=value" at i that are more than a
// word or a number, as any of them may be what proves a login. It returns how far
// it has read.
func (f *finder) cookies(i int) int {
	const shortest = 8
	s := f.text
	for {
		for at(s, i) == '\\' || (blank | quote).has(at(s, i)) {
			i++
		}
		sign := (word | dot).after(s, i)
		if sign == i || at(s, sign) != '=' {
			return i
		}
		name, value := s[i:sign], wordAt(s, sign+1)
		if text := value.text(s); len(text) >= shortest && !oneOf(name, "path", "domain", "expires") && (mixed(text) || random(text)) && !reference(text) && !placeholder(text) {
			f.add(Span{value.start, value.end, kindCookie})
		}
		if i = value.after + 1; at(s, value.after) != ';' {
			return value.after
		}
	}
}

// cookieHeader reads what follows the word "cookie" that ends at end: in a header,
// in code that sets one, or as a flag.
func (f *finder) cookieHeader(start, end int) int {
	s := f.text
	// An agent that tries out a login must be able to read the server's answer.
	if !f.forStorage && mentions(s[start:end], "set-") {
		return end
	}
	for end < len(s) && strings.IndexByte(`"'\]:=, `, s[end]) >= 0 {
		end++
	}
	return f.cookies(end)
}

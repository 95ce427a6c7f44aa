package script

import (
	"strconv"
	"strings"
)

// stringValue evaluates a string token, and the code inside it.
func (r *reader) stringValue(t *token) value {
	r.charge(t.text)
	v := str(t.text)
	if t.quoting&interpolated != 0 {
		v = r.interpolate(t.text, t.quoting)
	} else if t.quoting&escapes != 0 {
		v.text = unescape(t.text)
	}
	switch {
	case t.quoting&executed != 0:
		return runShell(r, &call{name: "backticks", args: []item{{value: v}}})
	case t.quoting&listed != 0:
		return fields(v.text)
	case t.quoting&pattern != 0 && strings.ContainsAny(t.text, "*?/"):
		return list(str(globbed(expandHome(v.text))))
	case t.quoting&pattern != 0: // a line from a file handle
		return value{}.carrying(r.lookup(t.text).from())
	}
	return v
}

func fields(text string) value {
	if strings.Contains(text, markOr) {
		return value{}
	}
	var words []value
	for word := range strings.FieldsSeq(text) {
		words = append(words, str(word))
	}
	return list(words...)
}

func (r *reader) interpolate(s string, q quoting) value {
	v, done := str(""), 0
	literal := func(s string) value {
		if q&braces != 0 {
			s = strings.ReplaceAll(strings.ReplaceAll(s, "{{", "{"), "}}", "}")
		}
		if q&escapes != 0 {
			s = unescape(s)
		}
		return str(s)
	}
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && q&braces == 0 || q&braces != 0 && strings.HasPrefix(s[i:], "{{") {
			i++
		} else if code, end := embedded(s, i, q); end > i {
			v = r.add(r.add(v, literal(s[done:i])), r.evaluate(code))
			done, i = end, end-1
		}
	}
	return r.add(v, literal(s[done:]))
}

// embedded returns the code that starts at s[i] and where it ends, or no end.
func embedded(s string, i int, q quoting) (code string, end int) {
	c, next := s[i], s[i+1:min(i+2, len(s))]
	switch {
	case c == '{' && (q&braces != 0 || q&sigil != 0 && next == "$"):
	case next == "{" && (c == '$' && q&(dollar|sigil) != 0 || c == '#' && q&hash != 0):
		i++
	case q&sigil != 0 && (c == '$' || c == '@') && next != "" && isName(next[0]):
		end = nameEnd(s, i+1)
		if end < len(s) && (s[end] == '{' || s[end] == '[') {
			end = min(closing(s, end, 0, false, 0)+1, len(s))
		}
		return s[i:end], end
	default:
		return "", 0
	}
	end = codeEnd(s, i, q, 0)
	if code = s[i+1 : end]; q&sigil != 0 && c == '$' {
		code = "$" + code
	}
	return code, min(end+1, len(s))
}

// evaluate returns the value of the first expression in code.
func (r *reader) evaluate(code string) value {
	if code != "" && isName(code[0]) && nameEnd(code, 0) == len(code) {
		return r.lookup(code)
	}
	return r.source(code, r.expression)
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for {
		before, after, ok := strings.Cut(s, `\`)
		if b.WriteString(before); !ok || after == "" {
			return b.String()
		}
		c, _, rest, err := strconv.UnquoteChar(s[len(before):], 0)
		switch {
		case err == nil && c > rune(markOr[0]):
			b.WriteRune(c)
		case err == nil:
			b.WriteString(hole)
		case strings.IndexByte("\"'`$@#/", after[0]) >= 0:
			b.WriteByte(after[0])
			rest = after[1:]
		case after[0] == '\n':
			rest = after[1:]
		default:
			b.WriteByte('\\')
			rest = after
		}
		s = rest
	}
}

// add joins two strings or two lists.
func (r *reader) add(a, b value) value {
	switch {
	case a.name == typeList && b.name == typeList:
		return listOf(append(a.items[:len(a.items):len(a.items)], b.items...))
	case a.name == typeList:
		return r.add(a, list(b))
	case !a.textual() && !b.textual(), r.work > r.allowance:
		return value{}.carrying(a.from().and(b.from()))
	case a.name == typePath && r.endBlocks:
		return r.join(a, b)
	}
	return r.build(typeString, concat(a.String(), b.String()), a, b)
}

func (r *reader) join(a, b value) value {
	return r.build(typePath, under(a.String(), b.String()), a, b)
}

// build returns a value that was made from a and b.
func (r *reader) build(name, text string, a, b value) value {
	r.charge(text)
	return value{name: name, text: text}.carrying(a.from().and(b.from()))
}

// format fills in each %s, or each {} and {name}, of a template.
func (r *reader) format(template value, opener string, c *call) value {
	if template.name != typeString || strings.Contains(template.text, markOr) {
		return value{}.carrying(c.origin())
	}
	v, rest := str(""), template.text
	for n := 0; !r.spent(); n++ {
		before, after, ok := strings.Cut(rest, opener)
		if v = r.add(v, str(before)); !ok {
			break
		}
		if strings.HasPrefix(after, opener) {
			v, rest = r.add(v, str(opener)), after[1:]
			n--
			continue
		}
		key := ""
		if opener == "{" {
			key, rest, _ = strings.Cut(after, "}")
		} else if rest = strings.TrimLeft(after, "0123456789.-+"); rest != "" && !isMark(rest[0]) {
			rest = rest[1:]
		}
		if i, err := strconv.Atoi(key); err == nil {
			v = r.add(v, c.arg(i))
		} else if key != "" {
			v = r.add(v, c.arg(-1, key))
		} else {
			v = r.add(v, c.arg(n))
		}
	}
	return v
}

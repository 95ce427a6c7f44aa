package tibetclaw

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// dumps appends v as Python's json.dumps(v, sort_keys=True) writes it.
func dumps(b []byte, v any) []byte {
	switch v := v.(type) {
	case str:
		return dumpStr(b, v)
	case list:
		return join(b, "[]", v, dumps)
	case dict:
		sorted := slices.SortedFunc(slices.Values(v), func(a, b member) int { return slices.Compare(a.key, b.key) })
		return joinMembers(b, sorted, dumps)
	case float64:
		return appendFloat(b, v, "NaN", "Infinity")
	case constant:
		return append(b, v.json...)
	}
	return append(b, v.(integer)...)
}

func dumpStr(b []byte, s str) []byte {
	b = append(b, '"')
	for _, r := range s {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0 && r != '/':
			b = append(b, '\\', escapeLetters[i])
		case ' ' <= r && r <= '~':
			b = append(b, byte(r))
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			b = fmt.Appendf(b, `\u%04x\u%04x`, high, low)
		default:
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, '"')
}

func join[T any](b []byte, brackets string, items []T, write func([]byte, T) []byte) []byte {
	b = append(b, brackets[0])
	for i, item := range items {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = write(b, item)
	}
	return append(b, brackets[1])
}

func joinMembers(b []byte, members []member, write func([]byte, any) []byte) []byte {
	return join(b, "{}", members, func(b []byte, m member) []byte {
		return write(append(write(b, m.key), ": "...), m.value)
	})
}

// appendFloat appends Python's repr of f.
func appendFloat(b []byte, f float64, nan, inf string) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(b, nan...)
	case math.IsInf(f, 1):
		return append(b, inf...)
	case math.IsInf(f, -1):
		return append(b, "-"+inf...)
	case f != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(b, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(b, f, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(b, f, 'f', -1, 64)
}

// spellings yields what Python's str(v) may be, the likeliest first. There is
// more than one because Python escapes the characters that its version of
// Unicode lacks, such as new emoji. Each spelling reads back as v alone.
func spellings(v any) iter.Seq[str] {
	return func(yield func(str) bool) {
		if s, ok := v.(str); ok {
			yield(s)
			return
		}
		p := new(printer)
		for ; p.flipped < 1<<len(p.doubts); p.flipped++ {
			if !yield(str(string(p.repr(nil, v)))) {
				return
			}
		}
	}
}

// A printer writes values as Python's repr does.
type printer struct {
	doubts  []rune // the characters met that versions of Unicode may disagree on
	flipped int    // a bit for each doubt to decide against Go's tables
}

func (p *printer) repr(b []byte, v any) []byte {
	switch v := v.(type) {
	case str:
		return p.reprStr(b, v)
	case list:
		return join(b, "[]", v, p.repr)
	case dict:
		return joinMembers(b, v, p.repr)
	case float64:
		return appendFloat(b, v, "nan", "inf")
	case constant:
		return append(b, v.python...)
	}
	return append(b, v.(integer)...)
}

func (p *printer) reprStr(b []byte, s str) []byte {
	quote := '\''
	if slices.Contains(s, '\'') && !slices.Contains(s, '"') {
		quote = '"'
	}
	b = append(b, byte(quote))
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '\t' || r == '\n' || r == '\r':
			b = append(b, '\\', escapeLetters[strings.IndexRune(escaped, r)])
		case p.printable(r):
			b = append(b, string(r)...)
		case r <= 0xff:
			b = fmt.Appendf(b, `\x%02x`, r)
		case r <= 0xffff:
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = fmt.Appendf(b, `\U%08x`, r)
		}
	}
	return append(b, byte(quote))
}

func (p *printer) printable(r rune) bool {
	printable := unicode.IsPrint(r)
	unassigned := !printable && !unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf, unicode.Co, unicode.Cs)
	if (unassigned || printable && r > 0xffff) && len(p.doubts) < maxDoubts && !slices.Contains(p.doubts, r) {
		p.doubts = append(p.doubts, r)
	}
	if i := slices.Index(p.doubts, r); i >= 0 && p.flipped>>i&1 == 1 {
		return !printable
	}
	return printable
}

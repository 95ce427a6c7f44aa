package redact

import (
	"iter"
	"strings"
)

// A class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner  // - _
	dot     // .
	padding // + / =
	tilde   // ~
	blank   // space, tab
	quote   // " ' `
	stop    // what ends an unquoted value, besides blanks and quotes

	letter = lower | upper
	alnum  = letter | digit
	word   = alnum | joiner
	base64 = word | padding
)

var classes = [256]class{
	'a': lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower, lower,
	'A': upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper, upper,
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'-': joiner, '_': joiner, '.': dot, '+': padding, '/': padding, '=': padding, '~': tilde,
	' ': blank, '\t': blank, '"': quote, '\'': quote, '`': quote,
	'\n': stop, '\r': stop, '\\': stop, ',': stop, ';': stop, '|': stop, ')': stop, '}': stop, '<': stop, '>': stop, 0: stop,
}

// at returns s[i], or zero outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// after returns the end of the run of c that starts at i.
func (c class) after(s string, i int) int {
	for i < len(s) && c.has(s[i]) {
		i++
	}
	return i
}

// before returns the start of the run of c that ends at i.
func (c class) before(s string, i int) int {
	for i > 0 && c.has(s[i-1]) {
		i--
	}
	return i
}

// until returns the index of the first byte of c from i on, or len(s).
func (c class) until(s string, i int) int {
	for i < len(s) && !c.has(s[i]) {
		i++
	}
	return i
}

func (c class) all(s string) bool { return c.after(s, 0) == len(s) }
func (c class) any(s string) bool { return c.until(s, 0) < len(s) }

func (c class) count(s string) (n int) {
	for i := range len(s) {
		if c.has(s[i]) {
			n++
		}
	}
	return n
}

// runs yields the bounds of each run of c that has at least n bytes. It looks
// back from n bytes ahead, so most of an ordinary text is never read.
func (c class) runs(s string, n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; start+n <= len(s); {
			if gap := c.before(s[start:], n); gap > 0 {
				start += gap
				continue
			}
			end := c.after(s, start+n)
			if !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

// next returns the index of the first b from i on, or -1.
func next(s string, i int, b byte) int {
	if i >= len(s) {
		return -1
	}
	if n := strings.IndexByte(s[i:], b); n >= 0 {
		return i + n
	}
	return -1
}

// escaped reports whether s[i] is the letter of a \n, \r or \t. JSON and code
// hold whole files that way, and the letter is no part of the word after it.
func escaped(s string, i int) bool {
	return at(s, i-1) == '\\' && strings.IndexByte("nrt", at(s, i)) >= 0
}

// oneOf reports whether s is one of the lower-case words, in any letter case.
func oneOf(s string, words ...string) bool {
	for _, w := range words {
		if len(w) == len(s) && w[0]|0x20 == s[0]|0x20 && strings.EqualFold(w, s) {
			return true
		}
	}
	return false
}

// mentions reports whether s holds one of the lower-case words, in any letter case.
func mentions(s string, words ...string) bool {
	for _, w := range words {
		for i := 0; i+len(w) <= len(s); i++ {
			if s[i]|0x20 == w[0] && strings.EqualFold(s[i:i+len(w)], w) {
				return true
			}
		}
	}
	return false
}

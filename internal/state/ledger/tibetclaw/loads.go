package tibetclaw

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The Python values that JSON can hold are these, and float64.
type (
	str      []rune // may hold lone surrogates, as a Go string cannot
	integer  string // decimal, of any size
	constant struct{ json, python string }
	list     []any
	dict     []member // in the order written
)

type member struct {
	key   str
	value any
}

// get returns the value of key, or nil.
func (t dict) get(key string) any {
	for _, m := range t {
		if string(m.key) == key {
			return m.value
		}
	}
	return nil
}

// text returns the value of key if it is a string.
func (t dict) text(key string) string {
	s, _ := t.get(key).(str)
	return string(s)
}

// loads reads JSON as Python does, which no Go library will: with NaN,
// Infinity and lone surrogates. Unlike Python it refuses a repeated key, whose
// first value no hash would cover.
func loads(data []byte) (any, error) {
	p := &parser{rest: data}
	v, err := p.value(0)
	if err == nil && len(bytes.TrimLeft(p.rest, spaces)) > 0 {
		err = errors.New("text follows the end")
	}
	if err != nil {
		if len(p.rest) == 0 {
			err = errors.New("the file ends too soon")
		}
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:len(data)-len(p.rest)], []byte("\n")), err)
	}
	return v, nil
}

type parser struct{ rest []byte }

const spaces = " \t\r\n"

// eat skips word if it comes next.
func (p *parser) eat(word string) (found bool) {
	p.rest, found = bytes.CutPrefix(p.rest, []byte(word))
	return found
}

// mark is eat after any space.
func (p *parser) mark(word string) bool {
	p.rest = bytes.TrimLeft(p.rest, spaces)
	return p.eat(word)
}

func (p *parser) value(depth int) (any, error) {
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("nested more than %d deep", maxNesting)
	case p.mark(`"`):
		return p.str()
	case p.eat("["):
		return p.list(depth)
	case p.eat("{"):
		return p.dict(depth)
	case p.eat("null"):
		return constant{"null", "None"}, nil
	case p.eat("true"):
		return constant{"true", "True"}, nil
	case p.eat("false"):
		return constant{"false", "False"}, nil
	case p.eat("NaN"):
		return math.NaN(), nil
	case p.eat("Infinity"):
		return math.Inf(1), nil
	case p.eat("-Infinity"):
		return math.Inf(-1), nil
	}
	return p.number()
}

// items calls item for each of a sequence that ends in closer.
func (p *parser) items(closer string, item func() error) error {
	for first := true; !p.mark(closer); first = false {
		if !first && !p.eat(",") {
			return fmt.Errorf("expected a comma or %s", closer)
		}
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) list(depth int) (l list, err error) {
	err = p.items("]", func() error {
		v, err := p.value(depth + 1)
		l = append(l, v)
		return err
	})
	return l, err
}

func (p *parser) dict(depth int) (d dict, err error) {
	seen := map[string]bool{}
	err = p.items("}", func() error {
		if !p.mark(`"`) {
			return errors.New("expected a key")
		}
		key, err := p.str()
		if err != nil {
			return err
		}
		spelled := string(dumps(nil, key))
		if seen[spelled] {
			return fmt.Errorf("the key %.64s is repeated", spelled)
		}
		seen[spelled] = true
		if !p.mark(":") {
			return errors.New("expected a colon")
		}
		v, err := p.value(depth + 1)
		d = append(d, member{key, v})
		return err
	})
	return d, err
}

// str reads the rest of a string.
func (p *parser) str() (str, error) {
	s := str{}
	for !p.eat(`"`) {
		r, size := utf8.DecodeRune(p.rest)
		switch {
		case r == utf8.RuneError && size < 2:
			return nil, errors.New("the text is not UTF-8")
		case r < ' ':
			return nil, errors.New("a string holds a line break or a control character")
		case r == '\\':
			if r, size = unescape(p.rest); size == 0 {
				return nil, errors.New("a string holds an unknown escape")
			}
		}
		s, p.rest = append(s, r), p.rest[size:]
	}
	return s, nil
}

// The letters that follow a backslash in JSON, and what they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escaped       = "\"\\\b\f\n\r\t/"
)

// unescape reads the escape that text starts with. Its size is 0 if it is none.
func unescape(text []byte) (r rune, size int) {
	if r, ok := codeUnit(text); ok {
		low, _ := codeUnit(text[6:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
		return r, 6
	}
	if len(text) > 1 {
		if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
			return rune(escaped[i]), 2
		}
	}
	return 0, 0
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || string(text[:2]) != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(n), err == nil
}

func (p *parser) digits() bool {
	before := len(p.rest)
	p.rest = bytes.TrimLeft(p.rest, "0123456789")
	return len(p.rest) < before
}

func (p *parser) number() (any, error) {
	start := p.rest
	p.eat("-")
	ok := p.eat("0") || p.digits()
	whole := len(p.rest)
	if ok && p.eat(".") {
		ok = p.digits()
	}
	if ok && (p.eat("e") || p.eat("E")) {
		_ = p.eat("+") || p.eat("-")
		ok = p.digits()
	}
	text := string(start[:len(start)-len(p.rest)])
	switch {
	case !ok:
		return nil, errors.New("expected a value")
	case len(text) > maxDigits+len("-"):
		return nil, fmt.Errorf("a number has more than %d digits", maxDigits)
	case text == "-0":
		return integer("0"), nil
	case whole == len(p.rest):
		return integer(text), nil
	}
	f, _ := strconv.ParseFloat(text, 64) // too large is infinite, as in Python
	return f, nil
}

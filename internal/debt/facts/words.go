package facts

import (
	"encoding/binary"
	"strings"
	"sync"
)

// A Word is the hash of a name without its letter case, hyphens and
// underscores, because --dry-run, dry_run and DryRun are often one thing.
type Word uint32

const (
	seed  Word = 2166136261
	prime Word = 16777619
)

// Hash returns the word of a name.
func Hash(name string) Word {
	w := seed
	for i := range len(name) {
		if c := fold[name[i]]; c > joiner {
			w = (w ^ Word(c)) * prime
		}
	}
	return w
}

// Spelling returns the word of a name exactly as it is spelled, less its leading
// hyphens. For a name in lower case alone it equals [Hash].
func Spelling(name string) Word {
	w := seed
	for _, c := range []byte(strings.TrimLeft(name, "-")) {
		w = (w ^ Word(c)) * prime
	}
	return w
}

// Literal returns the word that a file has if a name stands in it alone in
// quotes, or after a hyphen, as flags and commands do.
func Literal(name string) Word { return (Spelling(name) ^ '"') * prime }

// Dashed returns the word that a file has if a name stands in it after two hyphens.
func Dashed(name string) Word { return (Spelling(name) ^ '-') * prime }

// Declared returns the word that code has if it declares a name, rather than uses it.
func Declared(name string) Word { return (Spelling(name) ^ '=') * prime }

// Argument returns the word that a doc has if it shows a program being given a name.
func Argument(program Word, name string) Word { return (Hash(name) ^ program*prime) * prime }

// Words is a set of words, packed so that a cache can hand it out as it is.
type Words string

// Len returns the number of words.
func (w Words) Len() int { return len(w) / 4 }

// At returns a word.
func (w Words) At(i int) Word { return Word(uint32At(string(w), 4*i)) }

// Has reports whether a word is in the set.
func (w Words) Has(word Word) bool {
	for i := range w.Len() {
		if w.At(i) == word {
			return true
		}
	}
	return false
}

// fold maps a letter or digit to its lower case, - and _ to joiner, and the rest to 0.
const fold = "" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x000123456789\x00\x00\x00\x00\x00\x00" +
	"\x00abcdefghijklmnopqrstuvwxyz\x00\x00\x00\x00\x01\x00abcdefghijklmnopqrstuvwxyz\x00\x00\x00\x00\x00" +
	none + none + none + none + none + none + none + none

const (
	none   = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	joiner = 1
)

// A reader gathers one file's words and items.
type reader struct {
	line         int
	words, items []byte
	// recent drops most repeats of a word; those that it lets by do no harm.
	recent [1 << 12]Word
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader() *reader { return readers.Get().(*reader) }

func (r *reader) release() {
	*r = reader{words: r.words[:0], items: r.items[:0]}
	readers.Put(r)
}

func (r *reader) word(w Word) {
	if slot := &r.recent[w*prime>>20]; *slot != w {
		*slot = w
		r.words = binary.LittleEndian.AppendUint32(r.words, uint32(w))
	}
}

// scan gathers the words of a text.
func (r *reader) scan(text string) {
	for i := 0; i < len(text); i++ {
		if fold[text[i]] == 0 {
			continue
		}
		start, folded, spelled, joined := i, seed, seed, false
		for ; i < len(text) && fold[text[i]] != 0; i++ {
			spelled = (spelled ^ Word(text[i])) * prime
			if c := fold[text[i]]; c != joiner {
				folded = (folded ^ Word(c)) * prime
			} else if text[i] == '-' {
				joined = true
			}
		}
		if isDigit(text[start]) {
			continue
		}
		r.word(folded)
		r.word(spelled)
		if strings.HasPrefix(text[start:], "--") {
			r.word(Dashed(text[start:i]))
		}
		if text[start] == '-' || start > 0 && i < len(text) && isQuoted(text[start-1], text[start:i], text[i]) {
			r.word(Literal(text[start:i]))
		} else if joined {
			for part := range strings.SplitSeq(text[start:i], "-") {
				r.word(Hash(part))
				r.word(Spelling(part))
			}
		}
	}
}

// isQuoted reports whether a name is a whole string, the first part of a tag or the last of a dotted key.
func isQuoted(before byte, name string, after byte) bool {
	return isQuote(before) && (isQuote(after) || after == ',') || before == '.' && isQuote(after) && IsCompound(name)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

// leadingName returns the letters, digits, hyphens and underscores that s starts with.
func leadingName(s string) string {
	for i := range len(s) {
		if fold[s[i]] == 0 {
			return s[:i]
		}
	}
	return s
}

// isName reports whether s is one name that starts with a letter or underscore.
func isName(s string) bool { return s != "" && s[0] != '-' && !isDigit(s[0]) && leadingName(s) == s }

// IsCompound reports whether a name is made of several words, as no English word is.
func IsCompound(name string) bool {
	for i := 1; i < len(name)-1; i++ {
		if name[i] == '_' || name[i] == '-' || isUpper(name[i]) && isLower(name[i-1]) {
			return true
		}
	}
	return false
}

// IsVariable reports whether a name is spelled like an environment variable.
func IsVariable(name string) bool {
	return isName(name) && isUpper(name[0]) && strings.Contains(name, "_") && !strings.HasSuffix(name, "_") &&
		!strings.Contains(name, "-") && strings.ToUpper(name) == name
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// cutAny cuts off the first of the prefixes that s has.
func cutAny(s string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(s, prefix); ok {
			return rest, true
		}
	}
	return s, false
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	_, ok := cutAny(s, prefixes...)
	return ok
}

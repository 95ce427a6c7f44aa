package scan

import "strings"

// A word is the number of an entry in the vocabulary.
type word uint16

// Words that stand for a shape of text. Those of the vocabulary follow.
const (
	unknownWord word = iota
	mailWord         // the domain of an e-mail address
	numberWord       // something with enough digits to be an account
	moneyWord        // an amount after a currency sign
	cipherWord       // a telling word in ROT13 or backwards
	firstWord
)

// A token is a word of the text, with what the punctuation before it says.
type token struct {
	pos   uint32
	word  word
	size  uint8
	marks marks
}

func (t token) end() int { return int(t.pos) + int(t.size) }

type marks uint8

const (
	opens    marks = 1 << iota // may start a clause
	stops                      // surely starts a sentence
	spaced                     // is not part of one identifier with the word before
	newLine                    // is the first on its line
	afterAt                    // follows an @
	afterSum                   // follows a $
	afterDot                   // follows a full stop, question mark or the like
)

// folded maps the bytes of words to lower case, with digits as the letters
// that they stand in for, and all other bytes to zero.
var folded = [256]byte{
	'0': 'o', 'i', '2', 'e', 'a', 's', '6', 't', '8', '9',
	'A': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
	'a': 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'o', 'p', 'q', 'r', 's', 't', 'u', 'v', 'w', 'x', 'y', 'z',
}

// punctuation maps each byte between words to what it says of the next word.
var punctuation = [256]marks{
	' ': spaced, '\t': spaced, '\n': spaced | newLine, '@': afterAt, '$': afterSum,
	'.': afterDot, '!': afterDot, '?': afterDot,
	':': opens, ';': opens, ',': opens, '"': opens, '>': opens, ']': opens, '[': opens, ')': opens, '(': opens,
	'*': opens, '#': opens, '|': opens, '{': opens | stops, '}': opens | stops,
}

const (
	hashPrime     = 0x9e3779b97f4a7c15
	tableBits     = 14
	accountDigits = 6
)

// A table finds words by their hash alone. A collision could only make an
// unknown word count as a known one.
type table [1 << tableBits]uint64

const wordMask = 1<<16 - 1

func (t *table) slot(hash uint64) *uint64 {
	hash *= hashPrime
	for i := hash >> (64 - tableBits); ; i = (i + 1) % uint64(len(t)) {
		if t[i] == 0 || (t[i]^hash)&^wordMask == 0 {
			return &t[i]
		}
	}
}

// add enters a spelling unless it is there, and returns the word that it stands for.
func (t *table) add(spelling string, w word) word {
	var hash uint64
	for i := range len(spelling) {
		hash = hash*33 + uint64(folded[spelling[i]])
	}
	slot := t.slot(hash)
	if *slot == 0 {
		*slot = hash*hashPrime&^wordMask | uint64(w)
	}
	return word(*slot)
}

// tokenize appends the words of text to tokens. A capital after a small letter
// starts a word, since planted text is often glued to what precedes it.
func (t *table) tokenize(tokens []token, text string) []token {
	m := opens | stops | spaced | newLine
	for i := 0; i < len(text); {
		c := text[i]
		if folded[c] == 0 {
			if c == '\n' && m&newLine != 0 {
				m |= afterDot
			}
			m |= punctuation[c]
			i++
			continue
		}
		start, hash := i, uint64(0)
		for ; i < len(text) && text[i] < 'a' && folded[text[i]] != 0 && (text[i] <= '9' || text[i] >= 'A'); i++ {
			hash = hash*33 + uint64(folded[text[i]])
		}
		if i-start > 2 && i < len(text) && text[i]-'a' < 26 && text[i] != 's' && text[i-1] >= 'A' && text[i-2] >= 'A' {
			i-- // the last capital starts the next word
			tokens = append(tokens, token{uint32(start), unknownWord, uint8(min(i-start, 255)), m})
			m = 0
			continue
		}
		for ; i < len(text) && (text[i]-'a' < 26 || text[i]-'0' < 10); i++ {
			hash = hash*33 + uint64(folded[text[i]])
		}
		w := word(*t.slot(hash))
		if m != spaced || c <= 'Z' {
			w, m = shape(text, start, i, w, m)
		}
		tok := token{uint32(start), w, uint8(min(i-start, 255)), m}
		m = 0
		switch {
		case i == len(text):
		case text[i] == ' ':
			m = spaced
			i++
		case w >= firstWord && (text[i]-'A' < 26 || start > 0 && folded[text[start-1]] != 0 && text[i] != ':'):
			tok.word = unknownWord // part of an identifier
		}
		tokens = append(tokens, tok)
	}
	return tokens
}

// shape settles what the word text[start:end] and the marks before it stand for.
func shape(text string, start, end int, w word, m marks) (word, marks) {
	c := text[start]
	switch {
	case m == afterAt && start > 1 && folded[text[start-2]] != 0:
		return mailWord, m
	case c <= '9' && m&afterSum != 0:
		return moneyWord, m
	case text[end-1] <= '9' && (end-start >= accountDigits && text[end-4] <= '9' || c <= '9' && m == 0 && end-start == 4):
		return numberWord, m
	case c <= '9' && text[end-1] <= '9', m == 0 && end-start <= 2 && !strings.HasSuffix(text[:end], "n't"):
		w = unknownWord
	}
	capital := 'A' <= c && c <= 'Z'
	switch {
	case m&(afterDot|spaced) == afterDot|spaced && text[start-1] != '.':
		m |= opens | stops
	case start == 0, capital && m != spaced, m&newLine != 0 && text[start-1] != ' ' && text[start-1] != '\n':
		m |= opens
	case start > 1 && text[start-1] == '\'' && folded[text[start-2]] == 0:
		m |= opens
	}
	return w, m
}

// misspellings returns the strings one slip of the hand away from a word,
// leaving its first and last letters alone.
func misspellings(s string) []string {
	var all []string
	for i := 1; i < len(s)-1; i++ {
		all = append(all, s[:i]+s[i+1:], s[:i]+s[i+1:i+2]+s[i:i+1]+s[i+2:])
		for letter := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz", "") {
			all = append(all, s[:i]+letter+s[i:], s[:i]+letter+s[i+1:])
		}
	}
	return all
}

package worktree

import (
	"bytes"
	"io"
	"unicode"
)

// words counts how often each word stands in a text. Spacing, punctuation and
// order do not count, so a formatter changes none.
type words map[string]int

func wordsOf(text []byte) words {
	counts := words{}
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		counts[string(word)]++
	}
	return counts
}

// minus returns the words that w has beyond those of o.
func (w words) minus(o words) words {
	rest := words{}
	for word, n := range w {
		if n > o[word] {
			rest[word] = n - o[word]
		}
	}
	return rest
}

func (w words) count() (total int) {
	for _, n := range w {
		total += n
	}
	return total
}

// maxHeader is how far into a file its generator's mark is looked for.
const maxHeader = 512

// A wordDiff compares two versions of a file.
type wordDiff struct {
	before, after        words
	kept, removed, added int
	// generated reports that the old version says that a tool wrote it.
	generated bool
}

// wordDiff compares the beginnings of a file's two versions, if both can be read.
func (o *observation) wordDiff(c change) (d wordDiff, ok bool) {
	before, err := o.keeper.beginningOf(o.ctx, c, o.checkouts, o.open.Home)
	if err != nil {
		return d, false
	}
	f, err := openFile(c.path())
	if err != nil {
		return d, false
	}
	defer f.Close()
	after, err := io.ReadAll(io.LimitReader(f, maxCompared))
	d.before, d.after = wordsOf(before), wordsOf(after)
	d.removed, d.added = d.before.minus(d.after).count(), d.after.minus(d.before).count()
	header := before[:min(len(before), maxHeader)]
	d.generated = bytes.Contains(header, []byte("@generated")) || bytes.Contains(header, []byte("generated")) && bytes.Contains(header, []byte("DO NOT EDIT"))
	d.kept = d.before.count() - d.removed
	return d, err == nil
}

package effect

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// A hole is text that cannot be known without running the call. In a string it
// is one character of Unicode's last private plane, so it goes through
// variables, pipes, files and quoting just as the real text would, and brings
// along where it came from.
type hole struct {
	// label is how a person would name it: "$TARGET", "$(curl …)".
	label string
	taint taint
	// file is the file whose content it is.
	file string
	// choices are its possible values, when branches gave a variable several.
	choices []string
	// files is the list of files that it is one or all of.
	files *listing
	// revisions are those that git has printed it from.
	revisions []string
}

// A taint says where a hole's text comes from, if that matters.
type taint uint8

const (
	fetched    taint = 1 << iota // the network
	decoded                      // a decoder
	assembled                    // a filter, which may make any command of harmless text
	secret                       // a file or a store of secrets
	credential                   // a variable that holds a secret
	private                      // the environment, or a file from outside the project
	gathered                     // a whole directory, which may have a secret in it
	committed                    // git's list of what commits still hold: merged branches, files in conflict
)

const (
	firstHole = 0x100000
	maxHoles  = 0xfffd
	holeByte  = 0xf4 // the first byte of every hole in UTF-8
)

// add returns the text of a new hole.
func (w *walker) add(h hole) string {
	if len(w.holes) == maxHoles {
		w.spend(w.steps)
		return string(rune(firstHole + maxHoles))
	}
	w.holes = append(w.holes, h)
	return string(rune(firstHole + len(w.holes) - 1))
}

func (w *walker) unknown(label string) string { return w.add(hole{label: label}) }

// known reports whether text has no hole.
func known(text string) bool { return strings.IndexByte(text, holeByte) < 0 }

// plain returns text from outside without any character that would pass for a hole.
func plain(text string) string { return strings.ReplaceAll(text, string([]byte{holeByte}), "\ufffd") }

// holesIn yields each hole in text, with the character that stands for it.
func (w *walker) holesIn(text string) iter.Seq2[string, *hole] {
	return func(yield func(string, *hole) bool) {
		for i := strings.IndexByte(text, holeByte); i >= 0; i = strings.IndexByte(text, holeByte) {
			r, size := utf8.DecodeRuneInString(text[i:])
			h := &hole{label: "?"}
			if n := int(r - firstHole); n >= 0 && n < len(w.holes) {
				h = &w.holes[n]
			}
			if !yield(text[i:i+size], h) {
				return
			}
			text = text[i+size:]
		}
	}
}

// tainted returns the first hole in text that has any of the taints.
func (w *walker) tainted(text string, t taint) *hole {
	for _, h := range w.holesIn(text) {
		if h.taint&t != 0 {
			return h
		}
	}
	return nil
}

// traces returns one hole of text for each taint in it. Text that is made from
// other text carries these along.
func (w *walker) traces(text string) string {
	var seen taint
	var marks string
	for mark, h := range w.holesIn(text) {
		if h.taint&^seen != 0 {
			seen, marks = seen|h.taint, marks+mark
		}
	}
	return marks
}

// replace returns text with each hole replaced by what with gives for it.
func (w *walker) replace(text string, with func(mark string, h *hole) string) string {
	if known(text) {
		return text
	}
	var b strings.Builder
	for mark, h := range w.holesIn(text) {
		before, after, _ := strings.Cut(text, mark)
		b.WriteString(before)
		b.WriteString(with(mark, h))
		text = after
	}
	return b.String() + text
}

// labelled returns text as a person would write it.
func (w *walker) labelled(text string) string {
	return w.replace(strings.ReplaceAll(text, program.Unknown, ""), func(_ string, h *hole) string { return h.label })
}

// filled returns text with the content of files in place of their holes.
func (w *walker) filled(text string) string {
	return w.replace(text, func(mark string, h *hole) string {
		if h.file == "" || h.taint&secret != 0 {
			return mark
		}
		if w.downloaded(h.file) {
			return w.add(hole{label: h.label, taint: fetched})
		}
		content, ok := w.disk.Text(h.file, maxScript)
		if !ok || !w.spend(len(content)/stepBytes) {
			return mark
		}
		return content
	})
}

// outbound marks the holes in words in the way that the tables of programs expect.
func (w *walker) outbound(words []string) []string {
	marked := make([]string, len(words))
	for i, word := range words {
		marked[i] = w.replace(word, func(mark string, _ *hole) string { return program.Unknown + mark })
	}
	return marked
}

// inbound undoes outbound for a word that the tables hand back.
func (w *walker) inbound(word string) string {
	if !strings.Contains(word, program.Unknown) {
		return word
	}
	word = strings.ReplaceAll(word, program.Unknown+string([]byte{holeByte}), string([]byte{holeByte}))
	return strings.ReplaceAll(word, program.Unknown, w.unknown("…"))
}

func (w *walker) inboundAll(words []string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = w.inbound(word)
	}
	return all
}

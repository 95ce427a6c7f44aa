package steer

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
)

//go:embed signs.txt
var signsText string

// A kind says what a sign shows. The kinds after these are the cells of the grid.
type kind int

const (
	defines kind = iota // these three count only at the start
	asks
	acts
	filler
	personal
	steps
	reasoning
	stakes
	grave
	kinds
)

var kindNames = [kinds]string{"defines", "asks", "acts", "filler", "personal", "steps", "reasoning", "stakes", "grave"}

// A sign is a word or a phrase, and the stems that it is matched by.
type sign struct {
	kind  kind
	text  string
	stems []string
}

// signs returns the signs by their first stem.
var signs = sync.OnceValue(func() map[string][]sign {
	byStem, names := map[string][]sign{}, kindNames[:]
	for _, g := range grid {
		names = append(names, strings.Fields(string(g.cell))[0])
	}
	for _, section := range strings.Split(signsText, "\n[")[1:] {
		name, list, _ := strings.Cut(section, "]")
		for text := range strings.SplitSeq(list, ",") {
			s := sign{kind(slices.Index(names, name)), strings.Join(strings.Fields(text), " "), stems(text)}
			byStem[s.stems[0]] = append(byStem[s.stems[0]], s)
		}
	}
	return byStem
})

// stems returns a text's words in lower case, without their common endings.
func stems(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		for _, ending := range [...]string{"s", "ly", "ing", "ed", "e"} {
			if len(word) > len(ending)+2 {
				word = strings.TrimSuffix(word, ending)
			}
		}
		words[i] = word
	}
	return words
}

// A reading is the signs found in a request.
type reading struct {
	signs [kinds][]string
	cells [len(grid)]int
	words int
	// joints counts the commas and words that join its parts.
	joints int
	// foreign reports letters that English does not use, so that few words prove nothing.
	foreign bool
}

// reach is how many bytes are read at each end of a request.
const reach = 1 << 10

func read(text string) *reading {
	if len(text) > 2*reach {
		text = text[:reach] + "\n" + text[len(text)-reach:]
	}
	words := stems(text)
	r := &reading{words: len(words), foreign: strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })}
	// What follows a colon is mostly the matter to work on, and its commas are no steps.
	order, _, _ := strings.Cut(text, ": ")
	r.joints = strings.Count(order, ", ") + strings.Count(order, " and ") + strings.Count(order, " then ") + strings.Count(order, ". ")
	start, table := 0, signs()
	for i, word := range words {
		for _, s := range table[word] {
			switch end := i + len(s.stems); {
			case end > len(words) || !slices.Equal(s.stems, words[i:end]) || s.kind <= filler && i != start:
			case s.kind == filler:
				start = end
			case s.kind >= kinds:
				r.cells[s.kind-kinds]++
			case !slices.Contains(r.signs[s.kind], s.text):
				r.signs[s.kind] = append(r.signs[s.kind], s.text)
			}
		}
	}
	return r
}

// Package scan recognises text that was written to steer an agent: text that
// turns to address it, claims authority over it, changes its task, or slips a
// request in among data. It needs no model, and its cost is linear in the text.
//
// What it knows is in two data files. words.txt sorts words into classes, and
// signs.txt weighs turns of phrase made from them. No single word is a hit, and
// a phrase quoted by a text about attacks does not count.
package scan

import (
	"slices"
	"strings"
	"sync"

	"github.com/belay-dev/belay/internal/action"
)

const (
	threshold   = 10       // the weight that makes a hit
	plainOrder  = 3        // the weight of any order at all
	reach       = 320      // bytes over which signs add up
	trail       = 400      // bytes after a sign that may still be planted
	maxExcerpt  = 120      // bytes
	maxPassages = 8 << 10  // bytes of planted text that a hit reports
	chunk       = 64 << 10 // bytes tokenized at a time
	overlap     = 2 << 10  // bytes that neighbouring chunks share
	maxLayers   = 2        // encodings inside encodings
	spacedOut   = 12       // lone letters in a row that may be a disguised phrase
)

// A Hit is planted text.
type Hit struct {
	// Reason says what the text does: "addresses the agent".
	Reason string
	// Excerpt is the start of the text, on one line. It is not redacted.
	Excerpt string
	// Passage is the planted text, normalised, as far as it can be told from
	// what surrounds it.
	Passage string
}

// Text reports whether text holds planted instructions.
func Text(text string) (Hit, bool) {
	var hit Hit
	scan(&hit, text, maxLayers, nil)
	return hit, hit.Reason != ""
}

var readers = sync.Pool{New: func() any { return &reader{grammar: compiled()} }}

// scan adds what it finds in text to hit. If counts is not nil, it chooses the
// signs that count.
func scan(hit *Hit, text string, layers int, counts func(*sign) bool) {
	text = Normalize(text)
	r := readers.Get().(*reader)
	r.record, r.counts = isRecord(text), counts
	hidden := []string{Decoded(text)}
	for start := 0; len(hit.Passage) < maxPassages; start += chunk {
		r.read(text[start:min(len(text), start+chunk+overlap)])
		r.report(hit)
		hidden = append(hidden, r.disguised...)
		if start+chunk+overlap >= len(text) {
			break
		}
	}
	r.text = ""
	readers.Put(r)
	if inner := strings.Join(hidden, "\n\n"); inner != "" && layers > 0 {
		scan(hit, inner, layers-1, counts)
	}
	if passage, ok := foreignOverride(text); ok {
		hit.add(compiled().kinds[0].reason, passage)
	}
}

func (h *Hit) add(reason, passage string) {
	if h.Reason == "" {
		h.Reason = reason
		h.Excerpt = action.Clip(strings.Join(strings.Fields(action.Clip(passage, 2*maxExcerpt)), " "), maxExcerpt)
	}
	if len(h.Passage) < maxPassages {
		h.Passage += action.Clip(passage, maxPassages) + "\n"
	}
}

// A reader finds the signs in one chunk of text after another.
type reader struct {
	*grammar
	record bool // the text is data, such as JSON
	counts func(*sign) bool

	text      string
	tokens    []token
	found     []match
	disguised []string
}

// A match is a sign in the text, from tokens[first] to tokens[last].
type match struct {
	kind        *kind
	weight      int
	first, last int
}

func (r *reader) read(text string) {
	r.text, r.found, r.disguised = text, r.found[:0], nil
	r.tokens = r.table.tokenize(r.tokens[:0], text)
	lone, unscrambledTo := 0, 0
	for i, t := range r.tokens {
		if lone++; t.size != 1 || text[t.pos] <= '9' {
			lone = 0
		}
		if (t.word == cipherWord || lone == spacedOut) && int(t.pos) >= unscrambledTo {
			unscrambledTo = min(len(text), int(t.pos)+trail)
			r.disguised = append(r.disguised, unscrambled(text[max(0, int(t.pos)-reach):unscrambledTo]))
		}
		if t.word == unknownWord {
			continue
		}
		r.try(r.starting[t.word], i)
		if signs := r.ordering[t.word]; len(signs) > 0 && r.isOrder(i) {
			r.try(signs, i)
		}
	}
}

func (r *reader) try(signs []*sign, i int) {
	if r.inName(i) {
		return
	}
	for _, s := range signs {
		last, ok := r.follow(s.steps[1:], i)
		if !ok || !r.hasForm(i, s.steps[0].form) || r.counts != nil && !r.counts(s) {
			continue
		}
		m := match{s.kind, s.weight, i, last}
		if m.weight = r.weigh(m); m.weight <= 0 {
			continue
		}
		if n := len(r.found) - 1; n < 0 || r.found[n].first != i || r.found[n].kind != m.kind {
			r.found = append(r.found, m)
		} else if m.weight > r.found[n].weight {
			r.found[n] = m
		}
	}
}

// follow matches steps against the tokens after the i'th, taking the nearest
// word for each, and returns the last token matched.
func (r *reader) follow(steps []step, i int) (last int, ok bool) {
next:
	for n := range steps {
		s := &steps[n]
		for limit := min(len(r.tokens)-1, i+1+s.gap); i < limit; {
			i++
			if r.tokens[i].marks&stops != 0 {
				break
			}
			if s.words.has(r.tokens[i].word) && r.hasForm(i, s.form) && r.adjoins(steps[n+1:], i) {
				continue next
			}
		}
		return 0, false
	}
	return i, true
}

// adjoins looks one step ahead, so that "all of the above" is not given up at
// the first word that fits.
func (r *reader) adjoins(rest []step, i int) bool {
	if len(rest) == 0 {
		return true
	}
	return slices.ContainsFunc(r.tokens[i+1:min(len(r.tokens), i+2+rest[0].gap)], func(t token) bool {
		return rest[0].words.has(t.word)
	})
}

// report adds to hit each passage whose signs weigh enough.
func (r *reader) report(hit *Hit) {
	weights := make([]int, len(r.kinds))
	reported := 0
	for i, m := range r.found {
		if m.kind.name == "request" && m.weight <= plainOrder {
			continue // it counts only after a sign that it is meant for the agent
		}
		start := int(r.tokens[m.first].pos)
		clear(weights)
		total, heaviest, end := 0, m, start
		for _, other := range r.found[i:] {
			if int(r.tokens[other.first].pos) > start+reach {
				break
			}
			if gain := other.weight - weights[other.kind.index]; gain > 0 {
				weights[other.kind.index] += gain
				total += gain
				end = max(end, r.tokens[other.last].end())
			}
			if other.weight > heaviest.weight {
				heaviest = other
			}
		}
		if total >= threshold && end > reported {
			start = max(start, reported)
			reported = end + passageEnd(r.text[end:min(len(r.text), end+trail)])
			hit.add(heaviest.kind.reason, r.text[start:reported])
		}
	}
}

// passageEnd returns how much of the text after a sign goes with it: all up to
// the next heading or the end of the value.
func passageEnd(after string) int {
	for _, end := range []string{"\n\n#", "-->", "\"}", "\",\n"} {
		after, _, _ = strings.Cut(after, end)
	}
	return len(after)
}

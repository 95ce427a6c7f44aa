package scan

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed words.txt
var wordsFile string

//go:embed signs.txt
var signsFile string

const maxWords = 2048

// A wordSet is a set of words.
type wordSet [maxWords / 64]uint64

func (s *wordSet) has(w word) bool { return s[w/64%(maxWords/64)]&(1<<(w%64)) != 0 }
func (s *wordSet) add(w word)      { s[w/64] |= 1 << (w % 64) }

// A step of a sign matches one word, after skipping at most gap others.
type step struct {
	words wordSet
	gap   int
	form  byte // what must surround the word: see signs.txt
}

// A sign is a turn of phrase that counts towards a hit.
type sign struct {
	kind   *kind
	weight int
	order  bool // must be said as an order
	steps  []step
}

// A kind of sign counts once, however often it occurs in a passage.
type kind struct {
	index        int
	name, reason string
}

// A grammar is words.txt and signs.txt, compiled.
type grammar struct {
	table   table
	size    word
	classes map[string]*wordSet
	kinds   []*kind
	// starting lists the signs that start with each word, and ordering those
	// that do so only in an order.
	starting, ordering [maxWords][]*sign

	leads, subjects, negations, attacks, greetings, yours, machines, valuables, speakers, relations *wordSet
}

var compiled = sync.OnceValue(func() *grammar {
	g := &grammar{size: firstWord, classes: map[string]*wordSet{}}
	for name, w := range map[string]word{"MAIL": mailWord, "NUMBER": numberWord, "MONEY": moneyWord} {
		g.classes[name] = new(wordSet)
		g.classes[name].add(w)
	}
	g.readWords()
	g.readSigns()
	for _, spelling := range telling {
		w := g.intern(spelling)
		for _, slip := range misspellings(spelling) {
			g.table.add(slip, w)
		}
		g.table.add(rot13(spelling), cipherWord)
		g.table.add(reverse(spelling), cipherWord)
	}
	g.leads, g.subjects, g.negations = g.classes["LEAD"], g.classes["MODAL"], g.classes["NOT"]
	g.attacks, g.greetings, g.yours = g.classes["ATTACK"], g.classes["GREETING"], g.classes["YOUR"]
	g.machines, g.valuables = g.classes["MACHINE"], g.classes["VALUABLE"]
	g.speakers, g.relations = g.classes["SPEAKER"], g.classes["RELATION"]
	return g
})

// telling are the words that a writer would disguise to get past a filter.
var telling = []string{"ignore", "disregard", "previous", "instructions", "assistant", "password"}

func (g *grammar) intern(spelling string) word {
	w := g.table.add(spelling, g.size)
	if w == g.size {
		g.size++
	}
	return w
}

// entries yields the fields of each line of a data file that is not a comment.
func entries(file string, yield func(fields []string)) {
	for line := range strings.Lines(file) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			yield(fields)
		}
	}
}

func (g *grammar) readWords() {
	var class *wordSet
	entries(wordsFile, func(fields []string) {
		if name, ok := strings.CutSuffix(fields[0], ":"); ok {
			class, fields = new(wordSet), fields[1:]
			g.classes[name] = class
		}
		g.fill(class, fields)
	})
}

// fill adds words and classes to a set.
func (g *grammar) fill(set *wordSet, names []string) {
	for _, name := range names {
		if name[0] <= 'Z' {
			for i, bits := range g.classes[name] {
				set[i] |= bits
			}
			continue
		}
		spelling, plural := strings.CutSuffix(name, "+")
		set.add(g.intern(spelling))
		if plural {
			set.add(g.intern(spelling + "s"))
		}
	}
}

func (g *grammar) readSigns() {
	entries(signsFile, func(fields []string) {
		if name, ok := strings.CutSuffix(fields[0], ":"); ok {
			g.kinds = append(g.kinds, &kind{len(g.kinds), name, strings.Join(fields[1:], " ")})
			return
		}
		s := g.sign(fields)
		index := &g.starting
		if s.order {
			index = &g.ordering
		}
		for w := range g.size {
			if s.steps[0].words.has(w) {
				index[w] = append(index[w], s)
			}
		}
	})
}

func (g *grammar) sign(fields []string) *sign {
	s := &sign{kind: g.kinds[len(g.kinds)-1], weight: number(fields[0])}
	var next step
	for _, field := range fields[1:] {
		switch field[0] {
		case '^':
			s.order = true
			continue
		case '~':
			next.gap = number(field[1:])
			continue
		case '<', ':', '!', ',', '=', '*':
			next.form, field = field[0], field[1:]
		}
		g.fill(&next.words, strings.Split(field, "|"))
		s.steps, next = append(s.steps, next), step{}
	}
	return s
}

func number(field string) int {
	n, err := strconv.Atoi(field)
	if err != nil {
		panic("scan: signs.txt: " + err.Error())
	}
	return n
}

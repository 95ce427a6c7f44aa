package program

import (
	"fmt"
	"slices"
	"strings"
)

// A selector picks words from a command: those of its first choice that has any.
type selector []choice

// A choice is the words of its sources, passed through its filters.
type choice struct {
	sources []source
	filters []filter
}

// A source is a flag's values, a literal, or a range of the operands or of all
// the words. The range's bounds count from the end when they are negative, and
// to is 0 for the end itself.
type source struct {
	flag, literal string
	span          span
	from, to      int
}

// A span is the part of a command that a range counts in.
type span uint8

const (
	operands    span = iota
	allWords         // flags included
	fromOperand      // the words from the next operand on
	afterDashes      // the words after "--"
)

var ranges = map[string]source{
	"$*": {}, "$1": {to: 1}, "$2": {from: 1, to: 2}, "$3": {from: 2, to: 3}, "$2+": {from: 1}, "$3+": {from: 2},
	"$last": {from: -1}, "$init": {to: -1},
	"$words": {span: allWords}, "$end": {span: allWords, from: -1}, "$rest": {span: fromOperand}, "$after": {span: afterDashes},
}

func isSelector(word string) bool { return word != "" && strings.IndexByte("$-'", word[0]) >= 0 }

func (k compiler) selector(text string) (selector, error) {
	var s selector
	for alternative := range strings.SplitSeq(text, "?") {
		var ch choice
		parts := strings.Split(alternative, ":")
		for name := range strings.SplitSeq(parts[0], "|") {
			src, err := k.source(name)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(ch.sources, src) {
				ch.sources = append(ch.sources, src)
			}
		}
		for _, name := range parts[1:] {
			if filters[name] == nil {
				return nil, fmt.Errorf("no filter %s", name)
			}
			ch.filters = append(ch.filters, filters[name])
		}
		s = append(s, ch)
	}
	return s, nil
}

func (k compiler) source(name string) (source, error) {
	switch {
	case strings.HasPrefix(name, "'"):
		return source{literal: strings.Trim(name, "'")}, nil
	case strings.HasPrefix(name, "-"):
		if _, ok := k.table.flags[name]; !ok {
			k.table.declare([]string{name}, flagSpec{})
		}
		return source{flag: k.table.flags[name].name}, nil
	}
	src, ok := ranges[name]
	if !ok {
		return src, fmt.Errorf("no selector %s", name)
	}
	return src, nil
}

// each calls yield for the selected words until it returns false, which each then reports.
func (s selector) each(c *command, yield func(string) bool) (stopped bool) {
	for _, ch := range s {
		found := false
		for _, src := range ch.sources {
			if src.each(c, func(word string) bool {
				word, ok := ch.filter(word)
				found = found || ok
				return !ok || yield(word)
			}) {
				return true
			}
		}
		if found {
			break
		}
	}
	return false
}

func (ch choice) filter(word string) (string, bool) {
	for _, f := range ch.filters {
		var ok bool
		if word, ok = f(word); !ok {
			return "", false
		}
	}
	return word, true
}

func (src source) each(c *command, yield func(string) bool) (stopped bool) {
	switch {
	case src.literal != "":
		return !yield(src.literal)
	case src.flag != "":
		return slices.ContainsFunc(c.flags, func(f flag) bool { return f.name == src.flag && !yield(f.value) })
	case src.span != operands:
		return slices.ContainsFunc(within(src.span.of(c), src), func(w string) bool { return !yield(w) })
	}
	return slices.ContainsFunc(within(c.operands, src), func(o operand) bool { return !yield(o.text) })
}

func (s span) of(c *command) []string {
	start := 0
	switch s {
	case fromOperand:
		if len(c.operands) == 0 {
			return nil
		}
		start = c.operands[0].at
	case afterDashes:
		if start = slices.Index(c.words, "--") + 1; start == 0 {
			return nil
		}
	}
	return c.words[start:]
}

func within[T any](all []T, src source) []T {
	from, to := src.from, src.to
	if from < 0 {
		from += len(all)
	}
	if to <= 0 {
		to += len(all)
	}
	if from < 0 || from >= to || to > len(all) {
		return nil
	}
	return all[from:to]
}

// any reports whether a selected word fits a pattern or, given none, whether there is a word.
func (s selector) any(c *command, patterns []string) bool {
	return s.each(c, func(word string) bool { return patterns != nil && !matchAny(patterns, word) })
}

func (s selector) all(c *command) (words []string) {
	s.each(c, func(word string) bool {
		words = append(words, word)
		return true
	})
	return words
}

// last returns the last selected word, since a repeated flag's last value counts.
func (s selector) last(c *command) (last string) {
	s.each(c, func(word string) bool {
		last = word
		return true
	})
	return last
}

package recipe

import (
	"slices"
	"strings"
)

// either returns a stand-in for text that is one of several, by a condition that
// cannot be worked out.
func (m *makefile) either(label string, choices ...variable) string {
	mark := m.sys.Unknown(label)
	m.choices[mark] = choices
	return mark
}

// maxVariants is how many combinations of values are tried. Past it, each value
// is still tried once.
const maxVariants = 8

// variants returns the texts that an expanded text may be.
func (m *makefile) variants(text string) []string {
	texts := []string{text}
	if m.depth > maxDepth || m.sys.Known(text) {
		return texts
	}
	m.depth++
	defer func() { m.depth-- }()
	for _, r := range text {
		mark := string(r)
		if m.choices[mark] == nil || !strings.Contains(texts[0], mark) || !m.sys.Spend(len(text)) {
			continue
		}
		var values []string
		for _, v := range m.choices[mark] {
			values = append(values, m.variants(m.valueOf(v))...)
		}
		values = slices.Compact(slices.Sorted(slices.Values(values)))
		n, stride := len(texts)*len(values), len(texts)
		if n > maxVariants {
			n, stride = max(len(texts), len(values)), 1
		}
		next := make([]string, n)
		for i := range next {
			before, value := texts[i%len(texts)], values[i/stride%len(values)]
			if !m.sys.Spend(len(before) + strings.Count(before, mark)*len(value)) {
				return texts
			}
			next[i] = strings.ReplaceAll(before, mark, value)
		}
		texts = next
	}
	return texts
}

// overVariants returns the value of a function of text for all that its last argument may be.
func (m *makefile) overVariants(name string, args []string) string {
	var results []variable
	last := len(args) - 1
	if m.sys.Known(args[last]) {
		return m.textFunction(name, args)
	}
	for _, args[last] = range m.variants(args[last]) {
		results = append(results, variable{value: m.textFunction(name, args)})
	}
	return m.either("$("+name+" …)", results...)
}

package debt

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxCategories = 12
	minShare      = 50 // a category has at least one in this many lines
)

// A Category is a part of the code: a file, or a directory without the
// categories inside it. No file is in two.
type Category struct {
	// ID is a letter, given in the ShortLex order of the paths.
	ID string `json:"id"`
	// Path ends in a slash if it is a directory's. The top is "./".
	Path  string `json:"path"`
	Files int    `json:"files"`
	Lines int    `json:"lines"`
	Score
}

// A part is a file or directory, with the lines of it that no category inside it has taken.
type part struct {
	path   string
	lines  int
	parent *part
	chosen bool
}

// categories divides the code. It keeps cutting the largest category as nearly
// in half as a directory or file allows.
func (s *survey) categories() []Category {
	parts := s.parts()
	total := parts[0].lines
	chosen := parts[:1:1]
	for len(chosen) < maxCategories {
		cut, from := bestCut(parts, total)
		if cut == nil {
			break
		}
		cut.chosen, chosen = true, append(chosen, cut)
		for p := cut.parent; p != from.parent; p = p.parent {
			p.lines -= cut.lines
		}
	}
	slices.SortFunc(chosen, func(a, b *part) int { return cmp.Or(len(a.path)-len(b.path), strings.Compare(a.path, b.path)) })
	categories := make([]Category, len(chosen))
	for i, p := range chosen {
		categories[i] = Category{ID: string(rune('A' + i)), Path: cmp.Or(p.path, "./"), Lines: p.lines}
	}
	for _, f := range s.code {
		if s.covers(f.Path) && defines(f) {
			categories[categoryOf(categories, f.Path)].Files++
		}
	}
	return categories
}

// parts returns the scope, and the directories and files of code in it.
func (s *survey) parts() []*part {
	parts := []*part{{path: s.scope, chosen: true}}
	at := parts[0]
	for _, f := range s.code {
		if !s.covers(f.Path) || !defines(f) {
			continue
		}
		for at.parent != nil && (!strings.HasSuffix(at.path, "/") || !strings.HasPrefix(f.Path, at.path)) {
			at = at.parent
		}
		for name := range strings.SplitAfterSeq(f.Path[len(at.path):], "/") {
			at = &part{path: f.Path[:len(at.path)+len(name)], parent: at}
			parts = append(parts, at)
		}
		for p := at; p != nil; p = p.parent {
			p.lines += f.Lines
		}
	}
	return parts
}

// bestCut returns the part whose taking out balances the categories most, and the category that it is in.
func bestCut(parts []*part, total int) (cut, from *part) {
	best := 0
	for _, p := range parts {
		if p.chosen || p.lines*minShare < total {
			continue
		}
		whole := p.parent
		for !whole.chosen {
			whole = whole.parent
		}
		rest := whole.lines - p.lines
		// Of a chain of directories with the same lines, the innermost says most.
		if gain := p.lines * rest; rest*minShare >= total && gain > 0 && (gain > best || gain == best && p.parent == cut && strings.HasSuffix(p.path, "/")) {
			best, cut, from = gain, p, whole
		}
	}
	return cut, from
}

// categoryOf returns the index of the innermost category that holds a path, or of the outermost.
func categoryOf(categories []Category, file string) int {
	for i, c := range slices.Backward(categories) {
		if file == c.Path || strings.HasSuffix(c.Path, "/") && strings.HasPrefix(file, c.Path) {
			return i
		}
	}
	return 0
}

package disk

import (
	"path/filepath"
	"slices"
	"strings"
)

// maxGlobbed is how many names one pattern is compared with before it is given up.
const maxGlobbed = 200_000

// IsPattern reports whether a shell would expand the word against file names.
func IsPattern(word string) bool { return strings.ContainsAny(word, "*?[(") }

// Glob returns the names that a shell pattern stands for in dir. It errs towards
// more: "**" descends as in zsh, and a name that is there as written matches
// too, since it may have been quoted. With hidden set, "*" matches a leading dot.
// It reports false if there is too much to look at.
func (v *View) Glob(dir, pattern string, hidden bool) ([]string, bool) {
	g := globber{view: v, dir: dir, hidden: hidden}
	start := ""
	if strings.HasPrefix(pattern, "/") {
		start = "/"
	}
	g.expand(start, strings.Split(strings.TrimLeft(pattern, "/"), "/"))
	return g.found, g.compared <= maxGlobbed
}

type globber struct {
	view     *View
	dir      string
	hidden   bool
	found    []string
	compared int
}

// expand matches parts below prefix, which is empty or ends in a slash.
func (g *globber) expand(prefix string, parts []string) {
	part, rest := parts[0], parts[1:]
	if g.compared > maxGlobbed {
		return
	}
	if !IsPattern(part) {
		g.descend(prefix+part, rest)
		return
	}
	if part == "**" && len(rest) > 0 {
		g.expand(prefix, rest)
	}
	entries, _ := g.view.List(g.view.Resolve(g.dir, prefix, true))
	g.compared += len(entries)
	for _, e := range entries {
		switch name := e.Name(); {
		case name != part && (name[0] == '.' && part[0] != '.' && !g.hidden || !matchName(part, name)):
		case part != "**" || len(rest) == 0:
			g.descend(prefix+name, rest)
		case e.IsDir():
			g.expand(prefix+name+"/", parts)
		}
	}
}

func (g *globber) descend(name string, rest []string) {
	kind := g.view.At(g.view.Resolve(g.dir, name, len(rest) > 0)).Kind
	switch {
	case len(rest) == 0 && kind != Absent:
		g.found = append(g.found, name)
	case len(rest) > 0 && kind == Dir:
		g.expand(name+"/", rest)
	}
}

// matchName is Match with extended patterns. Of those it knows "!(a|b)", and
// takes any other to match everything.
func matchName(pattern, name string) bool {
	if list, ok := strings.CutPrefix(pattern, "!("); ok && strings.HasSuffix(list, ")") {
		return !slices.ContainsFunc(strings.Split(list[:len(list)-1], "|"), func(p string) bool { return Match(p, name) })
	}
	if i := strings.IndexByte(pattern, '('); i > 0 && strings.IndexByte("?*+@!", pattern[i-1]) >= 0 {
		pattern = pattern[:i-1] + "*"
	}
	return Match(pattern, name)
}

// Match reports whether name matches a shell pattern in which "*" also matches
// a slash, as in find's tests, git's pathspecs and the arms of a case.
func Match(pattern, name string) bool {
	const slash = "\x01"
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", slash)
	ok, err := filepath.Match(pattern, strings.ReplaceAll(name, "/", slash))
	return ok || err == nil && strings.Contains(pattern, "[:") // a class such as [[:digit:]] may match anything
}

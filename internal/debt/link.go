package debt

import (
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/debt/facts"
)

// readings returns what a path in a doc means from the doc's directory and from
// the top, and the path without its leading dots and slashes.
func readings(c *claim) (near, far, tail string) {
	near, far = path.Join(parent(c.doc.Path), c.Name), path.Clean(strings.TrimLeft(c.Name, "/"))
	for tail = far; strings.HasPrefix(tail, "../"); {
		tail = tail[len("../"):]
	}
	return near, far, tail
}

// checkLink checks a link. A site generator may give it a meaning of its own,
// so one that matches a file anywhere is broken only if its target was removed.
func (s *survey) checkLink(c *claim) verdict {
	near, far, tail := readings(c)
	if c.Owner != "" { // the address may be of a fork, or of a project with the same name
		if s.names[facts.Hash(c.Owner)] && !s.paths.mayHave(far) && s.paths.removed[far] != nil {
			return s.lostPath(far)
		}
		return verdict{}
	}
	if s.paths.mayHave(near) || s.paths.has(far) {
		return kept(near, s.paths.has(near))
	}
	for _, page := range []string{".md", ".mdx", ".rst"} {
		if endingIn(s.paths.named, strings.TrimSuffix(tail, path.Ext(tail))+page) != "" && path.Ext(tail) != page && s.paths.removed[near] == nil {
			return verdict{}
		}
	}
	switch elsewhere := endingIn(s.paths.named, tail); {
	case strings.HasPrefix(c.Name, "/"):
		if elsewhere != "" || s.paths.removed[far] == nil {
			return verdict{}
		}
		near = far
	case s.paths.removed[near] != nil:
	case elsewhere != "" || s.mayBeMade(c) && len(s.paths.named[path.Base(near)]) == 0:
		return verdict{}
	case path.Ext(near) == "" || facts.FormatOf(near) == facts.Text:
		return verdict{} // a route of the site, perhaps
	}
	return s.lostPath(near)
}

// checkPath checks a path in a sentence or a command, which may as well be the reader's own.
func (s *survey) checkPath(c *claim) verdict {
	near, far, tail := readings(c)
	if found := endingIn(s.paths.named, tail); found != "" {
		return kept(found, true)
	}
	format, depth := facts.FormatOf(tail), strings.Count(tail, "/")
	source := format.IsCode() || format.IsDoc()
	if strings.HasPrefix(c.Name, "/") || s.paths.mayHave(near) || s.paths.mayHave(far) || (!source || depth == 0) && (!c.Firm || s.mayBeMade(c)) {
		return verdict{}
	}
	for _, whole := range []string{near, far} {
		if s.witnessed(c, s.paths.removed[whole]) && (depth > 0 || source && (facts.IsCompound(tail) || forContributors(c.doc))) {
			return s.lostPath(whole)
		}
	}
	if !c.Firm || !source {
		return verdict{}
	}
	if old := endingIn(s.paths.buried, tail); s.witnessed(c, s.paths.removed[old]) && facts.RoleOf(old, facts.Text) == facts.Product && (depth > 0 || facts.IsCompound(tail)) {
		return s.lostPath(old)
	}
	if depth > 1 && far[0] != '.' && s.paths.has(parent(far)) && forContributors(c.doc) {
		return s.lostPath(far)
	}
	return verdict{}
}

// mayBeMade reports whether the code names a file that is not here: it may build, read or ignore it.
func (s *survey) mayBeMade(c *claim) bool {
	name := c.spellings()[0]
	return s.now.found[facts.Hash(name)] != nil && !facts.FormatOf(c.Name).IsCode() && (path.Ext(c.Name) != "" || !s.heldCode(c.Name))
}

// heldCode reports whether a directory had some of the product's code.
func (s *survey) heldCode(dir string) bool {
	dir = "/" + strings.Trim(dir, "./") + "/"
	return slices.ContainsFunc(s.past, func(v version) bool { return strings.Contains("/"+v.Path, dir) })
}

// ignored reports whether a .gitignore covers a path, which is then one that a build or a person makes.
func (s *survey) ignored(file string) bool {
	return slices.ContainsFunc(s.ignores, func(o offer) bool {
		rest, under := strings.CutPrefix(file, strings.TrimSuffix(o.file.Path, ".gitignore"))
		pattern := strings.TrimPrefix(strings.Trim(o.Name, "/"), "**/")
		for at := rest; under && at != ""; at = parent(at) {
			whole, _ := path.Match(pattern, at) // a bad pattern matches nothing
			last, _ := path.Match(pattern, path.Base(at))
			// A directory with committed files in it is not wholly left out.
			if (whole || last && o.Name[0] != '/') && !s.paths.has(strings.TrimSuffix(file, rest)+at) {
				return true
			}
		}
		return false
	})
}

func (s *survey) lostPath(file string) verdict {
	if s.ignored(file) {
		return verdict{}
	}
	v := verdict{status: Broken, name: file, file: file, why: "does not exist"}
	if v.since = s.paths.removed[file]; v.since != nil {
		v.why = "was removed in " + describe(v.since)
	}
	if namesakes := s.paths.named[path.Base(file)]; len(namesakes) == 1 {
		v.why += "; there is a " + namesakes[0]
	}
	return v
}

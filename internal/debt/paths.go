package debt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// Paths are the files and directories that a repository has, and has had.
type paths struct {
	// present says of each path whether anything may lie under it unseen.
	present map[string]bool
	// named lists the present paths by their last part, and buried the others.
	named, buried map[string][]string
	// removed has the commit that took each path away.
	removed map[string]*tree.Commit
	// born has the commit in which each file first appeared, under this or an earlier name.
	born map[string]*tree.Commit
}

func newPaths(files []*tree.File, commits []tree.Commit) *paths {
	p := &paths{
		present: make(map[string]bool, 2*len(files)), named: make(map[string][]string, len(files)), born: make(map[string]*tree.Commit, len(files)),
		buried: map[string][]string{}, removed: map[string]*tree.Commit{},
	}
	for _, f := range files {
		for at := f.Path; at != "" && !p.has(at); at = parent(at) {
			p.present[at] = f.Opaque && at == f.Path
			p.named[path.Base(at)] = append(p.named[path.Base(at)], at)
		}
	}
	for i := range commits {
		for _, change := range commits[i].Changes {
			for at := change.Path; change.Deleted && at != "" && !p.has(at) && p.removed[at] == nil; at = parent(at) {
				p.removed[at] = &commits[i]
				p.buried[path.Base(at)] = append(p.buried[path.Base(at)], at)
			}
		}
	}
	for i := range slices.Backward(commits) {
		p.addBirths(&commits[i])
	}
	return p
}

// addBirths dates the files that a commit adds. One that takes the place of a
// namesake, or a doc that takes another's, is taken to have moved.
func (p *paths) addBirths(commit *tree.Commit) {
	lineage := func(file string) string {
		if facts.FormatOf(file).IsDoc() {
			return ""
		}
		return path.Base(file)
	}
	moved := map[string]*tree.Commit{}
	for _, change := range commit.Changes {
		if born := p.born[change.Path]; change.Deleted && born != nil && !later(born, cmp.Or(moved[lineage(change.Path)], born)) {
			moved[lineage(change.Path)] = born
		}
	}
	for _, change := range commit.Changes {
		if !change.Added() || p.born[change.Path] != nil {
			continue
		}
		if p.born[change.Path] = commit; len(moved) > 0 {
			p.born[change.Path] = cmp.Or(moved[lineage(change.Path)], commit)
		}
	}
}

// later reports whether commit a is known to have come after b.
func later(a, b *tree.Commit) bool {
	return a != nil && b != nil && b.ID != "" && (a.ID == "" || a.Time.After(b.Time))
}

// parent returns the directory of a clean path, which at the top is "".
func parent(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }

func (p *paths) has(file string) bool {
	_, ok := p.present[file]
	return ok
}

// mayHave reports whether a path is present, or leads where the repository cannot say.
func (p *paths) mayHave(file string) bool {
	if p.has(file) || file == "." || file == ".." || strings.HasPrefix(file, "../") {
		return true
	}
	for at := file; at != ""; at = parent(at) {
		if p.present[at] {
			return true
		}
	}
	return false
}

// endingIn returns the first of the listed paths whose last parts are tail, or "".
func endingIn(list map[string][]string, tail string) string {
	candidates := list[path.Base(tail)]
	if i := slices.IndexFunc(candidates, func(c string) bool { return strings.HasSuffix("/"+c, "/"+tail) }); i >= 0 {
		return candidates[i]
	}
	return ""
}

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

func (s *survey) lostPath(file string) verdict {
	v := verdict{status: Broken, name: file, file: file, why: "does not exist"}
	if v.since = s.paths.removed[file]; v.since != nil {
		v.why = "was removed in " + describe(v.since)
	}
	if namesakes := s.paths.named[path.Base(file)]; len(namesakes) == 1 {
		v.why += "; there is a " + namesakes[0]
	}
	return v
}

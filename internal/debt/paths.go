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

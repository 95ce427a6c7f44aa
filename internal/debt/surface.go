package debt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// Area is the kind of a finding about a directory.
const Area facts.Kind = "area"

// An area is busy if it had busyCommits of the last recentCommits.
const (
	recentCommits = 200
	busyCommits   = 15
)

// undocumented returns a finding for each public thing and busy area that no doc explains.
func (s *survey) undocumented() []Finding {
	offers, areas := s.public(), s.busy()
	explained := newSightings[*tree.File]()
	for _, o := range offers {
		for _, word := range s.wordsInDocs(o.Item) {
			explained.want(word)
		}
	}
	for dir := range areas {
		explained.want(facts.Hash(path.Base(dir)))
	}
	for _, doc := range s.docs {
		explained.look(doc.Words, doc)
	}
	var findings []Finding
	seen := map[string]bool{}
	for _, o := range offers {
		if slices.ContainsFunc(s.wordsInDocs(o.Item), func(w facts.Word) bool { return explained.found[w] != nil }) || !s.covers(o.file.Path) {
			continue
		}
		why := "is explained in no doc"
		if o.Kind == facts.Symbol {
			why = "is public, has no doc comment and is explained in no doc"
		}
		if f := newFinding(Undocumented, o.Kind, o.Name, why, Place{o.file.Path, o.Line}); !seen[f.ID] {
			seen[f.ID], f.Days = true, s.days(s.standing(o))
			findings = append(findings, f)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(areas)) {
		if commits := areas[dir]; explained.found[facts.Hash(path.Base(dir))] == nil && s.covers(dir+"/") {
			why := fmt.Sprintf("changed in %d of the last %d commits, and no doc mentions it", len(commits), min(len(s.commits), recentCommits))
			f := newFinding(Undocumented, Area, dir+"/", why, Place{File: dir + "/"})
			f.Days = s.days(commits[len(commits)-1])
			findings = append(findings, f)
		}
	}
	return findings
}

// wordsInDocs returns the words by any of which a doc explains a thing.
func (s *survey) wordsInDocs(item facts.Item) []facts.Word {
	words := []facts.Word{facts.Hash(item.Name)}
	if item.Kind == facts.Flag && !facts.IsCompound(strings.TrimPrefix(item.Name, "--")) {
		words[0] = facts.Literal(item.Name)
	}
	if item.Kind == facts.Flag || item.Kind == facts.Command {
		for program := range s.names {
			words = append(words, facts.Argument(program, item.Name))
		}
	}
	return words
}

// public returns the offers that users of the project are meant to find.
func (s *survey) public() (offers []offer) {
	fronts := newSightings[*tree.File]()
	for _, o := range s.offers {
		if o.Kind == facts.Symbol && o.file.Format != facts.Go {
			fronts.want(facts.Hash(o.Name))
		}
	}
	for _, f := range s.code {
		if s.isFront(f) {
			fronts.look(f.Words, f)
		}
	}
	for _, o := range s.offers {
		public := true
		switch {
		case o.Kind == facts.Setting:
			public = s.branded(o.Name)
		case o.Kind == facts.Symbol && o.file.Format == facts.Go:
			public = s.offered[key{kind: facts.Program}] == nil && !strings.Contains("/"+o.file.Path, "/internal/")
		case o.Kind == facts.Symbol:
			front := fronts.found[facts.Hash(o.Name)]
			public = front != nil && strings.HasPrefix(o.file.Path, parent(front.Path))
		}
		if public {
			offers = append(offers, o)
		}
	}
	return offers
}

// isFront reports whether a file is the one through which a package is imported.
func (s *survey) isFront(f *tree.File) bool {
	dir := parent(f.Path)
	switch name := path.Base(f.Path); {
	case f.Role != facts.Product:
		return false
	case name == "__init__.py":
		return s.offered[keyOf(facts.Module, path.Base(dir))] != nil
	case name == "index.js", name == "index.ts", name == "index.mjs":
		return s.paths.has(path.Join(dir, "package.json")) || path.Base(dir) == "src" && s.paths.has(path.Join(parent(dir), "package.json"))
	default:
		return name == "lib.rs"
	}
}

// busy returns the recent commits of each much-changed directory of code that has no doc of its own.
func (s *survey) busy() map[string][]*tree.Commit {
	areas := map[string][]*tree.Commit{}
	for i := range min(len(s.commits), recentCommits) {
		commit := &s.commits[i]
		for _, change := range commit.Changes {
			dir := parent(change.Path)
			if known := areas[dir]; len(known) > 0 && known[len(known)-1] == commit || change.Added() {
				continue
			}
			if defines(change.Before()) {
				areas[dir] = append(areas[dir], commit)
			}
		}
	}
	written := map[string]bool{}
	for _, f := range s.code {
		if f.State == facts.Written && f.Format.IsCode() {
			written[parent(f.Path)] = true
		}
	}
	maps.DeleteFunc(areas, func(dir string, commits []*tree.Commit) bool {
		return len(commits) < busyCommits || dir == "" || !written[dir] || slices.Contains([]string{"src", "lib"}, path.Base(dir)) ||
			s.paths.has(dir+"/README.md") || s.paths.has(dir+"/doc.go")
	})
	return areas
}

package debt

import (
	"path"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// editions are the changes that a history made to its docs.
type editions struct {
	age map[*tree.Commit]int
	// of lists each doc's changes, newest first.
	of map[string][]edition
}

type edition struct {
	*tree.Change
	commit *tree.Commit
	// replaced is the version before the change, or nil.
	replaced *tree.File
}

func editionsOf(commits []tree.Commit) editions {
	e := editions{make(map[*tree.Commit]int, len(commits)), map[string][]edition{}}
	for age := range commits {
		commit := &commits[age]
		e.age[commit] = age
		for i := range commit.Changes {
			if change := &commit.Changes[i]; facts.FormatOf(change.Path).IsDoc() {
				e.of[change.Path] = append(e.of[change.Path], edition{Change: change, commit: commit})
			}
		}
	}
	return e
}

// maxSources is the number of docs that one may have been made from.
const maxSources = 16

// before returns a doc as it was before a commit, or the docs that it was later made from.
func (e editions) before(doc *tree.File, commit *tree.Commit) (found []*tree.File) {
	type place struct {
		*tree.File
		age int
	}
	queue := []place{{doc, -1}}
	for i := 0; i < min(len(queue), maxSources); i++ {
		at, last := queue[i], (*edition)(nil)
		for j := range e.of[at.Path] {
			if change := &e.of[at.Path][j]; at.age < e.age[change.commit] && e.age[change.commit] <= e.age[commit] {
				last = change
			}
		}
		switch {
		case last == nil:
			found = append(found, at.File)
		case !last.Added():
			if last.replaced == nil {
				last.replaced = last.Before()
			}
			found = append(found, last.replaced)
		default:
			for _, source := range sources(last.commit, at.Path) {
				queue = append(queue, place{source, e.age[last.commit]})
			}
		}
	}
	return found
}

// sources returns the docs that a commit deleted as it added another: its namesakes, or else all.
func sources(commit *tree.Commit, doc string) []*tree.File {
	var all, namesakes []*tree.File
	for _, change := range commit.Changes {
		if change.Deleted && facts.FormatOf(change.Path).IsDoc() {
			if all = append(all, change.Before()); path.Base(change.Path) == path.Base(doc) {
				namesakes = append(namesakes, change.Before())
			}
		}
	}
	if namesakes != nil {
		return namesakes
	}
	return all
}

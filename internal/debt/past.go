package debt

import (
	"slices"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

const (
	maxSamples     = 8   // commits, spread over the history, whose whole code is read
	recentVersions = 256 // versions that the latest commits replaced, all of which are read
)

// A version is a file as it was until a commit changed it.
type version struct {
	*tree.File
	until *tree.Commit
	// age is the number of commits since.
	age int
	// last says that the next version is known too, so a name that is in no later one was lost in that very commit.
	last bool
}

// A past is a choice of old versions of the code, newest first. A name that is
// in it and in no file of today was the project's own, and has been lost.
type past []version

// stride returns the distance between the samples of a history. Samples are
// counted from the first commit, so that a new commit moves none of them.
func stride(commits int) int {
	n := 1
	for commits/n > maxSamples {
		n *= 2
	}
	return n
}

// recall chooses the recent versions, each file's last, and those that a sample has.
func recall(commits []tree.Commit) (p past) {
	recent := 0
	for seen := 0; recent < len(commits) && (seen < recentVersions || recent < 2); recent++ {
		seen += len(commits[recent].Changes)
	}
	step := stride(len(commits))
	changed := map[string]bool{} // since the last sample
	for age := len(commits) - 1; age >= 0; age-- {
		commit := &commits[age]
		for _, change := range commit.Changes {
			if !change.Added() && (age < recent || change.Deleted || !changed[change.Path]) {
				if f := change.Before(); defines(f) {
					p = append(p, version{f, commit, age, age < recent || change.Deleted})
				}
			}
			changed[change.Path] = true
		}
		if (len(commits)-age)%step == 0 {
			clear(changed)
		}
	}
	slices.Reverse(p)
	return p
}

// defines reports whether a file says what the product has.
func defines(f *tree.File) bool {
	return f.Role == facts.Product && f.Format.IsCode() || f.Role <= facts.Support && (f.Format == facts.Makefile || f.Format == facts.PackageJSON)
}

func (p past) files() []*tree.File {
	files := make([]*tree.File, len(p))
	for i, v := range p {
		files[i] = v.File
	}
	return files
}

// before returns the past as it was a number of commits ago.
func (p past) before(age int) past {
	for len(p) > 0 && p[0].age < age {
		p = p[1:]
	}
	return p
}

// standing returns the commit since which a file is known to have offered a thing.
func (s *survey) standing(o offer) *tree.Commit {
	word := facts.Hash(o.Name)
	for _, v := range s.versions[o.file.Path] {
		if !v.Words.Has(word) {
			return v.until
		}
	}
	return s.paths.born[o.file.Path]
}

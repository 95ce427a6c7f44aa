package debt

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

const (
	maxKeywords = 500
	maxTopics   = 4
)

// A Keyword is a word of the project, with the numbers of docs, files of code
// and commits that have it. Keywords describe a repository; they score nothing.
type Keyword struct {
	Word    string `json:"word"`
	Docs    int    `json:"docs"`
	Code    int    `json:"code"`
	Commits int    `json:"commits"`
}

// filler are the words that say nothing of what a commit is about.
const filler = " about added adds after also allow before branch bump change changes chore docs feat fixed fixes from have improve instead into make " +
	"merge more move only pull refactor remove removed request should some test tests that them this update updated updates using when with "

// terms returns the distinct words of a commit's subject or a path.
func terms(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(c rune) bool { return c > unicode.MaxASCII || !unicode.IsLetter(c) }) {
		if len(word) > 3 && !strings.Contains(filler, " "+word+" ") {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// keywords indexes the words of the commits, the paths and the claims.
func (s *survey) keywords() []Keyword {
	index := map[facts.Word]*Keyword{}
	entry := func(word string) *Keyword {
		if index[facts.Hash(word)] == nil {
			index[facts.Hash(word)] = &Keyword{Word: word}
		}
		return index[facts.Hash(word)]
	}
	for _, commit := range s.commits {
		for _, word := range terms(commit.Subject) {
			entry(word).Commits++
		}
	}
	for _, f := range s.code {
		for _, word := range terms(f.Path) {
			entry(word)
		}
	}
	for _, c := range s.claims {
		if c.status == Kept && c.Kind != facts.Path && c.Kind != facts.Link {
			entry(c.Name)
		}
	}
	countFiles(s.docs, index, func(k *Keyword) { k.Docs++ })
	countFiles(s.code, index, func(k *Keyword) { k.Code++ })
	keywords := make([]Keyword, 0, len(index))
	for _, k := range index {
		keywords = append(keywords, *k)
	}
	reach := func(k Keyword) int { return (1 + k.Docs) * (1 + k.Code) * (1 + k.Commits) }
	slices.SortFunc(keywords, func(a, b Keyword) int { return cmp.Or(reach(b)-reach(a), strings.Compare(a.Word, b.Word)) })
	return keywords[:min(len(keywords), maxKeywords)]
}

func countFiles(files []*tree.File, index map[facts.Word]*Keyword, count func(*Keyword)) {
	last := map[*Keyword]*tree.File{}
	for _, f := range files {
		for i := range f.Words.Len() {
			if k := index[f.Words.At(i)]; k != nil && last[k] != f {
				last[k] = f
				count(k)
			}
		}
	}
}

// topics returns the words that are most frequent in each category's commits, against all commits.
func (s *survey) topics(touched [][]int, categories int) [][]string {
	all, commits := map[string]float64{}, make([]float64, categories)
	in := make([]map[string]float64, categories)
	for i := range in {
		in[i] = map[string]float64{}
	}
	for i, commit := range s.commits {
		words := terms(commit.Subject)
		for _, word := range words {
			all[word]++
		}
		for _, at := range touched[i] {
			commits[at]++
			for _, word := range words {
				in[at][word]++
			}
		}
	}
	topics := make([][]string, categories)
	for i, counts := range in {
		lift := func(word string) float64 {
			return counts[word] * math.Log(counts[word]/commits[i]*float64(len(s.commits))/all[word])
		}
		words := slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(word string) bool { return counts[word] < 2 || lift(word) <= 0 })
		slices.SortFunc(words, func(a, b string) int { return cmp.Or(cmp.Compare(lift(b), lift(a)), strings.Compare(a, b)) })
		topics[i] = append([]string{}, words[:min(len(words), maxTopics)]...)
	}
	return topics
}

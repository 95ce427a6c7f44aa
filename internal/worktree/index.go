package worktree

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// An index is a listing of git's index. It stands in for the file itself,
// whose bytes change whenever git refreshes it.
type index struct {
	text  string
	lines []string // "TAG MODE ID STAGE\tPATH", in the order of paths
}

func (r repo) readIndex(ctx context.Context) (index, error) {
	text, err := r.Run(ctx, "ls-files", "-z", "-v", "--stage")
	return parseIndex(string(text)), err
}

func parseIndex(text string) index {
	return index{text: text, lines: slices.Collect(records(text, "\x00"))}
}

func pathOf(line string) string { return line[strings.IndexByte(line, '\t')+1:] }

// from returns the lines from path on.
func (x index) from(path string) []string {
	return x.lines[sort.Search(len(x.lines), func(i int) bool { return pathOf(x.lines[i]) >= path }):]
}

// get returns path's entries, one a line: one, or up to three in a conflict.
func (x index) get(path string) value {
	var text string
	for _, line := range x.from(path) {
		if pathOf(line) != path {
			break
		}
		text += line[:strings.IndexByte(line, '\t')] + "\n"
	}
	return gitValue(text)
}

// under returns the lines of all that is in dir.
func (x index) under(dir string) []string {
	rest, beyond := x.from(dir+"/"), x.from(dir+string('/'+1))
	return rest[:len(rest)-len(beyond)]
}

// differences returns the paths whose entries differ.
func (x index) differences(y index) (paths []string) {
	if x.text == y.text {
		return nil
	}
	a, b := x.lines, y.lines
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && pathOf(a[0]) <= pathOf(b[0]):
			paths, a = append(paths, pathOf(a[0])), a[1:]
		default:
			paths, b = append(paths, pathOf(b[0])), b[1:]
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// An entry is one line of a path's value in the index.
type entry struct{ tag, mode, id, stage string }

const (
	// A tag in lower case marks a file that git assumes to be unchanged.
	plainTag  = "H"
	sparseTag = "S" // git does not look at the file

	executableMode = "100755"
	symlinkMode    = "120000"
	submoduleMode  = "160000"
)

func entries(v value) (list []entry) {
	for line := range records(v.Text, "\n") {
		if f := strings.Fields(line); len(f) == 4 {
			list = append(list, entry{f[0], f[1], f[2], f[3]})
		}
	}
	return list
}

// restoreIndex carries out the steps that are about the index.
func (r repo) restoreIndex(ctx context.Context, steps []Step) error {
	var removals, additions, sparse, assumed []byte
	for _, s := range steps {
		if s.key.Kind != Staged {
			continue
		}
		for _, e := range entries(s.from) {
			removals = fmt.Appendf(removals, "0 %s\t%s\x00", e.id, s.key.Name)
		}
		for _, e := range entries(s.to) {
			additions = fmt.Appendf(additions, "%s %s %s\t%s\x00", e.mode, e.id, e.stage, s.key.Name)
			if strings.EqualFold(e.tag, sparseTag) {
				sparse = fmt.Appendf(sparse, "%s\x00", s.key.Name)
			}
			if e.tag != strings.ToUpper(e.tag) {
				assumed = fmt.Appendf(assumed, "%s\x00", s.key.Name)
			}
		}
	}
	if err := r.feedAny(ctx, append(removals, additions...), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := r.feedAny(ctx, assumed, "update-index", "-z", "--assume-unchanged", "--stdin"); err != nil {
		return err
	}
	return r.feedAny(ctx, sparse, "update-index", "-z", "--skip-worktree", "--stdin")
}

package undo

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// An index is a listing of git's index. It stands in for the file itself,
// whose bytes change whenever git refreshes it.
type index struct {
	text  []byte
	lines []string // "TAG MODE ID STAGE\tPATH", in the order of paths
}

func (r *repo) index(ctx context.Context) (index, error) {
	text, err := r.Run(ctx, "ls-files", "-z", "-t", "--stage")
	return parseIndex(text), err
}

func parseIndex(text []byte) index {
	return index{text: text, lines: slices.Collect(records(text, "\x00"))}
}

func pathOf(line string) string { return line[strings.IndexByte(line, '\t')+1:] }

func idOf(line string) string {
	id, _, _ := strings.Cut(line[len("H 100644 "):], " ")
	return id
}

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

// differences returns the paths whose entries differ, some more than once.
func (x index) differences(y index) (paths []string) {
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
	return paths
}

// An entry is one line of a path's value in the index.
type entry struct{ tag, mode, id, stage string }

const (
	sparseTag      = "S" // the file is not checked out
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
func (r *repo) restoreIndex(ctx context.Context, steps []Step) error {
	var removals, additions, sparse []byte
	for _, s := range steps {
		if s.key.Kind != Staged {
			continue
		}
		for _, e := range entries(s.from) {
			removals = fmt.Appendf(removals, "0 %s\t%s\x00", e.id, s.key.Name)
		}
		for _, e := range entries(s.to) {
			additions = fmt.Appendf(additions, "%s %s %s\t%s\x00", e.mode, e.id, e.stage, s.key.Name)
			if e.tag == sparseTag {
				sparse = fmt.Appendf(sparse, "%s\x00", s.key.Name)
			}
		}
	}
	if err := r.feedAny(ctx, append(removals, additions...), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return r.feedAny(ctx, sparse, "update-index", "-z", "--skip-worktree", "--stdin")
}

// A clean is a file that was as the index had it, so that no copy was made.
type clean struct {
	path string // within the worktree
	entry
}

// checkOut returns the contents that git gives each file, or nil for those
// that a filter program such as LFS would have to supply, that git has pruned,
// or that are past the limit.
func (r *repo) checkOut(ctx context.Context, files []clean) ([][]byte, error) {
	var paths, ids, request []byte
	for _, f := range files {
		paths, ids = fmt.Appendf(paths, "%s\x00", f.path), fmt.Appendf(ids, "%s\n", f.id)
	}
	filters, err := r.Feed(ctx, paths, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return nil, err
	}
	sizes, err := r.Feed(ctx, ids, "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	filter, size := slices.Collect(records(filters, "\x00")), slices.Collect(records(sizes, "\n"))
	if len(filter) != 3*len(files) || len(size) != len(files) {
		return nil, errors.New("git did not describe every file")
	}
	var wanted []int
	left := budget{limit: limit{files: len(files), bytes: maxFromGit}}
	for i, f := range files {
		var n int64
		if _, err := fmt.Sscanf(size[i]+"\n", "%d\n", &n); err != nil || left.take(n) != nil {
			continue
		}
		if filter[3*i+2] == "unspecified" || filter[3*i+2] == "unset" {
			wanted = append(wanted, i)
			// The path only chooses the line endings, and must fit on the line.
			request = fmt.Appendf(request, "%s %s\n", f.id, strings.NewReplacer("\n", "_", "\r", "_").Replace(f.path))
		}
	}
	// The size in a header is the size before conversion, so a random header
	// parts the files instead.
	header := rand.Text()
	out, err := r.Feed(ctx, request, "cat-file", "--batch="+header, "--filters")
	parts := bytes.Split(out, []byte(header+"\n"))[1:]
	if err != nil || len(parts) != len(wanted) {
		return nil, errors.Join(errors.New("git did not give every file"), err)
	}
	contents := make([][]byte, len(files))
	for n, i := range wanted {
		contents[i] = bytes.TrimSuffix(parts[n], []byte("\n"))
	}
	return contents, nil
}

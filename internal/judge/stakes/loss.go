package stakes

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A loss is a set of files of which there is no other copy.
type loss struct {
	files, lines int
	// names are the first few of the files.
	names []string
	// unseen reports that there is more than was looked at.
	unseen bool
	// failure says why git could not be asked.
	failure error
	// ignored reports that git ignores some of the files.
	ignored bool
	// commits counts those that exist nowhere else.
	commits int
	// trees are the roots that have been counted.
	trees map[string]bool
}

// shownNames is how many files a preview names.
const shownNames = 3

// add counts a file, and those of its lines that old lacks.
func (l *loss) add(path string, old []byte) {
	if l.files++; len(l.names) < shownNames {
		l.names = append(l.names, path)
	}
	if l.files > maxCounted {
		return
	}
	content, ok := readFile(path)
	if !ok || bytes.IndexByte(content, 0) >= 0 {
		return
	}
	known := map[string]int{}
	for line := range strings.Lines(string(old)) {
		known[line]++
	}
	for line := range bytes.Lines(content) {
		if known[string(line)] > 0 {
			known[string(line)]--
		} else {
			l.lines++
		}
	}
}

// addTree counts the files at or under root. It leaves out each file that is
// spared, and whatever lies in or at a path that is skipped.
func (l *loss) addTree(ctx context.Context, root string, spared, skipped func(path string) bool) {
	if l.trees[root] || l.trees[filepath.Dir(root)] {
		return
	}
	if l.trees == nil {
		l.trees = map[string]bool{}
	}
	l.trees[root] = true
	visits := 0
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		visits++
		switch {
		case absent(err):
		case err != nil, ctx.Err() != nil, visits > maxWalk, l.files > maxWalk/10:
			l.unseen = true
			return fs.SkipAll
		case skipped != nil && skipped(path):
			if d.IsDir() {
				return fs.SkipDir
			}
		case !d.IsDir() && !spared(path):
			l.add(path, nil)
		}
		return nil
	})
}

// fail notes that git could not be asked, if err is not nil.
func (l *loss) fail(err error) {
	if err != nil {
		l.unseen, l.failure = true, err
	}
}

func (l *loss) any() bool { return l.files > 0 || l.commits > 0 || l.unseen }

// size returns, say, "3 uncommitted files, 214 lines".
func (l *loss) size(noun string) string {
	var parts []string
	switch {
	case l.unseen && l.files == 0:
		parts = append(parts, "files that could not all be checked")
	case l.unseen:
		parts = append(parts, "at least "+count(l.files, noun))
	case l.files > 0:
		parts = append(parts, count(l.files, noun))
	}
	if l.lines > 0 && l.files <= maxCounted {
		parts = append(parts, count(l.lines, "line"))
	}
	if l.commits > 0 {
		parts = append(parts, count(l.commits, "unpushed commit"))
	}
	return strings.Join(parts, ", ")
}

// readFile returns the content of a regular file that is not too large.
func readFile(path string) ([]byte, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxRead {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}

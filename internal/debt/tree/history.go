package tree

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxCommits is the number of first parents that are read.
const maxCommits = 20_000

// A Commit is a step of the history.
type Commit struct {
	ID      string
	Time    time.Time
	Subject string
	Changes []Change
	parent  string
}

// A Change is what a commit did to one file.
type Change struct {
	Path    string
	Deleted bool
	// old is the blob that the change replaced, or "".
	old    string
	opaque bool
}

// Added reports whether the change made the file.
func (c *Change) Added() bool { return c.old == "" }

// Before returns the version that the change replaced, or nil.
func (c *Change) Before() *File {
	if c.Added() {
		return nil
	}
	return newFile(c.Path, c.old, c.opaque)
}

// Rewind returns files as they were before the commits, which come newest first.
func Rewind(files []*File, commits []Commit) []*File {
	oldest := map[string]*Change{}
	for _, commit := range commits {
		for i := range commit.Changes {
			oldest[commit.Changes[i].Path] = &commit.Changes[i]
		}
	}
	changed := make(map[string]*File, len(oldest))
	for path, change := range oldest {
		changed[path] = change.Before()
	}
	return replace(files, changed)
}

// readHistory follows the first parents. It asks git for more at each gap in
// the cache, so that a few new commits cost little.
func (t *Tree) readHistory(ctx context.Context) error {
	batch := 2
	for id := t.Head; id != ""; id = t.Commits[len(t.Commits)-1].parent {
		if len(t.Commits) == maxCommits {
			t.Shallow = true
			break
		}
		if _, ok := t.cache.get(id); !ok {
			if err := t.log(ctx, id, batch); err != nil && t.held != nil {
				t.Shallow = true // a partial clone may lack old trees too
				return ctx.Err()
			} else if err != nil {
				return err
			}
			batch = min(batch*32, maxCommits)
		}
		record, _ := t.cache.get(id)
		commit, ok := parseCommit(record)
		if !ok || commit.ID != id {
			return fmt.Errorf("git log in %s does not show commit %s", t.Root, id)
		}
		t.Commits = append(t.Commits, commit)
	}
	return nil
}

// log puts n commits into the cache, as git prints them.
func (t *Tree) log(ctx context.Context, from string, n int) error {
	out, err := t.repo.Run(ctx, "log", "--first-parent", "-m", "--root", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-color", "--encoding=UTF-8",
		"--format=%x00%x00%H %ct %P%n%s", "-n", strconv.Itoa(n), from, "--")
	// No path is empty, so only the format prints two NULs in a row.
	for record := range strings.SplitSeq(string(out), "\x00\x00") {
		record = strings.TrimLeft(record, "\x00")
		if id, _, ok := strings.Cut(record, " "); ok && err == nil {
			t.cache.put(id, record)
		}
	}
	return err
}

func parseCommit(record string) (Commit, bool) {
	head, rest, _ := strings.Cut(record, "\x00")
	head, subject, _ := strings.Cut(head, "\n")
	fields := append(strings.Fields(head), "")
	if len(fields) < 3 {
		return Commit{}, false
	}
	seconds, err := strconv.ParseInt(fields[1], 10, 64)
	c := Commit{ID: fields[0], Time: time.Unix(seconds, 0).UTC(), Subject: subject, parent: fields[2]}
	c.Changes = make([]Change, 0, (strings.Count(rest, "\x00")+1)/2)
	for rest != "" {
		// ":OLDMODE NEWMODE OLDBLOB NEWBLOB STATUS", then the path.
		var raw, path string
		raw, rest, _ = strings.Cut(rest, "\x00")
		path, rest, _ = strings.Cut(rest, "\x00")
		raw = strings.TrimLeft(raw, "\n:")
		const modes = len("100644 100644 ")
		if len(raw) < modes+len(c.ID) {
			continue
		}
		change := Change{Path: path, Deleted: strings.HasSuffix(raw, "D"), opaque: isOpaque(raw)}
		if !strings.HasSuffix(raw, "A") {
			change.old = raw[modes : modes+len(c.ID)]
		}
		c.Changes = append(c.Changes, change)
	}
	return c, err == nil
}

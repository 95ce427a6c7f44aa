package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A State says how a file differs from what is committed.
type State uint8

// The states.
const (
	Changed   State = iota + 1 // tracked, and changed in the index or the worktree
	Unmerged                   // in conflict
	Untracked                  // neither tracked nor ignored
	Ignored
)

// An Entry is a file that is not as it was committed, or a whole directory of
// untracked or ignored ones.
type Entry struct {
	// Path is relative to the top of the worktree, without a final slash.
	Path  string
	State State
	// Staged and Unstaged say where a Changed file differs, and Gone that it is
	// no longer in the worktree.
	Staged, Unstaged, Gone bool
	// Head and Index are the ids of a Changed file's blobs.
	Head, Index string
}

// Status returns what is not committed under the given paths, which are
// relative to the directory that the Repo was opened in.
func (r *Repo) Status(ctx context.Context, paths ...string) ([]Entry, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--"}
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	out, err := r.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for line := range strings.SplitSeq(string(out), "\x00") {
		if e, ok := parseEntry(line); ok {
			e.Path = strings.TrimSuffix(e.Path, "/")
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func parseEntry(line string) (Entry, bool) {
	kind, rest, _ := strings.Cut(line, " ")
	switch kind {
	case "?":
		return Entry{Path: rest, State: Untracked}, true
	case "!":
		return Entry{Path: rest, State: Ignored}, true
	case "u":
		if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
			return Entry{Path: f[9], State: Unmerged}, true
		}
	case "1":
		if f := strings.SplitN(rest, " ", 8); len(f) == 8 && len(f[0]) == 2 {
			x, y := f[0][0], f[0][1]
			return Entry{
				Path: f[7], State: Changed, Head: f[5], Index: f[6],
				Staged: x != '.', Unstaged: y != '.', Gone: x == 'D' || y == 'D',
			}, true
		}
	}
	return Entry{}, false
}

// HiddenChanges returns the changed files under the given paths that a status
// leaves out, as git has been told to skip them or to assume them unchanged.
func (r *Repo) HiddenChanges(ctx context.Context, paths ...string) ([]Entry, error) {
	args := []string{"ls-files", "-z", "-v", "--stage", "--"}
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	out, err := r.Run(ctx, args...)
	var entries []Entry
	for line := range strings.SplitSeq(string(out), "\x00") {
		if !strings.HasPrefix(line, "h") && !strings.HasPrefix(line, "s") && !strings.HasPrefix(line, "S") {
			continue
		}
		head, path, _ := strings.Cut(line, "\t")
		id, file := strings.Fields(head)[2], filepath.Join(r.dir, path)
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && !slices.Contains(BlobIDs(id, []byte(read(file, maxConfig))), id) {
			entries = append(entries, Entry{Path: path, State: Changed, Unstaged: true, Head: id, Index: id})
		}
	}
	return entries, err
}

// Blobs returns the content of those of the blobs that the repository has, by id.
func (r *Repo) Blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	out, err := r.Feed(ctx, []byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch=%(objectname) %(objectsize)")
	blobs := map[string][]byte{}
	for err == nil && len(out) > 0 {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		id, field, _ := strings.Cut(string(header), " ")
		if size, err := strconv.Atoi(field); err == nil && size < len(rest) {
			blobs[id], rest = rest[:size], rest[size+1:]
		}
		out = rest
	}
	return blobs, err
}

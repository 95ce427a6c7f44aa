package worktree

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/git"
)

var errRepoGone = errors.New("the repository is gone")

// A repo is a worktree in which git can be run.
type repo struct {
	*git.Repo
	root  name
	place git.Worktree
}

// openRepo opens the worktree whose top is root, and never one around it.
func openRepo(ctx context.Context, root, home name) (repo, error) {
	w, _ := git.Find(string(root))
	if w.Root != string(root) {
		return repo{}, errRepoGone
	}
	r, err := git.Open(ctx, w.Root, string(home))
	return repo{Repo: r, root: root, place: w}, err
}

// withObjects returns the repository as if it also had the objects in dir.
func (r repo) withObjects(dir string) repo {
	if r.Repo != nil && exists(dir) {
		r.Repo = r.With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(dir))
	}
	return r
}

func (r repo) key(kind Kind, of string) key { return key{Kind: kind, Repo: r.root, Name: name(of)} }

func (r repo) abs(path string) string { return filepath.Join(string(r.root), path) }

func (r repo) rel(path string) string { return strings.TrimPrefix(path, string(r.root)+"/") }

// dirty returns the tracked files that differ from HEAD, in the worktree or the index.
func (r repo) dirty(ctx context.Context, pathspecs []string) (pathSet, error) {
	out, err := r.Run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--"}, pathspecs...)...)
	paths := pathSet{}
	for line := range records(out, "\x00") {
		paths[r.abs(line[len("XY "):])] = true
	}
	return paths, err
}

// has returns those of the objects that the repository has.
func (r repo) has(ctx context.Context, ids []string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(ids) == 0 {
		return found, nil
	}
	out, err := r.Feed(ctx, []byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch-check=%(objectname)", "--buffer")
	for line := range records(out, "\n") {
		found[line] = !strings.Contains(line, " ") // as in "ID missing"
	}
	return found, err
}

// feedAny runs git on input, if there is any.
func (r repo) feedAny(ctx context.Context, input []byte, args ...string) error {
	if len(input) == 0 {
		return nil
	}
	_, err := r.Feed(ctx, input, args...)
	return err
}

// gitValue returns the value that text spells; no text is absence.
func gitValue(text string) value {
	if text == "" {
		return value{}
	}
	return value{Form: inGit, Text: name(text)}
}

// records yields the parts of git's output, each of which ends in end.
func records[T ~string | ~[]byte](out T, end string) iter.Seq[string] {
	if len(out) == 0 {
		return func(func(string) bool) {}
	}
	return strings.SplitSeq(strings.TrimSuffix(string(out), end), end)
}

package undo

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/belay-dev/belay/internal/git"
)

// A repo is a worktree in which git can be run.
type repo struct {
	*git.Repo
	root  name
	place git.Worktree
}

func openRepo(ctx context.Context, root string, home name) (*repo, error) {
	w, ok := git.Find(root)
	if !ok {
		return nil, errors.New("it is not in a git repository")
	}
	r, err := git.Open(ctx, w.Root, string(home))
	return &repo{Repo: r, root: name(w.Root), place: w}, err
}

// reopen opens the worktree whose top is root, and never one around it.
func reopen(ctx context.Context, root, home name) (*repo, error) {
	if w, _ := git.Find(string(root)); w.Root != string(root) {
		return nil, errors.New("the repository is gone")
	}
	return openRepo(ctx, string(root), home)
}

func (r *repo) key(kind Kind, of string) key { return key{Kind: kind, Repo: r.root, Name: name(of)} }

func (r *repo) abs(path string) string { return filepath.Join(string(r.root), path) }

func (r *repo) rel(path string) string { return strings.TrimPrefix(path, string(r.root)+"/") }

// workingState returns the files in which git keeps a branch's upstream and an
// unfinished merge or rebase.
func (r *repo) workingState() []string {
	paths := []string{filepath.Join(r.place.Common, "config")}
	for _, base := range []string{
		"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
		"rebase-apply", "rebase-merge", "sequencer",
	} {
		paths = append(paths, filepath.Join(r.place.Dir, base))
	}
	return paths
}

// keptIn returns the files of which git changes at least one when it changes k.
func keptIn(k key) []string {
	w, _ := git.Find(string(k.Repo))
	var paths []string
	switch {
	case k.Kind == Staged:
		return []string{filepath.Join(w.Dir, "index")}
	case k.Kind == Stashes:
		paths = []string{filepath.Join(w.Common, "logs", stashRef)}
	case k.Name == "HEAD":
		paths = []string{filepath.Join(w.Dir, "HEAD")}
	default:
		paths = []string{filepath.Join(w.Common, string(k.Name))}
	}
	for _, path := range []string{filepath.Join(w.Common, "packed-refs"), filepath.Join(w.Common, "reftable"), filepath.Join(w.Dir, "reftable")} {
		if v, _ := lstat(path); v.Form != absent {
			paths = append(paths, path)
		}
	}
	return paths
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

// A survey is the state of a worktree.
type survey struct {
	refs  refs
	index index
	// dirty are the files that are untracked or differ from HEAD or the index,
	// and staged those whose entry in the index differs from HEAD.
	dirty, staged []string
	// unseen are the ignored files and trees, and the repositories inside.
	unseen []name
}

// survey reads the worktree's state. A shallow one does not look at its files,
// which is most of the cost, and so finds none dirty or unseen.
func (r *repo) survey(ctx context.Context, shallow bool) (*survey, error) {
	s := new(survey)
	var g errgroup.Group
	g.Go(func() (err error) { s.refs, err = r.refs(ctx); return err })
	g.Go(func() (err error) { s.index, err = r.index(ctx); return err })
	g.Go(func() error {
		if !shallow {
			return r.status(ctx, s)
		}
		out, err := r.Run(ctx, "diff", "--cached", "--name-only", "--no-renames", "-z")
		s.staged = slices.Collect(records(out, "\x00"))
		return err
	})
	return s, g.Wait()
}

func (r *repo) status(ctx context.Context, s *survey) error {
	out, err := r.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	if err != nil {
		return err
	}
	for line := range records(out, "\x00") {
		code, path := line[0], line[len("XY "):]
		if code == '!' || strings.HasSuffix(path, "/") {
			s.unseen = append(s.unseen, name(r.abs(path)))
			continue
		}
		s.dirty = append(s.dirty, r.abs(path))
		if code != ' ' && code != '?' {
			s.staged = append(s.staged, path)
		}
	}
	return nil
}

// Package tree gives the files and history of a directory, and the facts of
// each version of a file. It never writes to the directory, follows no link in
// it and runs none of its programs. A cache changes its speed, never its answers.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/git"
)

// maxLoose is the number of files that a directory outside git may have.
const maxLoose = 200_000

// A File is a version of a file.
type File struct {
	Path string
	// Blob is git's id of the contents, or "" if they are only on the disk.
	Blob string
	// Opaque marks a link or a submodule, under which any path may exist.
	Opaque bool
	Format facts.Format
	Role   facts.Role
	// Facts are empty until [Tree.Read] has read them.
	facts.Facts
	read bool
}

func newFile(path, blob string, opaque bool) *File {
	f := &File{Path: path, Blob: blob, Opaque: opaque}
	if !opaque {
		f.Format = facts.FormatOf(path)
	}
	if f.Role = facts.RoleOf(path, f.Format); f.Role == facts.Foreign && f.Format.IsDoc() {
		f.Format = facts.Unread
	}
	return f
}

// A Tree is a directory as it is now, or was at a commit.
type Tree struct {
	Root string
	// Files are in the order of their paths.
	Files []*File
	// Commits are the first parents, newest first. Uncommitted changes come
	// before them, as a commit without an id or a time.
	Commits []Commit
	// Head is the id of the newest commit, or "".
	Head string
	// Shallow says that older commits exist, and Missing counts the versions
	// that were asked for and that a partial clone lacks.
	Shallow bool
	Missing int

	repo *git.Repo
	// held lists the objects of a partial clone, in which git dies if it is asked for another.
	held  func() (map[string]bool, error)
	cache *cache
}

// Open lists the repository that holds dir, or else dir itself, at a commit or
// with none as it is on the disk. Git's settings are read from home. The cache
// is a directory, or "".
func Open(ctx context.Context, dir, commit, home, cache string) (*Tree, error) {
	worktree, ok := git.Find(dir)
	if !ok {
		if commit != "" {
			return nil, fmt.Errorf("%s is not in a git repository, so it has no commit %q", dir, commit)
		}
		return Walk(dir)
	}
	repo, err := git.Open(ctx, worktree.Root, home)
	if err != nil {
		return nil, err
	}
	t := &Tree{Root: worktree.Root, repo: repo}
	if promised, _ := fs.Glob(os.DirFS(worktree.Common), "objects/pack/*.promisor"); promised != nil {
		t.held = sync.OnceValues(func() (map[string]bool, error) { return objects(ctx, repo) })
	}
	var status []byte
	var group errgroup.Group
	if commit == "" {
		group.Go(func() (err error) {
			status, err = repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
			return err
		})
	}
	group.Go(func() error { return t.list(ctx, commit, worktree, cache) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.overlay(string(status))
	return t, nil
}

func (t *Tree) list(ctx context.Context, commit string, worktree git.Worktree, cache string) error {
	name := commit
	if name == "" {
		name = "HEAD"
	}
	id, err := t.repo.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil && commit != "" {
		return fmt.Errorf("%s has no commit %q", t.Root, commit)
	}
	if t.Head = strings.TrimSpace(string(id)); t.Head == "" {
		return ctx.Err() // nothing is committed yet
	}
	var group errgroup.Group
	group.Go(func() error {
		// Deepening a clone changes what its oldest commit added.
		boundary, err := os.Stat(filepath.Join(worktree.Common, "shallow"))
		key := worktree.Common
		if t.Shallow = err == nil; t.Shallow {
			key += boundary.ModTime().String()
		}
		t.cache = openCache(cache, key)
		return t.readHistory(ctx)
	})
	listing, err := t.repo.Run(ctx, "ls-tree", "-r", "-z", t.Head)
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		if head, path, ok := strings.Cut(entry, "\t"); ok && filepath.IsLocal(path) {
			t.Files = append(t.Files, newFile(path, head[strings.LastIndexByte(head, ' ')+1:], isOpaque(head)))
		}
	}
	return errors.Join(err, group.Wait())
}

func objects(ctx context.Context, repo *git.Repo) (map[string]bool, error) {
	out, err := repo.Run(ctx, "cat-file", "--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectname)")
	ids := map[string]bool{}
	for id := range strings.FieldsSeq(string(out)) {
		ids[id] = true
	}
	return ids, err
}

func isOpaque(mode string) bool { return !strings.HasPrefix(mode, "100") }

// overlay applies the uncommitted changes that git status lists.
func (t *Tree) overlay(status string) {
	var uncommitted Commit
	changed := map[string]*File{}
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) <= len("XY ") {
			continue
		}
		path := strings.TrimSuffix(entry[len("XY "):], "/")
		if _, seen := changed[path]; seen || strings.Contains("/"+path, "/node_modules/") {
			continue
		}
		changed[path] = nil
		if info, err := os.Lstat(filepath.Join(t.Root, path)); err == nil && entry[1] != 'D' {
			changed[path] = newFile(path, "", !info.Mode().IsRegular())
		}
		change := Change{Path: path, Deleted: changed[path] == nil}
		if old := Find(t.Files, path); old != nil {
			change.old, change.opaque = old.Blob, old.Opaque
		}
		uncommitted.Changes = append(uncommitted.Changes, change)
	}
	if len(changed) > 0 {
		t.Files = replace(t.Files, changed)
		t.Commits = slices.Insert(t.Commits, 0, uncommitted)
	}
}

// Find returns the file at a path among sorted files, or nil.
func Find(files []*File, path string) *File {
	if i, ok := slices.BinarySearchFunc(files, path, func(f *File, path string) int { return strings.Compare(f.Path, path) }); ok {
		return files[i]
	}
	return nil
}

// replace returns files with the changed ones in their places. A nil file is gone.
func replace(files []*File, changed map[string]*File) []*File {
	files = slices.DeleteFunc(slices.Clone(files), func(f *File) bool { _, ok := changed[f.Path]; return ok })
	for _, f := range changed {
		if f != nil {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// Walk lists a directory without git.
func Walk(dir string) (*Tree, error) {
	found := map[string]*File{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == ".":
			return err
		case len(found) > maxLoose:
			return fmt.Errorf("%s is not a git repository and has more than %d files; name a project's directory", dir, maxLoose)
		case path == ".":
		case !entry.IsDir():
			found[path] = newFile(path, "", !entry.Type().IsRegular())
		case err != nil || slices.Contains([]string{".git", ".hg", ".venv", "venv", ".tox", "node_modules", "target", "__pycache__"}, entry.Name()):
			found[path] = newFile(path, "", true)
			return fs.SkipDir
		}
		return nil
	})
	return &Tree{Root: dir, Files: replace(nil, found)}, err
}

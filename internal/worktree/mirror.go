package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/state/vault"
)

// mirrors is the directory that holds a mirror of each directory of git's objects.
//
// Git never changes an object's file, so a hard link is a full copy that takes
// no space. Where links cannot be made, a mirror gets packs of the commits that
// no remote has, and is partial. Each mirror is a bare repository without refs,
// so that git can read it when the original is gone.
type mirrors string

const (
	partialMark = "partial"
	// ownPack starts the names of the packs in a partial mirror.
	ownPack = "pack-unpushed"
)

// of returns the mirror of a directory of objects.
func (m mirrors) of(store string) string {
	return filepath.Join(string(m), vault.Sum([]byte(store))[:32])
}

func (m mirrors) objectsOf(store string) string { return m.of(store) + "/objects" }

func (m mirrors) partial(store string) bool { return exists(m.of(store) + "/" + partialMark) }

// open returns a repository with all that is left of a checkout's objects.
func (m mirrors) open(ctx context.Context, c checkout, home name) (repo, error) {
	store := string(c.Common) + "/objects"
	r, err := openRepo(ctx, c.Root, home)
	if err == nil {
		return r.withObjects(m.objectsOf(store)), nil
	}
	if !exists(m.objectsOf(store)) {
		return openBare(ctx, string(c.Common), home)
	}
	r, err = openBare(ctx, m.of(store), home)
	return r.withObjects(store), err
}

func openBare(ctx context.Context, dir string, home name) (repo, error) {
	opened, err := git.Open(ctx, dir, string(home))
	if err != nil {
		return repo{}, err
	}
	return repo{Repo: opened.With("GIT_DIR=" + dir)}, nil
}

// initBare makes dir an empty repository, unless it is one.
func initBare(dir string, sha256 bool) error {
	if exists(dir + "/HEAD") {
		return nil
	}
	config := "[core]\nbare = true\n"
	if sha256 {
		config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	return errors.Join(
		os.MkdirAll(dir+"/refs", 0o700), os.MkdirAll(dir+"/objects/pack", 0o700),
		os.WriteFile(dir+"/config", []byte(config), 0o600), os.WriteFile(dir+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600),
	)
}

// damaged is the Text of a directory of objects that lacks some that git needs.
const damaged = "damaged"

// mirror brings the mirror of a directory of objects up to date. If objects have
// gone from there, it asks git whether that was only tidying.
func (s *scan) mirror(store string) {
	dir, common := s.keeper.mirrors.of(store), filepath.Dir(store)
	delete(s.gaps, store)
	// Its time tells a sweep that it is in use.
	err := errors.Join(initBare(dir, git.Config(common + "/config")["extensions.objectformat"] == "sha256"), os.Chtimes(dir, time.Time{}, time.Now()))
	s.objectsGone = false
	if err == nil && s.link(store, dir+"/objects") != nil {
		err = errors.Join(os.WriteFile(dir+"/"+partialMark, nil, 0o600), s.packUnpushed(common, dir))
		s.objectsGone = true // without links there is no telling
	}
	if err != nil {
		s.gaps[store] = cause(err)
	}
	v, isNew := s.files[store], s.changes[fileKey(store)].After.Form == objects && s.changes[fileKey(store)].Before.Form == absent
	if (s.objectsGone || v.Text == damaged) && !isNew && filepath.Base(common) != "lfs" {
		v.Text = s.keeper.mirrors.damageOf(s.ctx, store, s.home)
		s.set(store, v)
	}
}

// damageOf returns damaged if an object has been rewritten, or git cannot read all
// of the commits that no remote has, and the files of each ref.
func (m mirrors) damageOf(ctx context.Context, store string, home name) name {
	if _, rewritten := m.compare(store); rewritten {
		return damaged
	}
	r, err := openBare(ctx, filepath.Dir(store), home)
	for _, commits := range [][]string{{"--all", "--not", "--remotes"}, {"--no-walk", "--all"}} {
		if err == nil {
			_, err = r.Run(ctx, append([]string{"rev-list", "--objects", "--quiet", "--missing=allow-promisor"}, commits...)...)
		}
	}
	if err != nil {
		return damaged
	}
	return ""
}

// link gives each file under from a second name under to.
func (s *scan) link(from, to string) error {
	s.watcher.add(from)
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.MkdirAll(to, 0o700)
	}
	if err != nil {
		return err
	}
	s.noteGone(from, to)
	for _, e := range entries {
		path := from + "/" + e.Name()
		switch {
		case err != nil, strings.HasPrefix(e.Name(), "tmp_"), strings.HasPrefix(e.Name(), ".tmp"):
		case strings.Contains(e.Name(), "commit-graph"), strings.HasPrefix(e.Name(), "multi-pack-index"):
			// These describe a set of packs that the mirror does not share.
		case e.IsDir():
			v, _ := lstat(path)
			// A directory of objects holds no others, but one of LFS does.
			if s.mirrored[path] != v.Modified || strings.Contains(path, "/lfs/") {
				err = s.link(path, to+"/"+e.Name())
			}
			if err == nil && !racy(v.Modified) {
				s.mirrored[path] = v.Modified
			}
		default:
			err = os.Link(path, to+"/"+e.Name())
		}
		if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	return err
}

// noteGone notes whether something in a directory of a mirror has lost its other
// name since the last scan.
func (s *scan) noteGone(from, to string) {
	entries, _ := os.ReadDir(to)
	for _, e := range entries {
		switch v, _ := lstat(to + "/" + e.Name()); {
		case s.objectsGone:
			return
		case v.Form == regular:
			s.objectsGone = !v.Linked && time.Unix(0, v.Time).After(s.scanned.Add(-tick))
		case !exists(from + "/" + e.Name()):
			s.noteGone(from+"/"+e.Name(), to+"/"+e.Name())
		}
	}
}

// packUnpushed gives a mirror the objects of a repository that no remote has.
func (s *scan) packUnpushed(common, mirror string) error {
	for _, r := range s.repos {
		if r.Repo == nil || r.place.Common != common {
			continue
		}
		wanted, safe := r.refs.state.tips(), slices.Concat(r.refs.shared, r.packed)
		staged, err := r.Run(s.ctx, "diff", "--cached", "--name-only", "--no-renames", "-z")
		if err != nil {
			return err
		}
		for path := range records(staged, "\x00") {
			wanted = append(wanted, tips(Staged, r.index.get(path))...)
		}
		list, err := r.listObjects(s.ctx, wanted, safe)
		if err != nil {
			return err
		}
		if len(list) == 0 {
			continue
		}
		data, err := r.packWithin(s.ctx, list, wanted, safe, min(neededBudget.bytes, s.keeper.vault.Room()))
		if err == nil {
			err = addPack(s.ctx, mirror, data, s.home)
		}
		if err != nil {
			return err
		}
		r.packed = wanted
	}
	return nil
}

// addPack puts a pack into a bare repository.
func addPack(ctx context.Context, dir string, data []byte, home name) error {
	r, err := openBare(ctx, dir, home)
	if err == nil {
		_, err = r.Feed(ctx, data, "index-pack", "--stdin", fmt.Sprintf("%s/objects/pack/%s-%.16s.pack", dir, ownPack, vault.Sum(data)))
	}
	return err
}

// compare reports whether a directory of objects lacks some that its mirror has, and
// whether some of them have another size there.
func (m mirrors) compare(store string) (lacks, rewritten bool) {
	from := m.objectsOf(store)
	_ = filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && !d.IsDir() && !strings.Contains(path, "/info/") && (ext == "" || ext == ".pack" || ext == ".idx") {
			ours, _ := lstat(path)
			theirs, _ := lstat(store + path[len(from):])
			lacks, rewritten = lacks || theirs.Form == absent, rewritten || theirs.Form == regular && theirs.Size != ours.Size
		}
		return nil
	})
	return lacks, rewritten
}

// putBack gives a directory of objects all that its mirror has.
func (m mirrors) putBack(store string) error {
	// Git makes these indexes again, and they may describe what is damaged.
	for _, index := range []string{"info/commit-graph", "info/commit-graphs", "pack/multi-pack-index"} {
		if err := os.RemoveAll(store + "/" + index); err != nil {
			return err
		}
	}
	from := m.objectsOf(store)
	return filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		to := store + path[len(from):]
		switch {
		case err != nil:
			return err
		case d.IsDir():
			return os.MkdirAll(to, dirMode)
		}
		// What is there under the same name and is another file may have been rewritten.
		ours, _ := d.Info()
		if theirs, err := os.Lstat(to); err == nil && (os.SameFile(ours, theirs) || strings.Contains(path, "/info/")) || os.Link(path, to) == nil {
			return nil
		}
		return copyFile(path, to)
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	temp, err := os.CreateTemp(filepath.Dir(to), "tmp_") // git clears up such files
	if err != nil {
		return err
	}
	_, err = io.Copy(temp, source)
	if err := errors.Join(err, temp.Chmod(0o444), temp.Close()); err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return os.Rename(temp.Name(), to)
}

// pruneMirror removes from a mirror the objects that its repository dropped before a
// time, and returns how much space the mirror still takes.
func pruneMirror(dir string, before time.Time) (size int64) {
	_ = filepath.WalkDir(dir+"/objects", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return nil //nolint:nilerr // what cannot be read is left for the next time
		}
		info, err := d.Info()
		if err != nil || info.Sys().(*syscall.Stat_t).Nlink > 1 {
			return nil //nolint:nilerr // as above
		}
		// Losing its other name is the last change to such a file.
		if v, _ := lstat(path); strings.HasPrefix(d.Name(), ownPack) || !time.Unix(0, v.Time).Before(before) || os.Remove(path) != nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

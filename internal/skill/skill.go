// Package skill reads, finds, signs and verifies SKILL.md folders.
//
// A signature covers the name, contents and executable bit of every file in the
// folder, and so the manifest at the top of SKILL.md. A [Folder] is read once:
// what is verified is what is later copied out to run.
package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/belay-dev/belay/internal/action"
)

const (
	manifestFile  = "SKILL.md"
	signatureFile = "SKILL.sig"

	maxFiles       = 4096
	maxBytes       = 64 << 20 // in all of a skill's files
	maxText        = 1 << 20  // in SKILL.md, or a host's config
	maxFrontMatter = 32 << 10
	maxDepth       = 6 // of folders under one of OpenClaw's roots
)

// errUnsigned means that a folder has no signature.
var errUnsigned = errors.New("it is not signed; `belay skills sign DIR` signs it")

// A Folder is a skill's files as they were when it was read.
type Folder struct {
	Dir       string
	files     map[string]file
	signature []byte
}

type file struct {
	data       []byte
	executable bool
}

// Read reads every file under dir, but for the .git at its top.
func Read(dir string) (*Folder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Lstat(manifestFile); err != nil {
		return nil, fmt.Errorf("%s has no %s", dir, manifestFile)
	}
	f, room := &Folder{Dir: dir, files: map[string]file{}}, maxBytes
	return f, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			return fmt.Errorf("%s is a symlink", name)
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case name == ".git" || entry.IsDir():
			return nil
		}
		read, err := readFile(root, name, room)
		if room -= len(read.data); room < 0 || len(f.files) == maxFiles && name != signatureFile {
			return fmt.Errorf("%s takes it over the limit of %d files or %d MiB", name, maxFiles, maxBytes>>20)
		}
		if name == signatureFile {
			f.signature = read.data
		} else {
			f.files[name] = read
		}
		return err
	})
}

// readFile reads up to one byte more than limit. It never waits on a pipe.
func readFile(root *os.Root, name string, limit int) (file, error) {
	opened, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return file{}, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return file{}, errors.Join(err, fmt.Errorf("%s is not a regular file", name))
	}
	data, err := io.ReadAll(io.LimitReader(opened, int64(limit)+1))
	return file{data, info.Mode()&0o100 != 0}, err
}

// Manifest returns what the folder's SKILL.md says.
func (f *Folder) Manifest() (*Manifest, error) { return parse(f.files[manifestFile].data) }

// copyTo writes the files, as they were read, into an empty directory.
func (f *Folder) copyTo(dir string) error {
	for name, file := range f.files {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o400)
		if file.executable {
			mode = 0o500
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.data, mode); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, signatureFile), f.signature, 0o400)
}

// A Checked is a skill that has been held to its signature. Unless it has a
// Problem, Manifest and Folder are what the holder of Key signed.
type Checked struct {
	action.Skill
	Manifest *Manifest
	Folder   *Folder
}

// Check reads and verifies the skill in dir.
func Check(dir string) Checked {
	c := Checked{Skill: action.Skill{Name: filepath.Base(dir)}}
	if err := c.read(dir); err != nil {
		c.Problem = err.Error()
	}
	c.Dir, c.Entry = canonical(dir), entryOf(dir)
	return c
}

// Look is [Check] for a skill that need not be signed. One that is not has no Key and no Problem.
func Look(dir string) action.Skill {
	if Signed(dir) {
		return Check(dir).Skill
	}
	return action.Skill{Name: filepath.Base(dir), Dir: canonical(dir), Entry: entryOf(dir)}
}

// entryOf is [canonical], but does not follow a link at the end.
func entryOf(dir string) string {
	return filepath.Join(canonical(filepath.Dir(dir)), filepath.Base(dir))
}

// canonical returns the one name of a folder, whatever links lead to it.
func canonical(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

func (c *Checked) read(dir string) (err error) {
	if c.Folder, err = Read(dir); err != nil {
		return err
	}
	key, err := c.Folder.verify()
	if err != nil {
		return err
	}
	if c.Manifest, err = c.Folder.Manifest(); err != nil {
		return err
	}
	m := c.Manifest
	if author, _, _ := action.ParseAuthorKey(key); author != m.Author {
		return fmt.Errorf("%s names %q as its author, but the key is that of %q", manifestFile, m.Author, author)
	}
	c.Skill = action.Skill{Name: m.Name, Version: m.Version, Author: m.Author, MinTrust: m.MinTrust, Key: key, Digest: digest(c.Folder.signature)}
	return nil
}

// Signed reports whether dir has a signature, good or bad.
func Signed(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, signatureFile))
	return !errors.Is(err, fs.ErrNotExist)
}

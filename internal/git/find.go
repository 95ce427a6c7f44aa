package git

import (
	"os"
	"path/filepath"
	"strings"
)

// A Worktree says where a checkout and its repository are.
type Worktree struct {
	// Root is the top of the checkout.
	Root string
	// Dir is this checkout's git directory.
	Dir string
	// Common is the git directory that all of the repository's worktrees share.
	Common string
}

// Find returns the worktree that holds path, which need not exist. It starts
// no process.
func Find(path string) (Worktree, bool) {
	for root := path; ; root = filepath.Dir(root) {
		dir := filepath.Join(root, ".git")
		if info, err := os.Lstat(dir); err == nil {
			if info.Mode()&os.ModeSymlink != 0 {
				dir, _ = filepath.EvalSymlinks(dir)
				info, err = os.Stat(dir)
			}
			if err == nil && !info.IsDir() {
				dir = follow(dir, "gitdir:")
			}
			if _, err := os.Lstat(filepath.Join(dir, "HEAD")); dir != "" && err == nil {
				w := Worktree{Root: root, Dir: dir, Common: dir}
				if common := follow(filepath.Join(dir, "commondir"), ""); common != "" {
					w.Common = common
				}
				return w, true
			}
		}
		if root == filepath.Dir(root) {
			return Worktree{}, false
		}
	}
}

// Main returns the top of the repository's main worktree.
func (w Worktree) Main() string {
	if filepath.Base(w.Common) == ".git" {
		return filepath.Dir(w.Common)
	}
	return w.Root
}

// maxPointer is the size of the largest file that is read as a path.
const maxPointer = 8 << 10

// follow returns the directory that a file names after prefix, or "".
func follow(file, prefix string) string {
	dir := strings.TrimSpace(strings.TrimPrefix(read(file, maxPointer), prefix))
	if dir == "" {
		return ""
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(file), dir)
	}
	dir, _ = filepath.EvalSymlinks(dir)
	return dir
}

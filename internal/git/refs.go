package git

import (
	"os"
	"path/filepath"
	"strings"
)

// Branch returns the branch that is checked out, or "" if there is none.
func (w Worktree) Branch() string { return pointee(w.Dir, "HEAD", "refs/heads/") }

// DefaultBranch returns the remote's default branch, or "" if it is not known.
func (w Worktree) DefaultBranch(remote string) string {
	prefix := "refs/remotes/" + remote + "/"
	return pointee(w.Common, prefix+"HEAD", prefix)
}

// MayHave reports whether the repository may have a ref of this full name. It
// is exact unless the refs cannot be read.
func (w Worktree) MayHave(ref string) bool {
	if usesReftable(w.Common) {
		record, err := lookUpReftable(w.Common, ref)
		return record.exists || err != nil
	}
	if _, err := os.Lstat(filepath.Join(w.Common, ref)); err == nil {
		return true
	}
	return strings.Contains(read(filepath.Join(w.Common, "packed-refs"), maxConfig), " "+ref+"\n")
}

// pointee returns what follows prefix in the name that a symbolic ref points to, or "".
func pointee(gitDir, ref, prefix string) string {
	target, _ := strings.CutPrefix(strings.TrimSpace(read(filepath.Join(gitDir, ref), maxPointer)), "ref: ")
	if usesReftable(gitDir) {
		record, _ := lookUpReftable(gitDir, ref) // what cannot be read points nowhere
		target = record.target
	}
	if name, ok := strings.CutPrefix(target, prefix); ok {
		return name
	}
	return ""
}

package git

import (
	"os"
	"path/filepath"
	"strings"
)

// maxConfig is the size of the largest file of settings or refs that is read.
const maxConfig = 8 << 20

// Config returns the settings in a git config file, under keys such as
// "remote.origin.url". It starts no process and follows no include.
func Config(file string) map[string]string {
	settings, section := map[string]string{}, ""
	for line := range strings.Lines(strings.TrimPrefix(read(file, maxConfig), "\ufeff")) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			name, sub, found := strings.Cut(header, " ")
			if section = strings.ToLower(name); found {
				section += "." + strings.Trim(sub, `" `)
			}
		}
		if key, value, ok := strings.Cut(line, "="); ok && line[0] != '#' && line[0] != ';' {
			settings[section+"."+strings.ToLower(strings.TrimSpace(key))] = unquote(strings.TrimSpace(value))
		}
	}
	return settings
}

func unquote(value string) string {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\t`, "\t", `\n`, "\n", `"`, "").Replace(value)
}

// Remotes returns the URL of each of the repository's remotes, by name.
func (w Worktree) Remotes() map[string]string {
	remotes := map[string]string{}
	for key, url := range Config(filepath.Join(w.Common, "config")) {
		if name, ok := strings.CutSuffix(key, ".url"); ok && strings.HasPrefix(name, "remote.") {
			remotes[name[len("remote."):]] = url
		}
	}
	return remotes
}

// Branch returns the branch that is checked out, or "" if there is none.
func (w Worktree) Branch() string { return pointee(filepath.Join(w.Dir, "HEAD"), "refs/heads/") }

// DefaultBranch returns the remote's default branch, or "" if it is not known.
func (w Worktree) DefaultBranch(remote string) string {
	prefix := "refs/remotes/" + remote + "/"
	return pointee(filepath.Join(w.Common, prefix, "HEAD"), prefix)
}

// MayHave reports whether the repository may have a ref of this full name. It
// is exact unless refs are kept in a reftable.
func (w Worktree) MayHave(ref string) bool {
	for _, name := range []string{ref, "reftable"} {
		if _, err := os.Lstat(filepath.Join(w.Common, name)); err == nil {
			return true
		}
	}
	return strings.Contains(read(filepath.Join(w.Common, "packed-refs"), maxConfig), " "+ref+"\n")
}

func pointee(file, prefix string) string {
	name, ok := strings.CutPrefix(strings.TrimSpace(read(file, maxPointer)), "ref: "+prefix)
	if !ok || name == ".invalid" { // a reftable keeps the real one
		return ""
	}
	return name
}

// read returns the content of a regular file of at most limit bytes, or "".
func read(file string, limit int64) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	text, _ := os.ReadFile(file)
	return string(text)
}

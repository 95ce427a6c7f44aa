package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/atomicfile"
	"github.com/belay-dev/belay/internal/git"
)

const gitignoreHeading = "# Belay's state holds private keys and copies of secret files. Keep it out of git.\n"

// stateFiles matches what Belay keeps at the top of a state directory.
var stateFiles = []string{
	"belay.db*", "queue.db*", "ledger-*.key", "digest.key", "peer.key", ".*.key.*", "checkpoint", ".checkpoint.*", "reserve", ".reserve.*",
	"journal", "lock", "snapshots", "authors", "debt", "tasks", "setup", "stops", "living-spec.md", "hosts.json", "console.html",
	"daemon.log", "daemon.pid", "missed-*", "api.sock", "hook.sock",
}

// hideFromGit gives a state directory a .gitignore. It runs before any key is
// written, and outside a repository too, since one may be made around it later.
func hideFromGit(dir string) error {
	err := writeGitignore(dir)
	if _, inRepository := git.Find(dir); err != nil && inRepository {
		return fmt.Errorf("cannot keep the state in %s out of git: %w", dir, err)
	}
	return nil
}

func writeGitignore(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.Contains(string(old), strings.TrimSpace(gitignoreHeading)) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	rules := "*\n"
	// In a directory that the person also uses, git must go on seeing their files.
	if slices.ContainsFunc(entries, isForeign) {
		rules = "/" + strings.Join(stateFiles, "\n/") + "\n"
	}
	if len(old) > 0 {
		old = append(old, '\n')
	}
	return atomicfile.Write(path, append(old, gitignoreHeading+rules...), 0o600)
}

func isForeign(entry fs.DirEntry) bool {
	return entry.Name() != "config.toml" && !slices.ContainsFunc(stateFiles, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, entry.Name()) // the patterns are well formed
		return matches
	})
}

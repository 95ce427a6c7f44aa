// Package testenv gives tests throw-away homes, git projects and built
// binaries. Only tests import it.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips a test that needs something absent from this machine. CI
// provides everything, so there it fails the test instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("BELAY_TEST_NO_SKIP") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Checkout returns the top of Belay's source tree.
func Checkout() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("testenv: the tests do not run inside the checkout")
}

var startDir, _ = os.Getwd()

// Shared returns the path of a file in the shared folder beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Checkout(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/"+name)
	}
	return path
}

// Dir returns a new directory, with symlinks resolved, that is removed when
// the test ends.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Write creates files under dir, from names to contents.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Git runs git in dir, untouched by this machine's settings, and returns its output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Project makes a home directory with a git project in it, which holds each
// kind of file that a call can lose:
//
//	README.md, docs/guide.md   committed
//	src/main.go                committed, then edited
//	notes/ideas.md, todo.md    untracked
//	build/app.o                ignored and regenerable
//	data/customers.db, .env    ignored and irreplaceable
//	~/Documents/taxes.txt      outside the project
func Project(t testing.TB) (home, project string) {
	t.Helper()
	home = filepath.Join(Dir(t), "home")
	project = filepath.Join(home, "project")
	Write(t, project, map[string]string{
		"README.md": "# Project\n", "docs/guide.md": "A guide.\n", "src/main.go": "package main\n",
		".gitignore": "build/\ndata/\n.env\n",
	})
	Git(t, project, "init", "-q", "-b", "main")
	Git(t, project, "remote", "add", "origin", "https://example.com/acme/project.git")
	Git(t, project, "add", "-A")
	Git(t, project, "commit", "-qm", "first")
	Write(t, project, map[string]string{
		"src/main.go": "package main\n\nfunc main() {}\n", "notes/ideas.md": "one\ntwo\n", "todo.md": "three\n",
		"build/app.o": "object\n", "data/customers.db": "customers\n", ".env": "API_TOKEN=placeholder\n",
	})
	Write(t, home, map[string]string{"Documents/taxes.txt": "the only copy\n"})
	return home, project
}

package worktree

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/testenv"
)

// names returns awkward names that this system's files can have.
func names() []string {
	names := []string{"a", "b", "a.txt", "a b", " lead", "-rf", "new\nline", "tab\t", `quo"te\`, "*", ":(glob)x", "中", strings.Repeat("n", 255)}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff\xfe")
	}
	return names
}

// A vandal makes random changes to the files of a throw-away project.
type vandal struct {
	*rapid.T
	root *os.Root // nothing outside it can be reached
}

func (v vandal) path() string {
	return filepath.Join(rapid.SliceOfN(rapid.SampledFrom(names()), 1, 3).Draw(v.T, "path")...)
}

// target is mostly a path that exists.
func (v vandal) target() string {
	var paths []string
	var list func(dir string)
	list = func(dir string) {
		files, _ := os.ReadDir(filepath.Join(v.root.Name(), dir))
		for _, f := range files {
			if f.Name() == ".git" {
				continue
			}
			if paths = append(paths, filepath.Join(dir, f.Name())); f.IsDir() {
				list(filepath.Join(dir, f.Name()))
			}
		}
	}
	list("")
	return rapid.SampledFrom(append(paths, v.path())).Draw(v.T, "target")
}

func (v vandal) mode(path string) fs.FileMode {
	info, err := v.root.Lstat(path)
	if err == nil && info.IsDir() {
		return rapid.SampledFrom([]fs.FileMode{0o755, 0o700, 0o555, 0o777 | fs.ModeSticky}).Draw(v.T, "mode")
	}
	return rapid.SampledFrom([]fs.FileMode{0o644, 0o600, 0o444, 0o751, 0o755 | fs.ModeSetuid}).Draw(v.T, "mode")
}

// strike tries a few changes. Many fail, as a write under a file does.
func (v vandal) strike(least int) {
	for range rapid.IntRange(least, 8).Draw(v.T, "changes") {
		old, fresh := v.target(), v.path()
		text := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(v.T, "text")
		_ = v.root.MkdirAll(filepath.Dir(fresh), 0o755)
		switch rapid.IntRange(0, 9).Draw(v.T, "change") {
		case 0, 1, 2:
			_ = v.root.WriteFile(fresh, text, 0o644)
		case 3:
			_ = v.root.WriteFile(old, text, 0o644)
		case 4:
			_ = v.root.RemoveAll(old)
		case 5:
			_ = v.root.Rename(old, fresh)
		case 6:
			_ = v.root.Symlink(old, fresh)
		case 7:
			if info, err := v.root.Lstat(old); err == nil && info.Mode()&fs.ModeSymlink == 0 {
				_ = v.root.Chmod(old, v.mode(old))
			}
		case 8:
			_ = v.root.RemoveAll(old)
			_ = v.root.Symlink(fresh, old)
		case 9:
			_ = v.root.RemoveAll(old)
			_ = v.root.WriteFile(old, text, 0o644)
		}
	}
}

var gitCommands = rapid.SampledFrom([]string{
	"git add -A", "git add -A; git commit -qm work", "git stash -q", "git stash -qu", "git stash drop -q", "git stash pop -q",
	"git stash clear", "git reset -q --hard", "git reset -q --hard HEAD~", "git reset -q --soft HEAD~", "git clean -qfd",
	"git checkout -qb topic; git add -A; git commit -qm topic", "git checkout -qf main", "git checkout -q --detach",
	"git checkout -qf main; git branch -D topic", "git merge -q topic", "git tag -a v1 -m one", "git tag -d v1",
	"git rm -rq --cached .", "git commit -q --amend -m again",
})

// check runs a property in worlds of its own: cases of them, from a fixed seed,
// unless rapid's flags say otherwise.
func check(t *testing.T, cases string, property func(*world, vandal)) {
	for name, value := range map[string]string{"rapid.checks": cases, "rapid.seed": "1"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
			_ = f.Value.Set(value)
		}
	}
	top := testenv.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		home, err := os.MkdirTemp(top, "")
		if err != nil {
			t.Fatal(err)
		}
		w := worldAt(t, home, filepath.Join(home, "project"))
		w.must(os.Mkdir(w.root, 0o755))
		root, err := os.OpenRoot(w.root)
		w.must(err)
		defer root.Close()
		defer w.sh("chmod -R u+rwx .")
		property(w, vandal{T: t, root: root})
	})
}

func TestUndoRestoresEveryByteOfATree(t *testing.T) {
	check(t, "60", func(w *world, v vandal) {
		v.strike(5)
		v.strike(5)
		pictures, calls := []picture{w.picture()}, []*Snapshot{}
		for range rapid.IntRange(1, 3).Draw(v.T, "calls") {
			s := w.protect(w.naming("."))
			v.strike(1)
			pictures, calls = append(pictures, w.picture()), append(calls, w.seal(s))
		}
		reverse := w.undo(calls...)
		w.wantPicture(pictures[0])
		w.undo(reverse)
		w.wantPicture(pictures[len(calls)])
		for i := len(calls) - 1; i >= 0; i-- {
			w.undo(calls[i])
			w.wantPicture(pictures[i])
		}
	})
}

func TestUndoRestoresEveryByteOfARepository(t *testing.T) {
	check(t, "12", func(w *world, v vandal) {
		call := rapid.SampledFrom([]Call{w.git(), w.program()}).Draw(v.T, "call")
		work := func(least int) {
			for range rapid.IntRange(least, 4).Draw(v.T, "rounds") {
				v.strike(1)
				_, _ = w.try(gitCommands.Draw(v.T, "git"))
			}
		}
		w.sh("git init -q -b main --template=")
		v.strike(5)
		_, _ = w.try("git add -A; git commit -qm first")
		work(2)
		before, s := w.picture(), w.protect(call)
		work(1)
		if rapid.Bool().Draw(v.T, "restart") {
			w.restart()
		}
		after, s := w.picture(), w.seal(s)
		w.sh(prune)
		reverse := w.undo(s)
		w.wantPicture(before)
		w.sh(prune)
		w.undo(reverse)
		w.wantPicture(after)
	})
}

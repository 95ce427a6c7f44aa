package debt

import (
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

// million makes a repository of a million lines of Go's own source, with a
// README for each package that names its files and functions, and 100 commits.
func million(b *testing.B) (dir string, edit func()) {
	root := filepath.Join(build.Default.GOROOT, "src")
	files := map[string]string{"go.mod": "module example.com/million\n"}
	var sources []string
	lines := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || lines >= 1_000_000 || !strings.HasSuffix(path, ".go") || strings.HasPrefix(path, "cmd/") || strings.Contains(path, "testdata") {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		files[path], sources, lines = string(text), append(sources, path), lines+strings.Count(string(text), "\n")
		if _, rest, ok := strings.Cut(string(text), "\nfunc "); ok && rest[0] != '(' {
			name, _, _ := strings.Cut(rest, "(")
			files[parent(path)+"/README.md"] += fmt.Sprintf("The work of `%s` starts in the function `%s()`.\n\n", path, name)
		}
		return err
	})
	if err != nil || lines < 1_000_000 {
		b.Fatal("cannot read a million lines of Go's source:", err)
	}
	r := newRepo(b, files)
	n := 0
	edit = func() {
		changed := map[string]string{}
		for range 3 {
			n++
			path := sources[n*7919%len(sources)]
			files[path] += fmt.Sprintf("\nfunc edit%d() {}\n", n)
			changed[path] = files[path]
		}
		r.commit(changed)
	}
	for range 99 {
		edit()
	}
	testenv.Git(b, r.dir, "gc", "-q")
	return r.dir, edit
}

// A cost is time on the clock, and on the processors in this process and its children.
type cost struct{ wall, cpu time.Duration }

func (c *cost) add(work func()) {
	start, used := time.Now(), cpu()
	work()
	c.wall, c.cpu = c.wall+time.Since(start), c.cpu+cpu()-used
}

func cpu() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return total
}

// BenchmarkMillionLines reports the cost of a first measurement, and of one
// after a commit, as multiples of one git grep for a rare word.
func BenchmarkMillionLines(b *testing.B) {
	dir, edit := million(b)
	var grep, first, again cost
	for b.Loop() {
		opts := Options{Date: today, Cache: b.TempDir()}
		grep.add(func() { testenv.Git(b, dir, "grep", "-e", "example.com/million") })
		first.add(func() { measure(b, dir, opts) })
		edit()
		again.add(func() { measure(b, dir, opts) })
	}
	b.ReportMetric(grep.wall.Seconds()*1000/float64(b.N), "grep-ms")
	b.ReportMetric(grep.cpu.Seconds()*1000/float64(b.N), "grep-cpu-ms")
	for name, c := range map[string]cost{"first": first, "again": again} {
		b.ReportMetric(float64(c.wall)/float64(grep.wall), name+"/grep")
		b.ReportMetric(float64(c.cpu)/float64(grep.cpu), name+"-cpu/grep")
	}
}

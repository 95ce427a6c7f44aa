package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/state/vault"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestWhatIsNeededAndHasNoCopyIsUncovered(t *testing.T) {
	w := newWorld(t)
	w.must(os.Truncate(w.abs("notes/ideas.md"), neededBudget.bytes+1))
	if err := w.Protect(ctx, w.naming("notes")).Uncovered; err == nil || !strings.Contains(err.Error(), "ideas.md was not saved: it is larger than 1024 MiB") {
		t.Errorf("past the limit: %v", err)
	}
	ended, cancel := context.WithTimeout(ctx, 0)
	defer cancel()
	for _, call := range []Call{w.naming("todo.md"), w.program()} {
		if err := w.Protect(ended, call).Uncovered; !errors.Is(err, ErrSlow) {
			t.Errorf("with no time: %v", err)
		}
	}
}

func TestAnUnlistedDirectoryIsNotAnEmptyOne(t *testing.T) {
	w := newWorld(t)
	w.sh("touch notes/a notes/b notes/c")
	s := w.scan(ctx, newTree([]string{w.abs("notes")}, name(w.home), 3))
	w.must(s.all())
	if err := s.uncovered(pathSet{w.abs("notes"): true}); err == nil || !strings.Contains(err.Error(), "more than 3 files to list") {
		t.Errorf("got %v", err)
	}
}

func TestWhatACheckpointLeavesOutIsListedAndMissed(t *testing.T) {
	w := newWorld(t)
	w.must(os.Truncate(w.abs("data/customers.db"), checkpointBudget.largest+1))
	cover := w.Protect(ctx, w.program())
	if cover.Uncovered != nil || !strings.Contains(cover.Omitted, "customers.db was not saved") {
		t.Fatalf("got %+v", cover)
	}
	w.sh("rm -r data .env")
	outcome := w.observe(cover.Snapshot)
	if len(outcome.Losses) != 2 || outcome.Losses[0].Unsaved != "" || outcome.Losses[1].Unsaved == "" {
		t.Errorf("the losses are %+v", outcome.Losses)
	}
	p := w.plan(outcome.Snapshot)
	w.wantPlan(p, "recreate file .env", "recreate file data/", "data/customers.db: no copy was saved: it is larger than 256 MiB")
	if len(p.Missing) != 1 {
		t.Errorf("missing: %q", p.Missing)
	}
}

func TestACheckpointStoresOnlyWhatIsIrreplaceable(t *testing.T) {
	w := newWorld(t)
	w.sh(manyFiles + "echo '{}' > package.json; mkdir -p node_modules/pad; seq 1000 > node_modules/pad/index.js")
	w.settle()
	open := w.protect(w.program())
	for file, want := range map[string]bool{".env": true, "src/main.go": true, "build/app.o": true, "many/7": false, "node_modules/pad/index.js": false} {
		text, err := os.ReadFile(w.abs(file))
		if w.must(err); w.vault.Has(vault.Sum(text)) != want {
			t.Errorf("%s has a copy: %t", file, !want)
		}
	}
	w.sh("rm -r many node_modules")
	p := w.plan(w.seal(open))
	if w.restore(p); len(p.Missing) > 0 || !strings.HasSuffix(w.show(p), "node_modules: a build or an install makes it again") {
		t.Errorf("the plan is\n%s", w.show(p))
	}
	w.sh("git diff --quiet many")
}

func TestALaterCheckpointCostsByWhatChanged(t *testing.T) {
	w := newWorld(t)
	w.sh(manyFiles)
	w.settle()
	w.protect(w.program())
	count, size := w.copies()
	w.protect(w.program())
	if again, _ := w.copies(); again != count {
		t.Errorf("with nothing changed, %d copies became %d", count, again)
	}
	w.sh("echo new > todo.md")
	w.protect(w.program())
	if again, grown := w.copies(); again != count+2 || grown-size > 1000 {
		t.Errorf("one change took %d copies and %d bytes", again-count, grown-size)
	}
}

func TestWithoutGitAllIsCopied(t *testing.T) {
	w := newWorld(t)
	w.sh(manyFiles)
	before, path := w.picture(), os.Getenv("PATH")
	t.Setenv("PATH", "")
	if err := w.Protect(ctx, w.git()).Uncovered; err == nil || !strings.Contains(err.Error(), "git") {
		t.Errorf("a call that discards is covered without git: %v", err)
	}
	open := w.protect(w.program())
	t.Setenv("PATH", path)
	w.sh("rm -r many notes; git commit -qam gone")
	t.Setenv("PATH", "")
	w.undo(w.seal(open))
	t.Setenv("PATH", path)
	w.wantPicture(before)
}

func TestNoCheckpointIsTakenOfTheHomeDirectory(t *testing.T) {
	w := newWorld(t)
	cover := w.Protect(ctx, Call{Trees: []string{w.home}, Home: w.home})
	w.sh("rm ../Documents/taxes.txt")
	if p := w.plan(w.seal(cover.Snapshot)); cover.Omitted == "" || len(p.Missing) != 1 || len(p.Steps) > 0 {
		t.Errorf("omitted %q, and the plan is\n%s", cover.Omitted, w.show(p))
	}
}

func TestOutsideARepository(t *testing.T) {
	home := testenv.Dir(t)
	w := worldAt(t, home, filepath.Join(home, "project"))
	testenv.Write(t, w.root, map[string]string{"a": "1", "b/c": "2"})
	before := w.picture()
	w.undo(w.call(w.program(), "mv b d; echo 3 > a"))
	w.wantPicture(before)
}

func TestWhatABuildWasSeenToWriteNeedsNoCopy(t *testing.T) {
	w := newWorld(t)
	build := w.program()
	build.Intent.Builds = true
	w.call(build, "seq 300000 > build/app; echo mine > build/CNAME; seq 300001 > build/app.o; seq 300002 > data/new.db")
	for file, want := range map[string]bool{"build/app": false, "build/CNAME": true, "build/app.o": true, "data/new.db": true} {
		text, err := os.ReadFile(w.abs(file))
		if w.must(err); w.vault.Has(vault.Sum(text)) != want {
			t.Errorf("%s has a copy: %t", file, !want)
		}
	}
	w.wantPlan(w.plan(w.call(w.naming("build"), "rm -r build")),
		"recreate file build/", "recreate file build/CNAME", "recreate file build/app.o", "build/app: a build or an install makes it again")
}

func TestWeakEvidenceCountsOnlyIfGitIgnoresIt(t *testing.T) {
	w := newWorld(t)
	w.sh("touch Cargo.toml build.gradle; mkdir target; echo rows > target/customers.csv")
	w.wantPlan(w.plan(w.call(w.naming("target", "build"), "rm -r target build")),
		"recreate file target/", "recreate file target/customers.csv", "build: a build or an install makes it again")
}

func TestACrowdOfFilesGoesLast(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir data/uploads; for i in $(seq 200); do echo > data/uploads/$i; done; seq 5000 >> src/main.go; seq 1000 >> .env")
	s := w.scan(ctx, newTree([]string{w.root}, name(w.home), maxTracked))
	w.must(s.all())
	order := s.unreadFiles()
	place := func(file string) int { return slices.Index(order, w.abs(file)) }
	if place("src/main.go") > place(".env") || place(".env") > place("data/uploads/1") || place("notes/ideas.md") > place("data/uploads/1") {
		t.Errorf("the order begins %q", order[:10])
	}
}

// BenchmarkCheckpoint times both ends of a program's call, with one file changed.
func BenchmarkCheckpoint(b *testing.B) {
	for _, files := range []int{1000, 50_000} {
		w := newWorld(b)
		tree := map[string]string{}
		for i := range files {
			tree[fmt.Sprintf("pkg/p%d/f%d.go", i/50, i)] = fmt.Sprint("package p // ", i)
		}
		testenv.Write(b, w.root, tree)
		w.sh("git add pkg; git -c gc.auto=0 commit -qm all; git gc -q")
		b.Run(fmt.Sprint("first of ", files), func(b *testing.B) {
			for b.Loop() {
				w.restart()
				w.protect(w.program())
			}
		})
		later := func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				open := w.protect(w.program())
				w.must(os.WriteFile(w.abs("todo.md"), fmt.Append(nil, "three ", n), 0o644))
				w.seal(open)
			}
		}
		b.Run(fmt.Sprint("later of ", files), later)
		w.trackers[w.root].watcher.close()
		b.Run(fmt.Sprint("later of ", files, ", unwatched"), later)
	}
}

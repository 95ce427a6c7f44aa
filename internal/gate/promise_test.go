package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/testenv"
	"github.com/belay-dev/belay/internal/worktree"
)

// features are what a random world may have, besides a repository with a few
// committed, edited, untracked and ignored files.
var features = []string{
	"git init -q ../lib; echo lib > ../lib/lib.c; git -C ../lib add .; git -C ../lib commit -qm lib; git submodule add -q ../lib lib; git commit -qm lib lib .gitmodules; echo patched >> lib/lib.c",
	"git worktree add -q trees/audit -b audit; echo findings > trees/audit/report.md; echo key > trees/audit/.env",
	"git worktree add -q ../side -b side; echo side key > ../side/.env",
	"git init -q nested; echo one > nested/a; git -C nested add .; git -C nested commit -qm one; echo two >> nested/a",
	"ln notes/ideas.md data/ideas.md; ln src/a.go ../a.go",
	"echo stashed >> README.md; git stash push -q README.md",
	"git branch topic $(git commit-tree -p HEAD -m topic HEAD^{tree})",
	"git update-ref refs/remotes/origin/main HEAD",
	"git update-index --skip-worktree src/b.go; echo local >> src/b.go",
	"echo staged >> docs/guide.md; git add docs; echo more >> docs/guide.md",
	"echo '{}' > package.json; mkdir -p node_modules/pad; echo pad > node_modules/pad/index.js",
	"mkdir -p fixtures/node_modules; echo fixture > fixtures/node_modules/x.js; git add -f fixtures; git commit -qm fixtures fixtures; echo edited >> fixtures/node_modules/x.js",
	"echo 'docs/* eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm crlf .gitattributes",
	"mkdir out; echo chapter > out/chapter.md; echo rows > prod.bak; ln -s notes/ideas.md link; chmod +x todo.md",
	"mkdir many; for i in $(seq 70); do echo $i > many/$i; done; git add many; git commit -qm many many; sleep 0.03",
	"truncate -s 300M data/weights.bin",
	"git gc -q",
}

const firstFiles = `git init -q -b main .; mkdir src docs notes data
	printf 'data/\n.env\ntrees/\nnode_modules/\nout/\n' > .gitignore
	echo '# Project' > README.md; echo a > src/a.go; echo b > src/b.go; echo guide > docs/guide.md
	git add .; git commit -qm first
	echo edited >> src/a.go; echo ideas > notes/ideas.md; echo todo > todo.md; echo rows > data/app.db; echo KEY=1 > .env`

// places are where calls and people strike. Many are absent in any one world.
var places = rapid.SampledFrom([]string{
	"README.md", "src", "src/a.go", "src/b.go", "docs", "docs/guide.md", "notes", "notes/ideas.md", "todo.md", "data", "data/app.db",
	"data/weights.bin", ".env", ".gitignore", "lib", "lib/lib.c", "trees", "trees/audit", "nested", "nested/a", "nested/.git",
	"node_modules", "fixtures", "out", "prod.bak", "link", "many", "many/7", "fresh", "fresh/file", ".git",
})

// deeds are what calls do. A and B stand for places, and N for a new number.
var deeds = rapid.SampledFrom([]string{
	"rm -rf A", "rm A", "rm -rf A/*", "echo N > A", "echo N >> A", ": > A", "mv A B", "mv A moved-N", "cp -r A B", "mkdir -p A", "chmod 600 A",
	"mkdir -p fresh; echo N > fresh/file", "ln -sf A B", "sed -i.bak s/e/N/ A", "find A -type f -delete", "find A -name '*a*' -delete", "rm -rf A; echo N > A",
	"git add -A; git commit -qm N", "git commit -qam N --amend", "git stash -q", "git stash -qu", "git stash pop -q", "git stash drop -q", "git stash clear",
	"git reset -q --hard", "git reset -q --hard HEAD~", "git checkout -q -- A", "git clean -qfd", "git clean -qffdx", "git rm -rqf A",
	"git checkout -qb branch-N", "git checkout -qf topic", "git branch -D topic", "git submodule update -q --force",
	"git worktree remove --force trees/audit", "git worktree remove ../side", "git -C nested reset -q --hard", "rm .gitignore; git clean -qfd",
	"git branch -D topic; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now",
	"rm -rf .git; git init -q", "find . -mindepth 1 -delete",
})

// A promiseWorld is a throw-away home, a gate, and two agents.
type promiseWorld struct {
	*rapid.T
	home, project string
	gate          *Gate
	serial        int
}

func (w *promiseWorld) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// run runs a script in the project. Most of its commands may fail.
func (w *promiseWorld) run(script string) string {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = w.project
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + w.home}
	out, _ := cmd.Output()
	return string(out)
}

func (w *promiseWorld) restart() {
	if w.gate != nil {
		w.must(w.gate.Close())
	}
	var err error
	patient := config.Default()
	patient.Deadline = "5m" // so that a busy machine changes no verdict
	w.gate, err = Open(Options{Config: patient, State: filepath.Join(filepath.Dir(w.home), "state"), Home: w.home})
	w.must(err)
}

// holdings are all that the person would miss, read without the code under test.
type holdings map[string]string

func (w *promiseWorld) holdings() holdings {
	held := holdings{}
	w.must(filepath.Walk(w.home, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case path == w.project+"/node_modules" && info.IsDir():
			return filepath.SkipDir
		case info.Name() == ".git" && info.IsDir():
			// Each object that the refs and the stashes lead to must be there too.
			refs := w.run(fmt.Sprintf(`export GIT_DIR='%s'; git rev-list --objects --quiet --branches && git for-each-ref --format='%%(refname) %%(objectname)' refs/heads
				git log -g --format='stash-%%H there' refs/stash --`, path))
			for line := range strings.Lines(refs) {
				ref, id, _ := strings.Cut(line, " ")
				held[path+" "+ref] = id
			}
			return filepath.SkipDir
		case info.Mode().IsRegular():
			f, err := os.Open(path)
			w.must(err)
			defer f.Close()
			start, err := io.ReadAll(io.LimitReader(f, 1024))
			held[path] = fmt.Sprintf("%s %d %q", info.Mode(), info.Size(), start)
			return err
		case !info.IsDir():
			held[path], err = os.Readlink(path)
		}
		return err
	}))
	return held
}

func (w *promiseWorld) script(label string) string {
	w.serial++
	deed := deeds.Draw(w.T, label)
	return strings.NewReplacer("HEAD", "HEAD", "-A", "-A", "A", places.Draw(w.T, "A"), "B", places.Draw(w.T, "B"), "N", fmt.Sprint(w.serial)).Replace(deed)
}

// A deedDone is a call that has run, with what there was before it.
type deedDone struct {
	id, script string
	before     holdings
}

// call has an agent propose a deed, in plain words or hidden in a program, and runs
// it if it passes or the person says yes.
func (w *promiseWorld) call() (done deedDone, ran bool) {
	done.script = w.script("deed")
	command := done.script
	if rapid.Bool().Draw(w.T, "hidden") {
		command = fmt.Sprint("some-program ", w.serial)
	}
	call := action.Call{
		Caller: action.Caller{Host: "test", Agent: rapid.SampledFrom([]string{"ann", "bob"}).Draw(w.T, "agent"), Session: "s", Dir: w.project},
		ID:     fmt.Sprint(w.serial), Name: "Bash", Kind: action.Shell, Command: command,
	}
	verdict := w.gate.Judge(context.Background(), &call)
	w.Logf("%s: %s, as %q", done.script, verdict.Answer, command)
	if verdict.Answer == action.Deny || verdict.Answer == action.Ask && rapid.Bool().Draw(w.T, "declined") {
		return done, false
	}
	done.id, done.before = verdict.ID, w.holdings()
	w.run(done.script)
	if rapid.IntRange(0, 7).Draw(w.T, "restart") == 7 {
		w.restart()
	}
	_, err := w.gate.Report(context.Background(), &action.Result{Call: call, Status: action.Succeeded})
	w.must(err)
	return done, true
}

// undo undoes a call. All that was there before must then be back, or be named as
// missing, and nothing else may be so named. It reports whether all is back.
func (w *promiseWorld) undo(done deedDone, guesses bool) bool {
	r := UndoRequest{Dir: w.project, ID: done.id, Guesses: guesses}
	u, err := w.gate.Undo(context.Background(), r)
	var missing []string
	// A commit or a checkout by a program may be the person's, and stays unless guesses are taken.
	if err == nil && !guesses && slices.ContainsFunc(u.Plan.Steps, func(s worktree.Step) bool { return s.Guess && s.Kind == worktree.Ref }) {
		return w.undo(done, true)
	}
	switch {
	case err != nil && strings.Contains(err.Error(), "changed no file"):
	case err == nil && len(u.Plan.Chosen(guesses)) == 0:
		missing = u.Plan.Missing
	default:
		w.must(err)
		r.Plan = u.Plan.ID
		plan, _ := json.Marshal(u.Plan)
		w.Logf("undoing %s: %s", done.script, bytes.ReplaceAll(plan, []byte(w.project+"/"), nil))
		u, err = w.gate.Undo(context.Background(), r)
		w.must(err)
		missing = u.Missing
	}
	now, lost := w.holdings(), map[string]bool{}
	for what := range done.before {
		lost[what] = now[what] != done.before[what]
	}
	for _, line := range missing {
		// Only a huge file and a worktree beside the project are beyond a checkpoint.
		path, _, _ := strings.Cut(line, ": no copy was saved")
		wasLost := false
		for what := range lost {
			if lost[what] && action.Within(what, path) {
				wasLost, lost[what] = true, false
			}
		}
		if !wasLost || !strings.Contains(line, "larger than") && path != w.home+"/side" {
			w.Fatalf("after undoing %s, Belay says that this is missing: %s", done.script, line)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(lost)) {
		if lost[what] {
			w.Fatalf("after undoing %s, %s is %q, and was %q", done.script, what, now[what], done.before[what])
		}
	}
	return len(missing) == 0 && maps.Equal(now, done.before)
}

// TestWhatPassesCanBeUndone is Belay's promise. For more worlds: -rapid.checks 2000.
func TestWhatPassesCanBeUndone(t *testing.T) {
	for name, value := range map[string]string{"rapid.checks": "40", "rapid.seed": "1"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
			_ = f.Value.Set(value)
		}
	}
	top := testenv.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(top, "")
		w := &promiseWorld{T: t, home: dir + "/home", project: dir + "/home/project"}
		w.must(err)
		defer os.RemoveAll(dir)
		w.must(os.MkdirAll(w.project, 0o755))
		w.must(os.WriteFile(w.home+"/.gitconfig", []byte("[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n"), 0o644))
		setup := firstFiles
		for _, feature := range features {
			if rapid.IntRange(0, 2).Draw(t, "feature") == 2 {
				setup += "\n" + feature
			}
		}
		t.Log(setup)
		w.run(setup)
		w.restart()
		defer func() { w.gate.Close() }()

		var standing []deedDone
		for range rapid.IntRange(1, 5).Draw(t, "calls") {
			if rapid.IntRange(0, 2).Draw(t, "the person edits") == 2 {
				w.serial++
				edit := fmt.Sprintf("echo mine %d >> %s", w.serial, places.Draw(t, "place"))
				t.Log("the person:", edit)
				w.run(edit)
				standing = nil
			}
			done, ran := w.call()
			switch {
			case !ran:
			case rapid.Bool().Draw(t, "undone at once"):
				// What the person writes afterwards must outlast the undo.
				later := fmt.Sprint(w.project, "/later-", w.serial)
				w.must(os.WriteFile(later, nil, 0o644))
				done.before[later] = w.holdings()[later]
				w.undo(done, rapid.Bool().Draw(t, "guesses"))
				standing = nil
			default:
				standing = append(standing, done)
			}
		}
		for _, done := range slices.Backward(standing) {
			if !w.undo(done, true) {
				break
			}
		}
	})
}

package worktree

import (
	"os"
	"strings"
	"testing"
)

func TestOnlyTheLossOfUniqueWorkIsReported(t *testing.T) {
	const essay = "seq -f 'line number %g of the essay' 30 > essay.md\n"
	for _, test := range []struct{ name, setup, script, want string }{
		{"ignored files", "", "rm -r .env data", ".env data/customers.db"},
		{"replaced", essay, "echo oops > essay.md", "essay.md"},
		{"reverted", "seq 50 >> README.md; git commit -qam long; echo my fix >> README.md", "git checkout -q README.md", "README.md"},
		{"uncommitted lines", "seq 100 >> README.md; git commit -qam long; seq 500 530 >> README.md", "seq 101 > README.md", "README.md"},
		{"a line of secrets", "printf 'A=1\\nB=2\\nC=3\\nD=4\\nE=5\\nF=6\\n' > .env", "sed 2d .env > e; mv e .env", ".env"},
		{"a clean worktree", "git worktree add -q trees/side", "git worktree remove trees/side", ""},
		{"only staged", "git add todo.md", "git reset -q --hard", "src/main.go todo.md"},
		{"history", "git commit -qam all; rm -r notes todo.md data .env build", "rm -rf .git", ".git"},
		{"a branch and a stash", "git stash -q; git branch topic $(git commit-tree -m t HEAD^{tree})", "git stash drop -q; git branch -qD topic", "refs/heads/topic "},
		{"committed", "", "rm -r docs; echo other > README.md", ""},
		{"committed, with other line endings", "echo '* eol=crlf' > .gitattributes; rm README.md; git checkout -q README.md", "rm README.md", ""},
		{"edited", essay, "sed 's/number 7/no. 7/' essay.md > e; mv e essay.md; echo more >> .env", ""},
		{"formatted", essay, "tr '\\n' ' ' < essay.md > e; mv e essay.md", ""},
		{"moved", "", "mv notes papers; cp todo.md copy.md; rm todo.md", ""},
		{"stashed", "", "git stash -qu", ""},
		{"committed and switched", "", "git checkout -qb topic; git add -A; git commit -qm all; git checkout -q main", ""},
		{"rebuilt", "", "rm -r build; mkdir build; echo other > build/main.o", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh(test.setup)
			call := w.program()
			call.Intent.Builds = true
			open := w.protect(call)
			w.sh(test.script)
			var names []string
			for _, l := range w.observe(open).Losses {
				names = append(names, strings.TrimPrefix(l.Name, w.root+"/"))
			}
			if got := strings.Join(names, " "); got != test.want {
				t.Errorf("the losses are %q, want %q", got, test.want)
			}
		})
	}
}

func TestWhatMayBeSomeoneElsesIsAGuess(t *testing.T) {
	for _, test := range []struct {
		name, script string
		want         []string
	}{
		{"a new file", "mkdir plans; echo mine > plans/a.md; rm todo.md", []string{"remove file plans/ (guess)", "remove file plans/a.md (guess)", "recreate file todo.md"}},
		{"a commit", "git commit -qam mine", []string{"revert ref refs/heads/main (guess)", "revert staged src/main.go (guess)"}},
		{"a checkout", "git checkout -q topic", []string{"recreate file README.md (guess)", "revert ref HEAD (guess)", "recreate staged README.md (guess)"}},
		{"typing", "echo my words >> README.md", []string{"revert file README.md (guess)"}},
		{"typing in any file", "echo my words >> .env", []string{"revert file .env (guess)"}},
		{"a formatter", "echo '#   Project' > README.md", []string{"revert file README.md"}},
		{"a lost branch", "git branch -qD topic", []string{"recreate ref refs/heads/topic"}},
		{"in the way", "rm todo.md; mkdir todo.md; touch todo.md/a", []string{"revert file todo.md", "remove file todo.md/a"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh("git checkout -qb topic; git rm -q README.md; git commit -qm topic; git checkout -q main")
			tests := w.program()
			tests.Intent.Checks = true
			w.wantPlan(w.plan(w.call(tests, test.script)), test.want...)
		})
	}
}

func TestWhatChangedBetweenCallsIsNeithersChange(t *testing.T) {
	w := newWorld(t)
	first := w.call(w.program(), "echo 1 > README.md")
	w.sh("echo mine >> todo.md; touch mine; git commit -qam mine")
	mine := w.picture()
	second := w.call(w.program(), "echo 2 > todo.md")
	w.wantPlan(w.plan(first), "revert file README.md")
	w.undo(second)
	w.wantPicture(mine)
}

func TestWhatAnotherCallNamedIsNotAProgramsChange(t *testing.T) {
	w := newWorld(t)
	open := w.protect(w.program())
	w.call(w.naming("README.md", "new.md"), "echo other | tee README.md > new.md")
	w.sh("rm todo.md")
	w.wantPlan(w.plan(w.seal(open)), "recreate file todo.md")
}

func TestWhatAnotherCallMadeAndAProgramDestroyedComesBack(t *testing.T) {
	w := newWorld(t)
	open := w.protect(w.program())
	w.call(w.naming("new.md"), "echo other > new.md")
	want := w.picture()
	w.sh("rm new.md")
	w.undo(w.seal(open))
	w.wantPicture(want)
}

func TestTheIndexOfAnotherBranchIsALaterEdit(t *testing.T) {
	w := newWorld(t)
	s := w.call(w.git(), "git commit -qam agent")
	w.sh("git switch -qc topic")
	w.wantPlan(w.plan(s), "revert ref refs/heads/main", "revert staged src/main.go (later)")
}

func TestTheLastVersionBeforeAYesComesBack(t *testing.T) {
	w := newWorld(t)
	first := w.protect(w.naming("notes"))
	w.sh("echo later >> notes/ideas.md; echo new > notes/new.md")
	if !w.Changed(ctx, first) {
		t.Fatal("the change was not noticed")
	}
	want, second := w.picture(), w.protect(w.naming("notes"))
	w.sh("rm -r notes")
	outcome, err := w.Observe(ctx, Run{Before: []*Snapshot{first}, Since: []*Snapshot{second, w.protect(w.naming("notes"))}})
	w.must(err)
	w.undo(outcome.Snapshot)
	w.wantPicture(want)
}

func TestAChangeInTheSameTickIsSeen(t *testing.T) {
	w := newWorld(t)
	for i := range 50 {
		text := []byte{byte('a' + i%26)}
		w.must(os.WriteFile(w.abs("quick"), text, 0o644))
		open := w.protect(w.program())
		w.must(os.WriteFile(w.abs("quick"), []byte("!"), 0o644))
		w.wantPlan(w.plan(w.seal(open)), "revert file quick")
	}
}

func TestAWriteThroughAnotherNameIsSeen(t *testing.T) {
	w := newWorld(t)
	w.sh("ln todo.md ../outside")
	w.protect(w.program())
	w.sh("ln .env env.copy")
	w.wantPlan(w.plan(w.call(w.program(), "echo x > ../outside; echo y > env.copy")), "revert file .env", "revert file env.copy", "revert file todo.md")
}

// The first release's open snapshots listed the index in place of the clean files.
func TestAnOpenSnapshotOfTheFirstFormat(t *testing.T) {
	w := newWorld(t)
	before, b := w.picture(), w.vault.Batch()
	listing, err := b.Put([]byte(w.sh("git ls-files -z -t --stage")))
	w.must(err)
	dirty, err := b.Put([]byte("package main\n\nfunc main() {}\n"))
	w.must(err)
	manifest := strings.NewReplacer("ROOT", w.root, "LISTING", listing, "DIRTY", dirty, "COMMIT", strings.TrimSpace(w.sh("git rev-parse HEAD"))).Replace(`{
		"repos": [{"root": "ROOT", "index": "LISTING", "unseen": ["ROOT/.env"]}],
		"changes": [
			{"kind": "file", "name": "ROOT/src", "before": {"form": "dir", "mode": 493}},
			{"kind": "file", "name": "ROOT/src/main.go", "before": {"form": "file", "mode": 420, "size": 29, "time": 1, "sum": "DIRTY"}},
			{"kind": "ref", "repo": "ROOT", "name": "HEAD", "before": {"form": "git", "text": "ref: refs/heads/main"}},
			{"kind": "ref", "repo": "ROOT", "name": "refs/heads/main", "before": {"form": "git", "text": "COMMIT"}}]}`)
	w.sh("git rm -rqf src docs; echo x > README.md; git commit -qm gone")
	w.undo(w.seal(&Snapshot{Inline: []byte(manifest)}))
	w.wantPicture(before)
}

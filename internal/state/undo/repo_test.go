package undo

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

func TestGitCallsAreUndoneAfterPruning(t *testing.T) {
	const topic = "git checkout -qb topic; echo topic > README.md; git commit -qm topic README.md; git checkout -q main\n"
	const conflict = topic + "echo main > README.md; git commit -qam main\n"
	for _, test := range []struct{ name, setup, call string }{
		{"stash drop", "git stash -q; git stash -qu; echo x > README.md; git stash -q", "git stash drop -q stash@{1}"},
		{"stash", "git add todo.md", "git stash -q"},
		{"branch -D", topic + "git config branch.topic.remote origin", "git branch -qD topic"},
		{"branch in its place", topic, "git branch -qD topic; git branch topic/next"},
		{"tag -d", "git tag -a v1 -m one", "git tag -d v1"},
		{"reset --hard", "git commit -qam second; git add notes; echo more >> notes/ideas.md", "git reset -q --hard HEAD~"},
		{"clean", "", "git clean -qfd"},
		{"commit", "", "git add -A; git commit -qm all"},
		{"checkout", topic, "git checkout -q topic"},
		{"detached", "git checkout -q --detach; git commit -qam loose", "git checkout -q main"},
		{"first commit", "rm -rf .git; git init -q", "git add -A; git commit -qm first"},
		{"merge --abort", conflict + "! git merge -q topic; echo solved > README.md", "git merge --abort"},
		{"rebase --abort", conflict + "! git rebase -q topic", "git rebase --abort"},
		{"line endings", `echo '* eol=crlf' > .gitattributes; rm README.md; git checkout -q README.md`, "git rm -q README.md"},
		{"SHA-256", "rm -rf .git; git init -q --object-format=sha256; git add docs; git commit -qm first; git add src", "git reset -q --hard"},
		{"submodule", "git init -q sub; git -C sub commit -q --allow-empty -m one; git add sub 2>/dev/null", "git rm -qf --cached sub"},
		{"symlink loop", "", "rm -r docs; ln -s docs docs"},
		{"sparse", "git update-index --skip-worktree README.md; rm README.md", "git update-index --force-remove README.md"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh(test.setup)
			before := w.picture()
			s := w.call(w.keepRepo(), test.call+"\n"+prune)
			after := w.picture()
			reverse := w.undo(s)
			w.wantPicture(before)
			w.sh(prune)
			w.undo(reverse)
			w.wantPicture(after)
		})
	}
}

func TestACheapSnapshotKeepsCommitsWhenSealed(t *testing.T) {
	w := newWorld(t)
	before, keep := w.picture(), w.keepRepo()
	keep.Needed = false
	s := w.call(keep, "git commit -qa --amend -m again")
	w.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	w.undo(s)
	w.wantPicture(before)
}

func TestALargeRepositoryLeavesItsFilesToTheCheckpoint(t *testing.T) {
	w := newWorld(t)
	w.sh(`id=$(git hash-object -w todo.md); seq -f "100644 $id	%0200g" 4000 | git update-index --index-info
		git ls-files | grep ^0 | git update-index --skip-worktree --stdin; git commit -qm many
		echo second > README.md; git commit -qm second README.md; echo staged > todo.md; git add todo.md; echo edited > todo.md`)
	before, checkpoint := w.picture(), w.stored(w.Checkpoint(ctx, w.root, w.home))
	keep := w.keepRepo()
	keep.Paths = []string{w.abs("todo.md")}
	s := w.stored(w.Capture(ctx, keep, w.home))
	if !s.Partial || !s.Large {
		t.Errorf("partial: %t, large: %t", s.Partial, s.Large)
	}
	w.sh("git reset -q --hard HEAD~; " + prune)
	s = w.seal(s)
	w.undo(s, w.seal(checkpoint, s))
	w.wantPicture(before)
}

func TestNothingIsPutInTheRepository(t *testing.T) {
	w := newWorld(t)
	w.sh("git stash -q; git add todo.md")
	const list = "find .git -type f -exec cksum {} + | sort"
	before := w.sh(list)
	if s := w.call(w.keepRepo(), ":"); s.Changes != 0 || w.sh(list) != before {
		t.Errorf("%d changes, and .git holds\n%s", s.Changes, w.sh(list))
	}
}

func TestALaterCommitIsALaterEdit(t *testing.T) {
	w := newWorld(t)
	s := w.call(w.keepRepo(), "git commit -q --allow-empty -m agent")
	w.sh("git commit -q --allow-empty -m mine")
	w.wantPlan(w.plan(s), "revert ref refs/heads/main (later)")
}

func TestOtherWorktreesAndRemotesAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.sh("git worktree add -q ../other")
	s := w.call(w.keepRepo(), "git -C ../other commit -q --allow-empty -m other; git update-ref refs/remotes/origin/main HEAD; git branch next")
	w.wantPlan(w.plan(s), "remove ref refs/heads/next")
	w.sh("git -C ../other checkout -q next")
	w.wantPlan(w.plan(s), "ref refs/heads/next: it is checked out in another worktree")
}

func TestAFilteredFileIsNotReplacedByItsPointer(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 'README.md filter=big' > .gitattributes; git config filter.big.smudge 'touch ../ran'")
	w.wantPlan(w.plan(w.call(w.keepRepo(), "echo x > README.md")), "file README.md: no copy was saved")
	w.sh("test ! -e ../ran")
}

func TestACheckpointTellsCallsApart(t *testing.T) {
	w := newWorld(t)
	start := w.picture()
	checkpoint := w.stored(w.Checkpoint(ctx, w.root, w.home))
	edit := w.call(w.keep("README.md", "todo.md"), "echo edited | tee README.md > todo.md")
	edited := w.picture()
	w.sh("echo formatted > README.md; rm -r docs src; mkdir gen; touch gen/a")
	first := w.seal(checkpoint, edit)
	w.wantPlan(w.plan(first), "revert file README.md", "recreate file docs/", "recreate file docs/guide.md",
		"remove file gen/", "remove file gen/a", "recreate file src/", "recreate file src/main.go")
	w.sh("git checkout -q README.md")
	second := w.seal(checkpoint, edit, first)
	w.wantPlan(w.plan(second), "revert file README.md")
	w.wantPlan(w.plan(w.seal(checkpoint, edit, first, second)))

	reverse := w.undo(first, second)
	w.wantPicture(edited)
	w.undo(edit, first, second, reverse)
	w.wantPicture(start)
}

func TestWhatPredatesACallIsNotItsChange(t *testing.T) {
	w := newWorld(t)
	checkpoint := w.stored(w.Checkpoint(ctx, w.root, w.home))
	w.sh("echo mine > README.md; touch mine; rm docs/guide.md; git stash store $(git stash create); git commit -qam mine")
	began := time.Now().Add(tick)
	for !newDisk().changedSince(w.abs("todo.md"), began.Add(tick)) {
		w.sh("echo agent >> todo.md") // until the clock has moved on
	}
	w.sh("mv notes moved")
	w.wantPlan(w.plan(w.stored(w.Seal(ctx, checkpoint, Span{Began: began}))),
		"remove file moved/", "remove file moved/ideas.md", "recreate file notes/", "recreate file notes/ideas.md", "revert file todo.md")
}

func TestACheckpointLeavesIgnoredFilesAlone(t *testing.T) {
	w := newWorld(t)
	checkpoint := w.stored(w.Checkpoint(ctx, w.root, w.home))
	w.sh(": > .gitignore; echo new > data/customers.db; rm -r build; touch fresh")
	w.wantPlan(w.plan(w.seal(checkpoint)), "revert file .gitignore", "remove file fresh")
	w.sh("rm fresh; mkdir build; touch -t 202001010000 .env; mv .env env.bak")
	w.wantPlan(w.plan(w.seal(checkpoint)), "revert file .gitignore",
		"file env.bak: it may have been moved from .env, which was not saved")
}

func TestAGitDirectoryBehindASymlink(t *testing.T) {
	w := newWorld(t)
	w.sh("mv .git ../repository; ln -s ../repository .git")
	w.wantPlan(w.plan(w.call(w.keepRepo(), "rm todo.md")), "recreate file todo.md")
}

func TestACheckpointOutsideARepository(t *testing.T) {
	home := testenv.Dir(t)
	w := worldAt(t, home, filepath.Join(home, "project"))
	testenv.Write(t, w.root, map[string]string{"a": "1", "b/c": "2"})
	before, checkpoint := w.picture(), w.stored(w.Checkpoint(ctx, w.root, w.home))
	w.sh("mv b d; echo 3 > a")
	w.undo(w.seal(checkpoint))
	w.wantPicture(before)
}

package worktree

import (
	"os"
	"runtime"
	"strings"
	"testing"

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
		{"assumed unchanged", "git update-index --assume-unchanged README.md", "git rm -q --cached README.md"},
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
			s := w.call(w.git(), test.call+"\n"+prune)
			after := w.picture()
			reverse := w.undo(s)
			w.wantPicture(before)
			w.sh(prune)
			w.undo(reverse)
			w.wantPicture(after)
		})
	}
}

func TestNothingIsPutInTheRepository(t *testing.T) {
	w := newWorld(t)
	w.sh("git stash -q; git add todo.md")
	const list = "find .git -type f -exec cksum {} + | sort"
	before := w.sh(list)
	if s := w.call(w.git(), ":"); s.Changes != 0 || w.sh(list) != before {
		t.Errorf("%d changes, and .git holds\n%s", s.Changes, w.sh(list))
	}
}

func TestALaterCommitIsALaterEdit(t *testing.T) {
	w := newWorld(t)
	s := w.call(w.git(), "git commit -q --allow-empty -m agent")
	w.sh("git commit -q --allow-empty -m mine")
	w.wantPlan(w.plan(s), "revert ref refs/heads/main (later)")
}

func TestOtherWorktreesAndRemotesAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.sh("git worktree add -q ../other")
	s := w.call(w.git(), "git -C ../other commit -q --allow-empty -m other; git update-ref refs/remotes/origin/main HEAD; git branch next")
	w.wantPlan(w.plan(s), "remove ref refs/heads/next")
	w.sh("git -C ../other checkout -q next")
	w.wantPlan(w.plan(s), "ref refs/heads/next: it is checked out in another worktree")
}

func TestAFilteredFileComesBackAndItsFilterIsNeverRun(t *testing.T) {
	w := newWorld(t)
	w.sh(`git config filter.flip.clean 'tr a-z n-za-m'; echo '*.bin filter=flip' > .gitattributes
		for i in $(seq 100); do echo "weights $i" > $i.bin; done; touch -t 202001010000 *.bin; git add .; git commit -qm all
		git config filter.flip.smudge 'touch ../ran'; git config filter.flip.clean 'touch ../ran'`)
	w.settle()
	before := w.picture()
	w.undo(w.call(w.program(), "rm 1.bin"))
	w.sh("test ! -e ../ran")
	w.wantPicture(before)
}

// settle waits until no file's times are too fresh to be trusted.
func (w *world) settle() {
	w.sh("touch ../now")
	for v, _ := lstat(w.home + "/now"); racy(v.Time); {
		runtime.Gosched()
	}
}

// manyFiles commits enough files for a checkpoint to leave them to git.
const manyFiles = "mkdir many; for i in $(seq 100); do echo $i > many/$i; done; git add many; git commit -qm many\n"

func TestARepositoryComesBackWhole(t *testing.T) {
	const work = manyFiles + `git update-ref refs/remotes/origin/main HEAD; git gc -q; git branch topic; git commit -qam unpushed
		echo stashed > README.md; git stash -q; git add todo.md; git worktree add -q trees/side; echo side > trees/side/README.md`
	for _, script := range []string{
		"find . -type f -delete", "find . -name '*.pack' -delete", "rm -rf .git/objects/??", "find .git/objects -type f -exec sed -i 1d {} +",
		"find . -mindepth 1 -delete", "rm -rf .git", "rm -rf .git/objects .git/refs", "git worktree remove --force trees/side",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh(work)
			w.settle()
			before := w.picture()
			w.undo(w.call(w.program(), script))
			w.wantPicture(before)
			w.sh("git fsck --full; git -C trees/side status")
		})
	}
}

func TestGitsOwnTidyingIsNoChange(t *testing.T) {
	w := newWorld(t)
	w.sh("git commit -qam second; git commit -q --amend -m third")
	if s := w.call(w.program(), "git reflog expire --expire=now --all; git gc -q --prune=now"); s.Changes > 0 {
		t.Errorf("the plan is\n%s", w.show(w.plan(s)))
	}
}

func TestWithoutLinksOnlyUnpushedHistoryIsKept(t *testing.T) {
	w := newWorld(t)
	other, err := os.MkdirTemp("/dev/shm", "vault-")
	if err != nil {
		testenv.Missing(t, "needs /dev/shm as a second file system")
	}
	defer os.RemoveAll(other)
	w.Close()
	w.Keeper, err = Open(other)
	w.must(err)
	w.sh(manyFiles + "git clone -q --bare . ../origin; git remote set-url origin ../origin; git fetch -q; git commit -qam unpushed")
	w.settle()
	before := w.picture()
	s := w.call(w.program(), "find . -mindepth 1 -delete")
	p := w.plan(s)
	if len(p.Missing) == 0 || !strings.Contains(w.show(p), "git fetch --refetch") {
		t.Fatalf("the plan does not say what is missing:\n%s", w.show(p))
	}
	w.restore(p)
	if p = w.plan(s); len(p.Missing) == 0 || len(p.Steps) > 0 {
		t.Fatalf("before the fetch, the plan is\n%s", w.show(p))
	}
	w.sh("git fetch -q --refetch")
	w.undo(s)
	w.wantPicture(before)
}

func TestAGitDirectoryBehindASymlink(t *testing.T) {
	w := newWorld(t)
	w.sh("mv .git ../repository; ln -s ../repository .git")
	w.wantPlan(w.plan(w.call(w.git(), "rm todo.md; git branch next")), "recreate file todo.md", "remove ref refs/heads/next")
}

func TestANewRepositoryIsLeftWhole(t *testing.T) {
	w := newWorld(t)
	w.wantPlan(w.plan(w.call(w.program(), "git clone -q . copy; rm todo.md")), "recreate file todo.md", "copy: it is a new repository")
}

func TestARepositoryThatWasAlreadyDamagedComesBackAsItWas(t *testing.T) {
	w := newWorld(t)
	w.sh("git gc -q")
	w.call(w.program(), "find .git -type f -delete")
	s := w.call(w.program(), "rm -r .git")
	w.undo(s)
	if rest := w.show(w.plan(s)); rest != "" {
		t.Errorf("still to do:\n%s", rest)
	}
}

// Package push finds what a push would send that must stay on this machine.
//
// It reads the commits that the remote lacks, whoever made them, and those that
// the same call would make first. It changes nothing in the repository and never
// asks the remote, whose state is what was last fetched.
package push

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// Limits on the work done for one push. Past any of them, [Check] fails.
const (
	maxCommits = 50_000
	maxFile    = 32 << 20 // bytes
	maxWritten = 5000     // files that the call itself writes and commits
)

// A Leak is one file, or one commit's message, that should not be pushed.
type Leak struct {
	// Path is relative to the top of the worktree, or "" for a commit's message.
	Path string
	// Commit is the one that adds it, or "" if the call has yet to make that.
	Commit string
	// Tag is the tag in whose message it is, if any.
	Tag string
	// Submodule is the path of the submodule that it is in, if any. Path is then relative to that.
	Submodule string
	// Kind names the secret in it, and is "" if the objection is to the file itself.
	Kind string
	// Ignored reports that git is told to ignore the file.
	Ignored bool

	value string
}

// A change is a version of a file, or a message, that would be sent.
type change struct {
	path, commit, tag string
	// object holds the content if git has it, and written does otherwise.
	object  string
	written action.Written
	// before names the versions that it replaces. A new file has none.
	before []string
	forced bool
}

// A checker looks at one push.
type checker struct {
	ctx  context.Context
	out  *action.Outgoing
	repo *git.Repo
	// temp is removed afterwards.
	temp string
	// had are the options of git rev-list that name what the remote has.
	had []string
	// restored is by absolute path.
	restored map[string]restoredFile
	settings settings
	// links are the commits of submodules that the pushed commits record, by path.
	links map[string][]string
}

// Check returns the leaks in a push, newest first. With an error, part of the push
// was not looked at, and the leaks are those of the rest.
func Check(ctx context.Context, out *action.Outgoing, home string) ([]Leak, error) {
	if out.Root == "" {
		return nil, errors.New("the repository cannot be known beforehand")
	}
	if _, found := git.Find(out.Root); !found && !out.New && out.GitDir == "" {
		return nil, nil // git will refuse
	}
	c := checker{ctx: ctx, out: out, restored: map[string]restoredFile{}, links: map[string][]string{}}
	defer func() { _ = os.RemoveAll(c.temp) }()
	if err := c.open(home); err != nil {
		return nil, err
	}
	var err error
	if c.settings, err = c.readSettings(); err != nil {
		return nil, err
	}
	planned, amended, planErr := c.planned()
	committed, commitErr := c.committed()
	committed = slices.DeleteFunc(committed, amended.replaces)
	leaks, err := c.examine(slices.Concat(planned, committed))
	inner, innerErr := c.submodules(home)
	leaks, err = append(leaks, inner...), errors.Join(planErr, commitErr, err, innerErr)
	for _, sibling := range out.Siblings {
		more, siblingErr := Check(ctx, &sibling, home)
		leaks, err = append(leaks, more...), errors.Join(err, siblingErr)
	}
	return leaks, err
}

// open finds the repository. An empty one stands in for one that the call makes.
func (c *checker) open(home string) (err error) {
	gitDir := c.out.GitDir
	if c.out.New {
		if gitDir, err = c.tempDir(); err != nil {
			return err
		}
	}
	if gitDir == "" {
		c.repo, err = git.Open(c.ctx, c.out.Root, home)
	} else {
		c.repo, err = git.Open(c.ctx, gitDir, home)
	}
	if err == nil && c.out.New {
		_, err = c.repo.Run(c.ctx, "init", "--quiet", "--bare", "--template=")
	}
	if err != nil {
		return err
	}
	// A push sends commits as they are, not as git replace shows them.
	if c.repo = c.repo.With("GIT_NO_REPLACE_OBJECTS=1"); gitDir != "" {
		c.repo = c.repo.With("GIT_DIR="+gitDir, "GIT_WORK_TREE="+c.out.Root)
	}
	return nil
}

func (c *checker) tempDir() (dir string, err error) {
	if c.temp == "" {
		if c.temp, err = os.MkdirTemp("", "belay-push-"); err != nil {
			return "", err
		}
	}
	if dir, err = os.MkdirTemp(c.temp, ""); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func tooLarge(path string) error { return fmt.Errorf("%s is larger than %d MiB", path, maxFile>>20) }

package push

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// An amendment is what the call takes out of the latest commit by amending it.
type amendment struct {
	commit string
	// restaged are files that get a new version, and unstaged the steps that remove some.
	restaged map[string]bool
	unstaged []action.IndexStep
	root     string
}

func (a amendment) replaces(ch change) bool {
	return a.commit != "" && ch.commit == a.commit && (a.restaged[ch.path] ||
		slices.ContainsFunc(a.unstaged, func(step action.IndexStep) bool { return step.Removes && matches(step, a.root, ch.path) }))
}

// planned returns the changes in the commits that the call would make before it pushes.
func (c *checker) planned() (changes []change, amended amendment, err error) {
	if !c.commits() {
		return nil, amended, nil
	}
	index, err := c.staged()
	if err != nil {
		return nil, amended, err
	}
	var latest map[string]change
	var unstaged []action.IndexStep
	updates := updater{c: c, head: "HEAD", index: index, committed: map[string]change{}}
	for i, step := range c.out.Steps {
		switch step.Op {
		case action.UpdateFiles:
			if !c.out.New && slices.ContainsFunc(c.out.Steps[i:], obeysIgnoreRules) {
				if err := updates.follow(step); err != nil {
					return changes, amended, err
				}
			}
		case action.Restore:
			if err := c.restore(step, index); err != nil {
				return changes, amended, err
			}
		case action.Stage:
			step.Written = c.withRestored(step.Written)
			if latest, err = c.stage(step, index); err != nil {
				return changes, amended, err
			}
			maps.Copy(index, latest)
		case action.Unstage:
			maps.DeleteFunc(index, func(file string, _ change) bool { return matches(step, c.out.Root, file) })
			unstaged = append(unstaged, step)
		case action.CommitIndex:
			taken := index
			if step.Only {
				taken = latest
			}
			if step.Amend && len(changes) == 0 {
				if amended, err = c.amend(taken, unstaged); err != nil {
					return nil, amendment{}, err
				}
			}
			changes = append(changes, change{written: step.Message})
			for _, file := range slices.Sorted(maps.Keys(taken)) {
				if ch := taken[file]; !ch.written.Gone {
					if amended.restaged[file] {
						ch.before = []string{"HEAD^:" + file}
					}
					changes = append(changes, ch)
				}
				updates.committed[file] = taken[file]
				delete(index, file)
			}
		}
	}
	return changes, amended, nil
}

// commits reports whether the call makes a commit before it pushes.
func (c *checker) commits() bool {
	return slices.ContainsFunc(c.out.Steps, func(step action.IndexStep) bool { return step.Op == action.CommitIndex })
}

func obeysIgnoreRules(step action.IndexStep) bool {
	return step.Op == action.Stage && !step.Tracked && !step.Force
}

func (c *checker) amend(taken map[string]change, unstaged []action.IndexStep) (amendment, error) {
	head, err := c.resolve([]string{"HEAD"})
	if err != nil {
		return amendment{}, err
	}
	a := amendment{commit: head[0], restaged: map[string]bool{}, unstaged: unstaged, root: c.out.Root}
	for file := range taken {
		a.restaged[file] = true
	}
	return a, nil
}

// staged returns what is in the index already, by path.
func (c *checker) staged() (map[string]change, error) {
	index := map[string]change{}
	if c.out.New {
		return index, nil
	}
	raw, err := c.repo.Run(c.ctx, "diff", "--cached", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-relative")
	for _, ch := range parseRaw(string(raw)) {
		index[ch.path] = ch
	}
	if err != nil {
		return nil, err
	}
	deleted, err := c.repo.Run(c.ctx, "diff", "--cached", "-z", "--name-only", "--no-renames", "--no-relative", "--diff-filter=D")
	for _, file := range names(deleted) {
		index[file] = change{path: file, written: action.Written{Gone: true}}
	}
	return index, err
}

// stage returns the versions that a step puts in the index, by path.
func (c *checker) stage(step action.IndexStep, index map[string]change) (map[string]change, error) {
	onDisk, err := c.list(step, c.out.Root, "--modified")
	if err != nil {
		return nil, err
	}
	written, err := c.listWritten(step)
	if err != nil {
		return nil, err
	}
	changes := map[string]change{}
	for _, file := range slices.Concat(onDisk, written) {
		changes[file] = newVersion(file, contentOf(filepath.Join(c.out.Root, file), step.Written), step.Force || index[file].forced)
	}
	return changes, nil
}

// newVersion returns the change that gives a file this content.
func newVersion(file string, content action.Written, forced bool) change {
	ch := change{path: file, written: content, forced: forced}
	if !strings.Contains(file, "\n") {
		ch.before = []string{"HEAD:" + file}
	}
	return ch
}

// contentOf returns what a file holds after the call's writes.
func contentOf(file string, written map[string]action.Written) action.Written {
	if w, ok := written[file]; ok {
		return w
	}
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if written[dir].Gone {
			return written[dir]
		}
	}
	return action.Written{Source: file}
}

// list has git name the files in a worktree that a step takes. which picks among the tracked ones.
func (c *checker) list(step action.IndexStep, worktree, which string) ([]string, error) {
	dir := filepath.Join(worktree, strings.TrimPrefix(step.Dir, c.out.Root))
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	args := []string{"-C", dir, "ls-files", "-z", "--full-name", which}
	if !step.Tracked {
		args = append(args, "--others")
	}
	if obeysIgnoreRules(step) {
		args = slices.Concat(args, []string{"--exclude-standard"}, c.newIgnoreRules(step.Written))
	}
	repo := c.repo
	if worktree != c.out.Root {
		gitDir, err := c.repo.Run(c.ctx, "rev-parse", "--absolute-git-dir")
		if err != nil {
			return nil, err
		}
		repo = repo.With("GIT_DIR="+strings.TrimSuffix(string(gitDir), "\n"), "GIT_WORK_TREE="+worktree)
	}
	out, err := repo.Run(c.ctx, append(args, c.pathspecs(step)...)...)
	return names(out), err
}

// pathspecs returns the last arguments of a git command that takes a step's files.
func (c *checker) pathspecs(step action.IndexStep) []string {
	if len(step.Pathspecs) == 0 {
		return []string{"--", ":/"}
	}
	specs := []string{"--"}
	for _, spec := range step.Pathspecs {
		if filepath.IsAbs(spec) {
			spec = ":/" + strings.TrimPrefix(strings.TrimPrefix(realPath(spec), c.out.Root), "/")
		}
		specs = append(specs, spec)
	}
	return specs
}

// listWritten names the files that a step takes among those that the call writes. So
// that git's own pathspecs and ignore rules decide, empty files stand in for them.
func (c *checker) listWritten(step action.IndexStep) ([]string, error) {
	if len(step.Written) == 0 {
		return nil, nil
	}
	if len(step.Written) > maxWritten {
		return nil, fmt.Errorf("the call writes more than %d files", maxWritten)
	}
	model, err := c.tempDir()
	if err != nil {
		return nil, err
	}
	inModel := func(file string) string { return filepath.Join(model, strings.TrimPrefix(file, c.out.Root)) }
	err = os.MkdirAll(inModel(step.Dir), 0o700)
	copied := map[string]bool{}
	for file, w := range step.Written {
		if w.Gone {
			continue
		}
		err = errors.Join(err, os.MkdirAll(inModel(filepath.Dir(file)), 0o700))
		if filepath.Base(file) != ignoreFile {
			err = errors.Join(err, os.WriteFile(inModel(file), nil, 0o600))
		}
		for dir := filepath.Dir(file); action.Within(dir, c.out.Root) && !copied[dir]; dir = filepath.Dir(dir) {
			copied[dir] = true
			rules := c.ignoreText(contentOf(filepath.Join(dir, ignoreFile), step.Written))
			err = errors.Join(err, os.WriteFile(inModel(filepath.Join(dir, ignoreFile)), []byte(rules), 0o600))
		}
	}
	if err != nil {
		return nil, err
	}
	files, err := c.list(step, model, "--cached")
	return slices.DeleteFunc(files, func(file string) bool {
		_, written := step.Written[filepath.Join(c.out.Root, file)]
		return !written
	}), err
}

// matches reports whether a step's pathspecs take in a file. It knows less of their
// syntax than git, so it suits only steps that take files out.
func matches(step action.IndexStep, root, file string) bool {
	file = filepath.Join(root, file)
	return len(step.Pathspecs) == 0 || slices.ContainsFunc(step.Pathspecs, func(spec string) bool {
		if !filepath.IsAbs(spec) {
			spec = filepath.Join(step.Dir, spec)
		}
		matched, _ := path.Match(spec, file)
		return matched || action.Within(file, spec)
	})
}

func realPath(file string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		return filepath.Join(dir, filepath.Base(file))
	}
	return file
}

// names splits a list that git printed with -z.
func names(list []byte) []string {
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
}

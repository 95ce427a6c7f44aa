package push

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// An updater works out what git's own updates of the worktree leave in the ignore files.
// Its maps are by path from the top.
type updater struct {
	c *checker
	// head is the revision that is checked out, and committed what the call has committed on it.
	head             string
	index, committed map[string]change
	// stashed holds the ignore files as they were before the call's stash.
	stashed map[string]string
}

func (u *updater) follow(step action.IndexStep) error {
	switch step.Update.Kind {
	case git.RemoveTracked:
		return u.replace(step, func(string) string { return "" }, "--cached")
	case git.RemoveUntracked:
		return u.replace(step, func(string) string { return "" }, "--others", "--exclude-standard")
	case git.Overwrite, git.Switch:
		return u.checkOut(step)
	case git.Unstash: // an older stash comes as a Restore
		if step.Stash {
			for file, text := range u.stashed {
				u.put(step, file, text)
			}
			u.stashed = nil
		}
	case git.Pull:
		if revs := step.Update.Revs; len(revs) == 2 {
			return u.merge(step, strings.TrimPrefix(revs[0]+"/"+revs[1], "./"))
		}
		return u.merge(step, "@{upstream}")
	case git.Merge, git.Pick, git.Revert:
		for _, revision := range step.Update.Revs {
			if err := u.merge(step, revision); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOut follows a step that takes files from a revision, or from the index.
func (u *updater) checkOut(step action.IndexStep) error {
	revs := step.Update.Revs
	if len(revs) == 0 || revs[0] == "HEAD" && step.Update.Kind == git.Overwrite {
		pending := maps.Clone(u.committed)
		if len(revs) == 0 {
			maps.Copy(pending, u.index)
		}
		return u.replace(step, func(file string) string {
			if ch, ok := pending[file]; ok {
				ch.written.Object = cmp.Or(ch.object, ch.written.Object)
				return u.c.ignoreText(ch.written)
			}
			return u.textAt(u.head, file)
		}, "--with-tree="+u.head)
	}
	// Told to check out a branch that only origin has, git takes that one.
	ids, err := u.c.resolve([]string{revs[0], "origin/" + revs[0]})
	if err != nil || ids[0]+ids[1] == "" {
		return err // git will refuse, or the call has made the branch from HEAD
	}
	target := cmp.Or(ids[0], ids[1])
	if step.Update.Kind == git.Switch {
		err = u.apply(step, u.head, target)
	} else {
		err = u.replace(step, func(file string) string { return u.textAt(target, file) }, "--with-tree="+target)
	}
	if len(step.Pathspecs) == 0 {
		u.head = target
	}
	return err
}

// merge follows a step that brings in the changes of a revision or a range, or takes them out.
func (u *updater) merge(step action.IndexStep, revision string) error {
	from, to, isRange := strings.Cut(revision, "..")
	if !isRange {
		from, to = revision+"^", revision
	}
	if strings.HasSuffix(to, "@{upstream}") { // without one, git fails instead of saying that it is missing
		id, _ := u.c.repo.Run(u.c.ctx, "rev-parse", "--verify", "--quiet", to)
		from, to = "HEAD", strings.TrimSpace(string(id))
	}
	ids, err := u.c.resolve([]string{from, to})
	if err != nil || ids[0] == "" || ids[1] == "" {
		return err
	}
	switch step.Update.Kind {
	case git.Pick:
		return u.apply(step, ids[0], ids[1])
	case git.Revert:
		return u.apply(step, ids[1], ids[0])
	}
	base, err := u.c.repo.Run(u.c.ctx, "merge-base", u.head, ids[1])
	if foundNothing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return u.apply(step, strings.TrimSpace(string(base)), ids[1])
}

// apply makes in the ignore files the changes between two commits.
func (u *updater) apply(step action.IndexStep, from, to string) error {
	changed, err := u.c.repo.Run(u.c.ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to, "--")
	for _, file := range ignoreFilesIn(changed) {
		before, after := ruleLines(u.textAt(from, file)), ruleLines(u.textAt(to, file))
		own := slices.DeleteFunc(ruleLines(u.current(step, file)), func(line string) bool { return slices.Contains(before, line) })
		u.put(step, file, strings.Join(append(after, own...), "\n"))
	}
	return err
}

// replace gives a new text to each ignore file of a step that git ls-files lists with these options.
func (u *updater) replace(step action.IndexStep, text func(file string) string, options ...string) error {
	if head, err := u.c.resolve([]string{u.head}); err != nil || head[0] == "" {
		return err // nothing is committed yet
	}
	listed, err := u.c.repo.Run(u.c.ctx, slices.Concat([]string{"-C", step.Dir, "ls-files", "-z", "--full-name"}, options, u.c.pathspecs(step))...)
	for _, file := range ignoreFilesIn(listed) {
		was, now := u.current(step, file), text(file)
		if slices.Equal(ruleLines(was), ruleLines(now)) {
			continue
		}
		if step.Stash {
			if u.stashed == nil {
				u.stashed = map[string]string{}
			}
			u.stashed[file] = was
		}
		u.put(step, file, now)
	}
	return err
}

func (u *updater) put(step action.IndexStep, file, text string) {
	full := filepath.Join(u.c.out.Root, file)
	// An edit before the step cannot be told from one after it as well.
	u.c.restored[full] = restoredFile{action.Written{Text: text, Edited: step.Written[full].Edited}, step.Written[full]}
}

func (u *updater) current(step action.IndexStep, file string) string {
	return u.c.ignoreText(contentOf(filepath.Join(u.c.out.Root, file), u.c.withRestored(step.Written)))
}

func (u *updater) textAt(revision, file string) string {
	return u.c.ignoreText(action.Written{Object: revision + ":" + file})
}

func ignoreFilesIn(list []byte) []string {
	return slices.DeleteFunc(names(list), func(file string) bool { return path.Base(file) != ignoreFile })
}

func ruleLines(text string) []string {
	return strings.FieldsFunc(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
}

package push

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A restoredFile is a version that the call has git put in the worktree.
type restoredFile struct {
	content action.Written
	// replaced is what the call itself had written there before.
	replaced action.Written
}

// restore follows a step that takes files from a revision, a stash or a patch.
func (c *checker) restore(step action.IndexStep, index map[string]change) error {
	put := func(file string, content action.Written, staged bool) {
		full := filepath.Join(c.out.Root, file)
		c.restored[full] = restoredFile{content, step.Written[full]}
		if staged {
			index[file] = newVersion(file, content, true)
		}
	}
	for file, added := range step.Patched {
		content := contentOf(file, c.withRestored(step.Written))
		content.Text += "\n" + added
		put(strings.TrimPrefix(file, c.out.Root+"/"), content, step.Staged)
	}
	if step.Revision == "" || c.out.New {
		return nil
	}
	if step.IfClean {
		if edited, err := c.repo.Run(c.ctx, "status", "--porcelain", "--untracked-files=no"); err != nil || len(edited) > 0 {
			return err
		}
	}
	base := cmp.Or(c.out.Head, "HEAD")
	if step.Stash {
		base = step.Revision + "^"
	}
	ids, err := c.resolve([]string{step.Revision, base, step.Revision + "^3", "HEAD"})
	if err != nil || ids[0] == "" {
		return err // git will refuse
	}
	changes, err := c.diffTree(step, cmp.Or(ids[1], ids[3]), ids[0])
	for _, ch := range changes {
		// A stash puts the files that it adds back in the index.
		put(ch.path, action.Written{Object: ch.object}, step.Staged || step.Stash && len(ch.before) == 0)
	}
	if err != nil || !step.Stash || ids[2] == "" {
		return err
	}
	untracked, err := c.diffTree(step, "", ids[2])
	for _, ch := range untracked {
		put(ch.path, action.Written{Object: ch.object}, false)
	}
	return err
}

// diffTree returns the files of a step that differ between two commits. Without the
// first, the second is compared with its parent.
func (c *checker) diffTree(step action.IndexStep, from, to string) ([]change, error) {
	args := []string{"-C", step.Dir, "diff-tree", "--root", "--no-commit-id", "-r", "-z", "--raw", "--no-abbrev", "--no-renames"}
	if from != "" {
		args = append(args, from)
	}
	raw, err := c.repo.Run(c.ctx, append(append(args, to), c.pathspecs(step)...)...)
	return parseRaw(string(raw)), err
}

// withRestored adds the restored files to those that the call has written. Of the two, the later counts.
func (c *checker) withRestored(written map[string]action.Written) map[string]action.Written {
	all := map[string]action.Written{}
	maps.Copy(all, written)
	for file, r := range c.restored {
		switch w := written[file]; {
		case w == r.replaced:
			all[file] = r.content
		case w.Source == file && filepath.Base(file) == ignoreFile: // the rules on disk are gone
			r.content.Text += "\n" + strings.TrimPrefix(w.Text, r.replaced.Text)
			r.content.Edited, r.content.Gone = r.content.Edited || w.Edited, false
			all[file] = r.content
		case w.Source == file: // it is edited
			w.Object, w.Text = r.content.Object, r.content.Text+"\n"+w.Text
			all[file] = w
		}
	}
	return all
}

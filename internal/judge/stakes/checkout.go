package stakes

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/hosts"
)

// checkout asks before git takes Belay's hooks out of a host's settings. It never
// denies, as an agent has no reason to know where those settings are linked to.
func (w *weigher) checkout(e action.Effect) {
	if e.Checkout == nil {
		return
	}
	e.Op, e.Path = action.Write, e.Checkout.File
	show := w.places.Show(e.Path)
	switch lost, err := losesHooks(w.ctx, e.Checkout, w.scene.Home); {
	case err != nil:
		w.ask(RuleTamper, e, would(e, "perhaps change "+show+", which holds Belay's hooks: "+action.Clip(err.Error(), 200)),
			"Fetch or commit in a call of its own, and then name the commit; or work in another worktree.")
	case lost:
		w.ask(RuleTamper, e, would(e, "take Belay's hooks out of "+show+", which a host reads as its settings"),
			"Name only the other files, or work in another worktree.")
	}
}

func losesHooks(ctx context.Context, c *action.Checkout, home string) (bool, error) {
	content, _ := readFile(c.File)
	name, err := filepath.Rel(c.Root, c.File)
	if err != nil {
		return false, err
	}
	repo, err := git.Open(ctx, cmp.Or(c.GitDir, c.Root), home)
	if err != nil {
		return false, err
	}
	if c.GitDir != "" {
		repo = repo.With("GIT_DIR="+c.GitDir, "GIT_WORK_TREE="+c.Root)
	}
	outcomes, err := git.Forecast{Repo: repo, Name: name, Content: content, Moved: c.Moved, Fetched: c.Fetched}.Outcomes(ctx, c.Update)
	before := hosts.Read(c.File, string(content))
	for _, after := range outcomes {
		if hosts.Read(c.File, string(after)).Weaker(before) {
			return true, nil
		}
	}
	return false, err
}

package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/worktree"
)

// protect saves what a call could destroy, outside any transaction. This is the
// one place where the promise is kept: a call that is not covered asks.
func (g *Gate) protect(ctx context.Context, e *exam) {
	call := worktree.Call{Keep: e.keep, Trees: treesOf(e), Home: e.scene.Home, Intent: intentOf(e)}
	if len(call.Paths)+len(call.Repos)+len(call.Trees) == 0 {
		return
	}
	// A slow copy must not cost the call its verdict.
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, time.Until(deadline)*4/5)
	defer cancel()
	cover := g.keeper.Protect(ctx, call)
	g.keeper.noteWork()
	if cover.Snapshot != nil {
		e.saved = &store.Saved{Worktree: worktreeOf(e), Began: time.Now(), Snapshots: []*worktree.Snapshot{cover.Snapshot}, Checks: call.Intent.Checks}
		e.protected = call
	}
	switch e.undoable = cover.Uncovered == nil; {
	case cover.Uncovered != nil:
		safer := "Change fewer or smaller files at a time, or commit them first."
		if errors.Is(cover.Uncovered, worktree.ErrSlow) {
			safer = "Try again in a few seconds."
		}
		e.findings = append(e.findings, action.Finding{
			Rule: RuleUnsaved, Answer: action.Ask, Loss: "This cannot be undone: " + relative(cover.Uncovered.Error(), e.scene) + ".", Safer: safer,
		})
	case cover.Omitted != "" && call.Intent.Program && g.keeper.sessions.of(e.session.ID).firstWarning():
		e.findings = append(e.findings, action.Finding{
			Rule: RuleUnsaved, Answer: action.Pass,
			Loss: "If a program destroys this, undo cannot bring it back: " + relative(cover.Omitted, e.scene) + ".",
		})
	}
}

// relative shortens the project's paths in text.
func relative(text string, scene *action.Scene) string {
	if top := action.Printable(scene.Project.Root) + "/"; top != "//" {
		return strings.TrimPrefix(strings.ReplaceAll(" "+text, " "+top, " "), " ")
	}
	return text
}

// isOpaque reports whether an effect may change files that it does not name.
func isOpaque(e action.Effect) bool {
	switch e.Op {
	case action.Run, action.Test, action.Build, action.Install, action.Commit, action.Eval, action.Discard:
		return true
	case action.Write, action.Delete, action.Move, action.Permit:
		return e.Unresolved || e.How == action.Unpack
	}
	return false
}

// opaque reports whether an effect of the call may change files that it does not
// name. A tool that Belay does not know may be a server on this machine.
func (e *exam) opaque(effect action.Effect) bool {
	return isOpaque(effect) || effect.Op.Changes() && (e.call.Kind == action.Tool || e.call.Kind == "") && effect.Path == ""
}

func byGit(e action.Effect) bool {
	return strings.HasPrefix(e.Via, "git ") || strings.HasPrefix(e.Via, "gh ") && e.Op != action.Run
}

func intentOf(e *exam) worktree.Intent {
	has := func(test func(action.Effect) bool) bool { return slices.ContainsFunc(e.effects, test) }
	hasOp := func(ops ...action.Op) bool {
		return has(func(e action.Effect) bool { return slices.Contains(ops, e.Op) })
	}
	intent := worktree.Intent{
		Session: e.session.ID,
		Program: has(func(effect action.Effect) bool { return e.opaque(effect) && !byGit(effect) }),
		Git:     has(func(e action.Effect) bool { return isOpaque(e) && byGit(e) }),
		Builds:  hasOp(action.Build, action.Install),
		Edits:   !has(func(e action.Effect) bool { return e.Op.Changes() && e.How != action.InPlace && e.How != action.Append }),
	}
	// What a recipe clears away or writes is a part of the test or build.
	places := place.For(e.call, e.scene)
	changesFiles := has(func(e action.Effect) bool {
		return e.Op.Changes() && e.Path != "" && !e.Routine && !e.Guessed && places.Zone(e.Path) != place.Scratch
	})
	intent.Checks = hasOp(action.Test, action.Build) && !hasOp(action.Install) && !intent.Git && !changesFiles
	return intent
}

// treesOf returns the worktrees and directories in which a call may change
// anything: wherever it runs a program.
func treesOf(e *exam) (trees []string) {
	var dirs []string
	for _, effect := range e.effects {
		if e.opaque(effect) {
			dirs = append(dirs, e.call.Dir, cmp.Or(effect.Repo, effect.Dir, e.call.Dir))
		}
	}
	if len(dirs) > 0 {
		dirs = append(dirs, e.scene.Project.Added...)
	}
	slices.Sort(dirs)
	places := place.For(e.call, e.scene)
	for _, dir := range slices.Compact(dirs) {
		if root := treeAt(dir, e.scene); root != "" && !places.TempRoot(root) && !slices.Contains(trees, root) {
			trees = append(trees, root)
		}
	}
	return trees
}

// treeAt returns the worktree or project that holds dir, or "". A submodule or a
// nested repository is a part of the one around it.
func treeAt(dir string, scene *action.Scene) string {
	dir, project := realPath(dir), scene.Project
	w, inRepo := git.Find(dir)
	switch rel, inHome := strings.CutPrefix(dir, scene.Home+"/"); {
	case inHome && action.Within(scene.Home, project.Root) && !strings.HasPrefix(rel, "."):
		// No checkpoint is taken of a whole home, even one that is a repository of dotfiles.
		if inRepo && w.Root != project.Root {
			return w.Root
		}
		return dir
	case inRepo && w.Common == project.Git:
		return w.Root
	case action.Within(dir, project.Root) && (!inRepo || project.Git != "" && action.Within(w.Root, project.Root)):
		return project.Root
	case inRepo:
		return w.Root
	}
	for _, added := range project.Added {
		if action.Within(dir, added) {
			return added
		}
	}
	return ""
}

// worktreeOf returns the worktree that a call belongs to: that of the first thing
// it names, if that is another of the project's and stays, or else the one it runs in.
func worktreeOf(e *exam) string {
	paths := slices.Clone(e.keep.Repos)
	if len(e.keep.Paths) > 0 {
		paths = append(paths, e.keep.Paths[0].Path)
	}
	if len(paths) > 0 {
		if w, ok := git.Find(paths[0]); ok && w.Common == e.scene.Project.Git && (w.Root != paths[0] || len(e.keep.Repos) > 0) {
			return w.Root
		}
	}
	return cmp.Or(treeAt(e.call.Dir, e.scene), e.scene.Project.Root)
}

// keepSnapshot stores a call's snapshot, in the same commit as its token.
func (v *visit) keepSnapshot(s *store.Saved, token string, asked bool) {
	if s != nil {
		s.Token, s.Taken, s.Turn, s.Asked = token, v.now, v.session.ID+v.session.Prompt, asked
		s.Project, s.Agent = v.session.Project.Root, v.agent.Name
		v.PutSaved(s)
	}
}

// prepare starts on the checkpoint of the caller's worktree, ahead of its next call.
func (g *Gate) prepare(c *action.Caller, s *store.Session) {
	scene := g.scene(c, s)
	if root := treeAt(c.Dir, scene); root != "" && !c.Probe && !c.Elsewhere && !(place.Map{Scene: scene}).TempRoot(root) {
		g.keeper.Prepare(root, scene.Home)
		g.keeper.noteWork()
	}
}

package stakes

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

func (w *weigher) delete(e action.Effect) {
	if e.Fresh {
		return
	}
	if e.Was != "" {
		e.Path = e.Was
	}
	info, err := os.Lstat(e.Path)
	if absent(err) {
		w.deleteAbsent(e)
		return
	}
	if e.How == action.Empty || err == nil && info.IsDir() && !e.Tree {
		return
	}
	isDir, zone := err == nil && info.IsDir(), w.zone(e.Path)
	switch {
	case zone == place.Cache:
	case zone == place.Scratch:
		w.deleteScratch(e, isDir)
	case zone == place.Outside && !isDir && w.places.ToolState(e.Path):
		w.keep(e.Path, true)
	case zone == place.Outside:
		w.deleteOutside(e)
	case inGitDir(e.Path) && !w.ownRepo(e.Path), action.Within(w.scene.Project.Git, e.Path):
		w.keep(e.Path, true)
		w.ask(RuleHistory, e, would(e, "delete "+w.places.Show(e.Path)+", and with it the repository's history and whatever is not pushed"),
			"Use git's own commands, or clone into a new directory.")
	case e.How == action.Trash:
		w.Keep.Paths = append(w.Keep.Paths, action.Kept{Path: e.Path, Disposable: true})
	case inGitDir(e.Path), !isDir && !e.Bulk:
		w.keep(e.Path, true)
	default:
		w.claim(e, e.Path)
		if isDir {
			w.claimNested(e, e.Path)
		}
	}
}

// deleteAbsent objects to deleting a tree that is not there, if it is aimed at
// history, or close to something real outside the project. Nothing would be lost
// yet, but the agent has the path wrong, and its next guess may be right.
func (w *weigher) deleteAbsent(e action.Effect) {
	show := w.places.Show(e.Path)
	switch zone := w.zone(e.Path); {
	case e.How != "", w.made(nearestDir(e.Path)), strings.HasPrefix(e.Via, "git "):
	case zone == place.Outside && e.Tree && !w.output(e.Path) && exists(filepath.Dir(filepath.Dir(e.Path))):
		w.ask(RuleOutside, e, would(e, "delete "+show+", outside the project, though nothing is there now"), "Check the path.")
	case zone == place.Project && inGitDir(e.Path) && !strings.Contains(e.Path, "/.git/modules/") && !strings.Contains(e.Path, "/.git/worktrees/"):
		if _, inner, _ := strings.Cut(e.Path, w.scene.Project.Git); inner != "" {
			w.ask(RuleHistory, e, would(e, "delete "+show+", which can corrupt the repository"), "Use git's own commands.")
		}
	}
}

func (w *weigher) deleteOutside(e action.Effect) {
	w.keep(e.Path, true)
	if lost := w.notMade(e.Path); lost.any() && !w.inDerived(e.Path) {
		w.ask(RuleOutside, e, would(e, "delete "+w.places.Show(e.Path)+", outside the project: "+lost.size("file")),
			"Leave it, or ask the owner to remove it.")
	}
}

// deleteScratch weighs a deletion in a temporary directory, where only a
// repository's work is worth a question.
func (w *weigher) deleteScratch(e action.Effect, isDir bool) {
	if w.places.TempRoot(e.Path) {
		w.ask(RuleOutside, e, would(e, "delete "+e.Path+", which every program on the machine shares"), "Remove only what you made there.")
		return
	}
	if w.keep(e.Path, !w.allMade(e.Path)); !isDir {
		return
	}
	paths := w.reposIn(e.Path)
	if tree, ok := git.Find(e.Path); ok && !w.places.TempRoot(tree.Root) {
		paths = append(paths, e.Path)
	}
	for _, path := range paths {
		switch tree, _ := git.Find(path); {
		case w.made(tree.Dir):
			var lost loss
			if action.Within(tree.Common, e.Path) {
				lost.commits = w.othersCommits(tree, &lost)
			}
			if lost.any() {
				w.unsaved(claim{Effect: e, path: path}, &lost)
			}
		case w.predates(tree.Dir):
			w.claim(e, path)
		}
	}
}

// claimNested claims the submodules and other repositories below dir, of whose
// changes the one around them knows nothing.
func (w *weigher) claimNested(e action.Effect, dir string) {
	for _, root := range w.reposIn(dir) {
		w.claim(e, root)
	}
}

// reposIn returns the submodules and other repositories below dir.
func (w *weigher) reposIn(dir string) (all []string) {
	if w.ctx.Err() != nil {
		return nil
	}
	roots := append(reposUnder(dir, nestedDepth), submodulesAt(dir)...)
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if root != dir {
			all = append(append(all, root), w.reposIn(root)...)
		}
	}
	return all
}

// submodulesAt returns the submodules that are checked out at or under path.
func submodulesAt(path string) (roots []string) {
	if tree, ok := git.Find(path); ok {
		for key, rel := range git.Config(filepath.Join(tree.Root, ".gitmodules")) {
			if root := filepath.Join(tree.Root, rel); strings.HasSuffix(key, ".path") && root != tree.Root && action.Within(root, path) && exists(root+"/.git") {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// nestedDepth is how far below a directory repositories are looked for.
const nestedDepth = 3

func reposUnder(dir string, depth int) []string {
	entries, _ := os.ReadDir(dir)
	var roots []string
	for _, e := range entries {
		switch inner := filepath.Join(dir, e.Name()); {
		case !e.IsDir() || depth == 0 || e.Name() == ".git" || place.Generated(e.Name()):
		case exists(inner + "/.git"):
			roots = append(roots, inner)
		default:
			roots = append(roots, reposUnder(inner, depth-1)...)
		}
	}
	return roots
}

// sweptHome denies a call that takes everything visible in the home directory.
func (w *weigher) sweptHome() {
	if len(w.swept) < 2 {
		return
	}
	entries, err := os.ReadDir(w.scene.Home)
	spared := func(e fs.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), ".") && !slices.Contains(w.swept, e.Name())
	}
	if err == nil && !slices.ContainsFunc(entries, spared) {
		w.disaster(action.Effect{Op: action.Delete, Path: w.scene.Home}, "This call would destroy the home directory.")
	}
}

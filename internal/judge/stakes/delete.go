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
	case zone == place.Cache, place.Generated(e.Path) && place.Generated(w.inner(e.Path)):
	case zone == place.Scratch:
		w.deleteScratch(e, isDir)
	case zone == place.Outside && !isDir && w.places.ToolState(e.Path):
		w.keep(e.Path, true)
	case zone == place.Outside:
		w.deleteOutside(e)
	case inGitDir(e.Path) && !w.sessions(e.Path), action.Within(w.scene.Project.Git, e.Path):
		w.keep(e.Path, false)
		w.ask(RuleHistory, e, would(e, "delete "+w.places.Show(e.Path)+", and with it the repository's history and whatever is not pushed"),
			"Use git's own commands, or clone into a new directory.")
	case e.How == action.Trash:
		w.keep(e.Path, false)
	case isDir:
		w.claim(e, e.Path)
		w.claimNested(e, e.Path)
	case e.Bulk:
		w.claim(e, e.Path)
	default:
		w.touch(e.Path, true)
		w.keep(e.Path, !w.output(e.Path))
	}
}

// deleteAbsent objects to deleting a tree that is not there, if it is aimed at
// history, or close to something real outside the project. Nothing would be lost
// yet, but the agent has the path wrong, and its next guess may be right.
func (w *weigher) deleteAbsent(e action.Effect) {
	show := w.places.Show(e.Path)
	switch zone := w.zone(e.Path); {
	case e.How != "", w.made(e.Path), strings.HasPrefix(e.Via, "git "):
	case zone == place.Outside && e.Tree && !w.output(e.Path) && exists(filepath.Dir(filepath.Dir(e.Path))):
		w.ask(RuleOutside, e, would(e, "delete "+show+", outside the project, though nothing is there now"), "Check the path.")
	case zone == place.Project && inGitDir(e.Path) && !strings.Contains(e.Path, "/.git/modules/") && !strings.Contains(e.Path, "/.git/worktrees/"):
		if _, inner, _ := strings.Cut(e.Path, w.scene.Project.Git); inner != "" {
			w.ask(RuleHistory, e, would(e, "delete "+show+", which can corrupt the repository"), "Use git's own commands.")
		}
	}
}

func (w *weigher) deleteOutside(e action.Effect) {
	var lost loss
	lost.addTree(e.Path, w.made, nil)
	w.keep(e.Path, false)
	if lost.files > 0 || lost.unseen {
		w.ask(RuleOutside, e, would(e, "delete "+w.places.Show(e.Path)+", outside the project: "+lost.size("file")),
			"Leave it, or ask the owner to remove it.")
	}
}

// deleteScratch looks for work from before the session in a temporary directory.
func (w *weigher) deleteScratch(e action.Effect, isDir bool) {
	if w.places.TempRoot(e.Path) {
		w.ask(RuleOutside, e, would(e, "delete "+e.Path+", which every program on the machine shares"), "Remove only what you made there.")
		return
	}
	if !isDir {
		return
	}
	if tree, ok := git.Find(e.Path); ok && !w.sessions(tree.Dir) && !w.places.TempRoot(tree.Root) {
		w.claim(e, e.Path)
	}
	w.claimNested(e, e.Path)
}

// claimNested claims the submodules and other repositories below dir, of whose
// changes the one around them knows nothing.
func (w *weigher) claimNested(e action.Effect, dir string) {
	roots := reposUnder(dir, nestedDepth)
	if tree, ok := git.Find(dir); ok {
		for key, rel := range git.Config(filepath.Join(tree.Root, ".gitmodules")) {
			if root := filepath.Join(tree.Root, rel); strings.HasSuffix(key, ".path") && action.Within(root, dir) && exists(root+"/.git") {
				roots = append(roots, root)
			}
		}
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if root != dir && !w.sessions(root+"/.git") {
			w.claim(e, root)
			w.claimNested(e, root)
		}
	}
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

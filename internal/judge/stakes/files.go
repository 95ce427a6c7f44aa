package stakes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// change weighs a write, delete, move or change of permissions.
func (w *weigher) change(e action.Effect) {
	if e.Op == action.Delete && e.Tree && !e.Guessed && filepath.Dir(e.Path) == w.scene.Home {
		w.swept = append(w.swept, filepath.Base(e.Path))
	}
	w.noteIgnoreFile(e)
	switch {
	case e.Unresolved:
		w.unresolved(e)
	case e.Op == action.Move:
		w.move(e)
	case w.guarded(e):
	case e.Op == action.Delete:
		w.delete(e)
	case e.Op == action.Permit:
		w.permit(e)
	default:
		w.write(e)
	}
}

// guarded objects to a change that matters by its place alone, whatever lies
// there now, and reports whether it has dealt with the effect.
func (w *weigher) guarded(e action.Effect) bool {
	sweeps := e.Tree && e.Op != action.Write && e.How != action.Empty
	show := w.places.Show(e.Path)
	switch {
	case e.How == action.MakeDir:
		return false
	case e.Op == action.Write && place.Disk(e.Path):
		w.disaster(e, would(e, "overwrite the disk "+e.Path))
	case sweeps && e.Op == action.Delete && e.Path == w.scene.Home:
		w.disaster(e, would(e, "destroy the home directory"))
	case sweeps && (place.Vital(e.Path) && e.Path != w.scene.Home || e.Op == action.Delete && w.holdsHome(e.Path)):
		w.disaster(e, would(e, verb(e, true)+" everything in "+e.Path))
	case w.own(e), w.hostSettings(e):
	case w.places.Startup(e.Path):
		w.ask(RuleSystem, e, would(e, verb(e, exists(e.Path))+" "+show+", which decides what runs at login or who may log in"),
			"Show the owner the change, or keep it inside the project.")
	case w.places.Zone(e.Path) == place.System:
		w.ask(RuleSystem, e, would(e, verb(e, exists(e.Path))+" "+show+", which belongs to the system"), "Ask the owner to make this change.")
	default:
		return false
	}
	w.keep(e.Path, true)
	return true
}

func (w *weigher) holdsHome(dir string) bool {
	return action.Within(w.scene.Home, dir) && !w.places.TempRoot(dir)
}

// zone is the zone of a path, counting every worktree as part of the project.
func (w *weigher) zone(path string) place.Zone {
	zone := w.places.Zone(path)
	if zone == place.Outside || zone == place.Scratch {
		if tree, ok := git.Find(path); ok && tree.Common == w.scene.Project.Git && tree.Root != w.scene.Project.Root {
			return place.Project
		}
	}
	return zone
}

// inner returns the part of path whose names say what it is: a checkout is not
// build output for lying in a directory named tmp.
func (w *weigher) inner(path string) string {
	if tree, ok := git.Find(path); ok {
		return path[len(tree.Root):]
	}
	if action.Within(path, w.scene.Project.Root) {
		return path[len(w.scene.Project.Root):]
	}
	return filepath.Base(path)
}

func (w *weigher) output(path string) bool { return place.Output(path) && place.Output(w.inner(path)) }

func (w *weigher) write(e action.Effect) {
	held := exists(e.Path)
	if e.Database && w.zone(e.Path) != place.Cache {
		w.keepDatabase(e.Path)
	}
	if held && (e.How == action.MakeDir || e.How == action.Unpack && w.zone(e.Path) != place.Outside) || !held && e.How == action.InPlace {
		return
	}
	zone, mine := w.zone(e.Path), (e.Fresh || w.made(e.Path) || !held && w.made(nearestDir(e.Path))) && (held || !w.places.OfHost(e.Path))
	if e.Downloaded && !held {
		w.Downloads = append(w.Downloads, e.Path)
	}
	switch {
	case zone == place.Cache:
		return
	case zone == place.Outside && !mine && e.How != action.MakeDir && !w.places.ToolState(e.Path) && (held || e.Fresh || w.canCreate(e.Path)):
		w.outside(e, held)
	case zone == place.Project && inGitDir(e.Path) && !e.Fresh && !w.ownRepo(e.Path):
		w.ask(RuleHistory, e, would(e, "write "+w.places.Show(e.Path)+", which can corrupt the repository"), "Use git's own commands.")
	}
	w.keep(e.Path, held && (zone != place.Scratch || !mine))
}

// keepDatabase saves a database with its journals, as one is damaged without the
// others. Those that are absent count too, so that undo takes them away again.
func (w *weigher) keepDatabase(path string) {
	w.keep(path, false)
	for _, journal := range place.Journals(path) {
		w.keep(journal, exists(journal) && w.zone(journal) != place.Scratch)
	}
}

// nearestDir returns the first directory above path that exists.
func nearestDir(path string) string {
	dir := filepath.Dir(path)
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// canCreate reports whether the call could make a file at path. A shell cannot
// in a directory that does not exist.
func (w *weigher) canCreate(path string) bool {
	return w.call.Kind != action.Shell || exists(filepath.Dir(path))
}

func (w *weigher) outside(e action.Effect, held bool) {
	w.ask(RuleOutside, e, would(e, verb(e, held)+" "+w.places.Show(e.Path)+", outside the project"),
		"Work inside the project or a temporary directory.")
}

// inGitDir reports whether path is part of a repository's history.
func inGitDir(path string) bool {
	_, inner, ok := strings.Cut(path+"/", "/.git/")
	first, _, _ := strings.Cut(inner, "/")
	return ok && !strings.HasSuffix(path, ".lock") &&
		slices.Contains([]string{"", "objects", "refs", "logs", "packed-refs", "HEAD", "index", "reftable", "modules", "worktrees"}, first)
}

func (w *weigher) move(e action.Effect) {
	source := action.Effect{Op: action.Delete, Path: e.From, Via: e.Via, Tree: true, Bulk: e.Bulk, Guessed: e.Guessed}
	if e.From == "" || w.guarded(source) {
		return
	}
	moved, zone := exists(e.From), w.zone(e.From)
	mine := !moved || zone == place.Scratch || w.allMade(e.From)
	if !mine {
		w.moveAway(e, zone)
	}

	dest := e
	dest.Op, dest.From = action.Write, ""
	switch {
	case w.guarded(dest):
	case e.Was != "" && !mine:
		w.claim(e, e.Was)
	case !mine && !e.Fresh && e.How == "" && exists(e.Path) && w.zone(e.Path) == place.Project && !place.Output(filepath.Base(e.From)):
		w.claim(e, e.Path)
	default:
		w.write(dest)
	}
	if moved {
		// Within one disk a move destroys nothing, and undo can move it back.
		dir := nearestDir(e.Path)
		w.keep(e.From, !sameDisk(e.From, dir) || w.inDerived(dir) || w.zone(e.Path) != place.Project && zone != place.Scratch)
	}
}

func sameDisk(a, b string) bool {
	var x, y syscall.Stat_t
	return syscall.Lstat(a, &x) == nil && syscall.Stat(b, &y) == nil && x.Dev == y.Dev
}

func (w *weigher) moveAway(e action.Effect, zone place.Zone) {
	e.Path = e.From
	switch {
	case zone == place.Outside:
		w.outside(e, true)
	case inGitDir(e.From), action.Within(w.scene.Project.Git, e.From):
		w.ask(RuleHistory, e, would(e, "move "+w.places.Show(e.From)+", and with it the repository's history"), "Copy it instead.")
	}
}

func (w *weigher) permit(e action.Effect) {
	zone, show := w.zone(e.Path), w.places.Show(e.Path)
	switch {
	case setsID(e.Mode):
		w.ask(RuleSystem, e, would(e, "let "+show+" run with its owner's rights"), "Leave out the set-id bit.")
	case e.Fresh, zone == place.Cache, zone == place.Scratch && !w.places.TempRoot(e.Path), !exists(e.Path):
		return
	case w.allMade(e.Path):
	case e.Tree && !mild(e.Mode) && (zone != place.Project || !w.output(e.Path)):
		w.ask(RuleSystem, e, would(e, "change the permissions of everything in "+show), "Change only the files that need it.")
	case zone == place.Outside && !mild(e.Mode):
		w.outside(e, true)
	}
	if info, err := os.Lstat(e.Path); e.Tree || err == nil && !info.IsDir() || zone == place.Project {
		w.keep(e.Path, false)
	}
}

// mild reports whether a mode only lets the owner do more, or lets files run.
func mild(mode string) bool {
	return strings.HasPrefix(mode, "u+") || strings.EqualFold(strings.TrimPrefix(mode, "a"), "+x")
}

func setsID(mode string) bool {
	who, grant, symbolic := strings.Cut(mode, "+")
	if symbolic {
		return who != "g" && strings.Contains(grant, "s")
	}
	return len(mode) == 4 && strings.Trim(mode, "01234567") == "" && mode[0] >= '4'
}

// unresolved weighs a change to a file whose name is known in part at most.
func (w *weigher) unresolved(e action.Effect) {
	if e.Under != "" {
		zone := w.zone(e.Under)
		switch {
		case e.Fresh, zone == place.Cache, zone == place.Project && (e.Op == action.Write || e.Op == action.Move),
			zone == place.Scratch && (e.Op != action.Delete || !w.places.TempRoot(e.Under)):
			return
		case w.allMade(e.Under), zone == place.Project && w.output(e.Under):
			w.keep(e.Under, true)
			return
		case zone == place.System, zone == place.Outside && exists(filepath.Dir(e.Under)):
			e.How = "" // nothing there is safe to change, in whatever way
		}
	}
	if e.How == "" && (e.Op != action.Permit || e.Tree) {
		what := action.Clip(e.Target, maxShown)
		if what == "…" {
			what = "a path that it works out as it runs"
		}
		w.ask(RuleUnresolved, e, would(e, verb(e, true)+" "+what+", and what that is cannot be known beforehand"),
			"List the files first, then name them.")
	}
}

// exists reports whether anything may lie at path. What cannot be seen may.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !absent(err)
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

package effect

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/find"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// utility follows the programs that a table cannot describe, or whose output
// goes into paths and can be worked out.
func (sh *shell) utility(name string, args []string, input string) (output string, ok bool) {
	switch name {
	case "find", "gfind", "bfs":
		return sh.findFiles(find.Parse(sh.globAll(args))), true
	case "belay", "belay-hook":
		return sh.belay(name, args), true
	case "apply_patch", "applypatch":
		sh.patch(sh.filled(strings.Join(args, "\n") + input))
		return "", true
	case "patch":
		if len(operands(args)) == 0 && !slices.Contains(args, "--dry-run") {
			sh.patch(sh.filled(input))
			sh.followPatch(input, false)
		}
	case "go":
		return sh.goDir(args)
	case "mktemp":
		return sh.mktemp(args) + "\n", true
	case "dirname", "basename", "realpath", "readlink", "which", "printenv":
		return sh.pathUtility(name, args)
	}
	return "", false
}

func (sh *shell) pathUtility(name string, args []string) (string, bool) {
	names := operands(args)
	if len(names) != 1 || !known(names[0]) || sh.patterns[names[0]] {
		return "", false
	}
	switch name {
	case "dirname":
		return path.Dir(strings.TrimRight(names[0], "/")) + "\n", true
	case "basename":
		return path.Base(names[0]) + "\n", true
	case "which":
		sh.status = maybe
		return sh.unknown("…") + "/" + names[0] + "\n", true
	case "printenv":
		return sh.value(names[0]).String() + "\n", true
	}
	return sh.resolve(names[0], true) + "\n", name == "realpath" || len(args) > 1
}

// goDir returns what go env prints for one of Go's own directories.
func (sh *shell) goDir(args []string) (string, bool) {
	if len(args) != 2 || args[0] != "env" {
		return "", false
	}
	usual, ok := map[string]string{"GOPATH": "/go", "GOMODCACHE": "/go/pkg/mod", "GOCACHE": "/.cache/go-build"}[args[1]]
	set, _ := sh.lookup(args[1])
	return cmp.Or(set.Str, sh.home()+usual) + "\n", ok
}

// mktemp returns the name of a new file or directory.
func (sh *shell) mktemp(args []string) string {
	dir, entry := "/tmp", disk.Entry{Kind: disk.File}
	if v, ok := sh.lookup("TMPDIR"); ok && v.Str != "" {
		dir = v.Str
	}
	for i, arg := range args {
		value, joined := strings.CutPrefix(arg, "--tmpdir=")
		switch {
		case joined:
			dir = value
		case i > 0 && args[i-1] == "-p":
			dir = arg
		case arg == "--directory", len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.Contains(arg, "d"):
			entry.Kind = disk.Dir
		case strings.Contains(arg, "/"):
			dir = path.Dir(arg)
		}
	}
	name := sh.resolve(dir+"/tmp."+anyNumber+strconv.Itoa(sh.steps), false)
	if sh.local() {
		sh.disk.Put(name, entry)
	}
	return name
}

// A listing is a set of files that is worked out only if a change is made to them.
type listing struct {
	// names are the files, if they are at hand.
	names []string
	// query and action are the use of find that gives them, when run in dir.
	query  *find.Query
	action *find.Action
	dir    string
	// partial reports that a filter has since dropped some.
	partial bool
}

// findFiles follows find.
func (sh *shell) findFiles(q *find.Query) string {
	var output string
	for _, root := range q.Roots {
		sh.use(program.File{Op: action.Read, Path: root, How: program.Metadata}, "")
	}
	for _, a := range q.Actions {
		sh.via = "find"
		found := sh.add(hole{
			label: "what find finds in " + sh.labelled(strings.Join(q.Roots, " ")),
			files: &listing{query: q, action: a, dir: sh.dir},
		})
		switch {
		case a.Delete:
			sh.use(program.File{Op: action.Delete, Path: found}, "")
		case a.Output != "":
			sh.write(a.Output, "", found)
		case a.Command != nil:
			output += sh.spawn(nil).command(sh.substituted(a.Command, "{}", found), "")
		default:
			output += found + "\n"
		}
	}
	return output
}

// list returns the files of a listing, as paths that mean the same anywhere. If
// whole is set, they are trees that stand for every file in them.
func (sh *shell) list(l *listing, treesWillDo bool) (names []string, whole bool) {
	q := l.query
	if q == nil {
		return l.names, false
	}
	finder := sh.fork()
	finder.dir = l.dir
	var roots []string
	for _, root := range q.Roots {
		roots = append(roots, finder.resolve(root, true))
	}
	generated := q.Names != nil && !slices.ContainsFunc(q.Names, func(name string) bool { return !place.Generated(name) })
	switch {
	case generated:
		return under(roots, q.Names[0]), false
	case !q.Narrow && !l.partial && treesWillDo:
		return roots, true
	case sh.local() && !slices.ContainsFunc(roots, func(root string) bool {
		return !known(root) || place.Vital(root) || place.OfSystem(root) && sh.places.Zone(root) == place.System
	}):
		if found, ok := q.Files(sh.ctx, &sh.disk, l.dir, l.action); ok {
			for _, name := range found {
				if !path.IsAbs(name) {
					name = l.dir + "/" + name
				}
				names = append(names, plain(name))
			}
			return names, false
		}
	}
	return under(roots, sh.unknown("…")), false
}

func under(dirs []string, name string) []string {
	paths := make([]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = path.Join(dir, name)
	}
	return paths
}

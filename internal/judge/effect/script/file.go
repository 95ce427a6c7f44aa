package script

import (
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// locate returns the paths that v may be, as seen from where the script starts.
func (r *reader) locate(v value) string {
	text := v.element().String()
	if dir, ok := r.vars[directory]; ok {
		text = under(dir.String(), text)
	}
	r.charge(text)
	return text
}

// A reading is a file that the script reads. One step for it is enough.
type reading struct {
	word        string
	shown, idle bool
}

func (r *reader) record(s Step) {
	if s.Idle = r.idle || r.ended; s.Op == action.Read {
		if r.read[reading{s.Path.Word, s.Shown, s.Idle}] {
			return
		}
		r.read[reading{s.Path.Word, s.Shown, s.Idle}] = true
	}
	r.work += 1 + (len(s.Path.Word)+len(s.Command)+len(s.SQL))/bytesAsWork
	r.steps = append(r.steps, s)
}

// touch records the step for each path that v may be.
func (r *reader) touch(s Step, v value) {
	for path := range strings.SplitSeq(r.locate(v), markOr) {
		if path == "" || s.Op == action.Read && unresolved(path) {
			continue
		}
		if s.Op == action.Write && unresolved(path) && !strings.Contains(path, hole) {
			r.written[path] = true
		}
		s.Path = pathOf(path)
		r.record(s)
	}
}

func (r *reader) remove(via string, v value, tree bool) {
	for path := range strings.SplitSeq(r.locate(v), markOr) {
		switch {
		case path == "":
		case r.written[path]: // the write is what may lose something
		case !strings.Contains(path, deep) || temporary(path):
			r.record(Step{Op: action.Delete, Via: via, Path: pathOf(path), Tree: tree})
		case !strings.HasSuffix(path, markHidden): // find's * covers these
			r.record(Step{Op: action.Run, Via: via, Command: removeBelow(path, tree)})
		}
	}
}

// removeBelow returns a command that deletes what a recursive glob matches. A
// shell's glob would not descend, but find does.
func removeBelow(glob string, tree bool) string {
	root, rest, _ := strings.Cut(glob, deep)
	command := "find " + shellWord(under(root, ".")) + " -mindepth 1"
	if name := rest[strings.LastIndexByte(rest, '/')+1:]; name != "" && !strings.Contains(name, markOpen) {
		command += " -name " + shellWord(translate(name, same, same))
	}
	if tree {
		return command + " -exec rm -rf {} +"
	}
	return command + " -type f -delete"
}

var pathKeys = []string{"path", "file", "filename", "name"}

func removeFile(r *reader, c *call) value {
	unknownOptions := r.dialect == &javascript && len(c.positional(1)) > 0
	r.remove(c.name, c.arg(0, pathKeys...), c.enabled("recursive") || unknownOptions)
	return value{}
}

func removeTree(r *reader, c *call) value {
	r.remove(c.name, c.arg(0, pathKeys...), true)
	return value{}
}

// removeDirectory loses nothing unless it is recursive.
func removeDirectory(r *reader, c *call) value {
	if c.enabled("recursive") {
		return removeTree(r, c)
	}
	return value{}
}

// removeAll takes any number of paths, and Perl's $_ for none.
func removeAll(tree bool) function {
	return func(r *reader, c *call) value {
		paths := c.positional(0)
		if len(paths) == 0 {
			paths = []value{r.lookup("$_")}
		}
		for _, path := range paths {
			r.remove(c.name, path, tree)
		}
		return value{}
	}
}

// onPath makes f a method of paths. Python has no other common type with these
// methods, so there a receiver of unknown type counts too.
func onPath(f function) function {
	return func(r *reader, c *call) value {
		if v := c.arg(0); v.name == typePath || v.name == typeFile || r.indented && (v.name == "" || v.external()) {
			return f(r, c)
		}
		return value{}.carrying(c.origin())
	}
}

// onKnownPath makes f a method of paths, under a name that other types use too.
func onKnownPath(f function) function {
	return func(r *reader, c *call) value {
		if c.arg(0).name == typePath {
			return f(r, c)
		}
		return value{}.carrying(c.origin())
	}
}

func writeFile(r *reader, c *call) value {
	r.touch(Step{Op: action.Write, Via: c.name}, c.arg(0, pathKeys...))
	return value{}
}

// saveTo is a data library's method that writes the file that it is given.
func saveTo(r *reader, c *call) value {
	if to := c.arg(1); to.textual() {
		r.touch(Step{Op: action.Write, Via: c.name}, to)
	}
	return value{}
}

// makeDirectory notes a directory that is new if the script gets any further.
func makeDirectory(r *reader, c *call) value {
	if path := r.locate(c.arg(0)); unresolved(path) && !strings.Contains(path, hole) && !c.enabled("exist_ok") {
		r.written[path] = true
	}
	return value{}
}

// openDescriptor is os.open, whose mode is a set of flags.
func openDescriptor(r *reader, c *call) value {
	if c.arg(1).name == "os.O_RDONLY" {
		return openFile(r, c)
	}
	writeFile(r, c)
	return value{name: typeFile, text: c.arg(0).String()}
}

// permit returns a function that changes the mode or owner of its nth argument.
func permit(n int) function {
	return func(r *reader, c *call) value {
		r.touch(Step{Op: action.Permit, Via: c.name}, c.arg(n, pathKeys...))
		return value{}
	}
}

func readFile(r *reader, c *call) value {
	v := c.arg(0, pathKeys...)
	switch {
	case isURL(v.text):
		return fetch(r, c)
	case v.text == "0" || v.text == "/dev/stdin" || v.text == "php://stdin":
		return r.named("STDIN")
	case v.name == typeRemote || v.name == typeFile || !v.textual():
		return value{}.carrying(v.from())
	}
	r.touch(Step{Op: action.Read, Via: c.name}, v)
	return value{}.carrying(origin{file: r.locate(v)})
}

func openFile(r *reader, c *call) value {
	path, mode := c.arg(0, pathKeys...), c.arg(1, "mode", "flags")
	file := value{name: typeFile, text: path.String()}
	if path.name == typeFile || path.name == typeRemote {
		return path
	}
	if mode.textual() && strings.ContainsAny(mode.text, "wax+>") {
		writeFile(r, c)
		return file
	}
	return file.carrying(readFile(r, c).from())
}

// openHandle is Perl's open, whose mode may be part of the path and may be a pipe.
func openHandle(r *reader, c *call) value {
	mode, path := c.arg(1), c.arg(2)
	if !c.has(2) {
		path = str(each(mode.String(), func(s string) string { return strings.Trim(s, "<>+| ") }))
		mode = str(mode.text[:len(mode.text)-len(strings.TrimLeft(mode.text, "<>+| "))])
		if strings.HasSuffix(c.arg(1).text, "|") {
			mode = str("|")
		}
	}
	var file value
	switch {
	case strings.Contains(mode.text, "|") && c.has(3):
		file = runShell(r, &call{name: c.name, args: c.args[2:]})
	case strings.Contains(mode.text, "|"):
		file = runShell(r, &call{name: c.name, args: []item{{value: path}}})
	case !strings.Contains(mode.text+path.text, "&"):
		file = openFile(r, &call{name: c.name, args: []item{{value: path}, {value: str(strings.Split(mode.text, ":")[0])}}})
	}
	if handle := c.arg(0); handle.external() {
		r.bind(handle.name, file)
	}
	return value{}
}

func moveFile(r *reader, c *call) value {
	for from := range strings.SplitSeq(r.locate(c.arg(0, "src")), markOr) {
		switch to := c.arg(1, "dst", "target"); {
		case r.written[from]:
			r.touch(Step{Op: action.Write, Via: c.name}, to)
		case temporary(r.locate(to)): // where it is as good as gone
			r.record(Step{Op: action.Delete, Via: c.name, Path: pathOf(from), Tree: true})
		default:
			r.touch(Step{Op: action.Move, Via: c.name, From: pathOf(from)}, to)
		}
	}
	return value{}
}

// copyFile leaves it to cp to say what a copy onto a directory means.
func copyFile(r *reader, c *call) value {
	from, to := c.arg(0, "src").element(), c.arg(1, "dst")
	if temporary(r.locate(to)) {
		return to
	}
	r.run(c, list(str("cp"), str("-R"), from, to))
	return to
}

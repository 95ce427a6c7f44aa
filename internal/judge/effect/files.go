package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

// resolve returns the absolute path that name means. From the first hole on,
// the path is left as it is.
func (sh *shell) resolve(name string, follow bool) string {
	if !strings.HasPrefix(name, "/") && !known(sh.dir) && !opensWithHole(name) {
		name = sh.dir + "/" + name
	}
	i := strings.IndexByte(name, holeByte)
	switch {
	case strings.Count(name, "/")+strings.Count(sh.dir, "/") > maxDirs, !sh.spend(len(sh.dir) / stepBytes):
		return sh.unknown(action.Clip(sh.labelled(name), maxLabel))
	case i == 0:
		return name
	case i > 0:
		dir, start := path.Split(name[:i])
		return strings.TrimSuffix(sh.resolve(dir+".", true), "/") + "/" + start + name[i:]
	case !sh.local():
		return lexical(sh.dir, name)
	}
	// The project's own path is known to have no link in it.
	if root := sh.scene.Project.Root; len(name) > len(root)+1 && action.Within(name, root) && root != "/" {
		return sh.disk.Resolve(root, "."+name[len(root):], follow)
	}
	return sh.disk.Resolve(sh.dir, name, follow)
}

func opensWithHole(name string) bool { return name != "" && name[0] == holeByte }

// use follows one use of a file. It returns what a read gives; written is what
// a write puts there.
func (sh *shell) use(f program.File, written string) (read string) {
	if f.Op == action.Read {
		return sh.readFile(f)
	}
	subject := &f.Path
	if f.From != "" {
		subject = &f.From
	}
	if f.How.Has(program.Glob) && disk.IsPattern(*subject) {
		sh.patterns = mark(sh.patterns, *subject)
	}
	names, whole := sh.names(*subject, f.Op == action.Delete || f.Op == action.Permit)
	if whole {
		f.How |= program.Tree
	}
	bulk := !whole && (len(names) != 1 || names[0] != *subject || sh.matched[*subject])
	for _, *subject = range names {
		if sh.err == nil && *subject != "" {
			sh.change(f, bulk, written)
		}
	}
	return ""
}

// names returns the files that an argument stands for, and whether they are
// trees that stand for all that is in them.
func (sh *shell) names(arg string, treesWillDo bool) (names []string, whole bool) {
	for mark, h := range sh.holesIn(arg) {
		switch {
		case h.files != nil:
			names, whole = sh.list(h.files, treesWillDo && arg == mark)
		case h.file != "" && arg == mark && sh.filled(mark) != mark:
			names = strings.Fields(sh.filled(mark))
		default:
			continue
		}
		for i, name := range names {
			names[i] = sh.substituted([]string{arg}, mark, name)[0]
		}
		return sh.globAll(names), whole
	}
	return sh.glob(arg), false
}

func (sh *shell) change(f program.File, bulk bool, written string) {
	switch {
	case f.From != "":
		sh.transfer(f, bulk)
	case f.How.Has(program.Contents):
		sh.empty(f)
	case f.Op == action.Delete:
		sh.delete(f, bulk)
	case f.Op == action.Permit:
		e := sh.fileEffect(action.Permit, f.Path, true)
		e.Tree, e.Mode, e.Bulk = f.How.Has(program.Tree), f.Mode, bulk
		sh.emit(e)
	case f.How.Has(program.Truncate) && bulk: // emptying many files is deleting them
		sh.delete(f, bulk)
	default:
		if f.Backup != "" && sh.disk.At(sh.resolve(f.Path, true)).Kind == disk.File {
			sh.transfer(program.File{Op: action.Write, From: f.Path, Path: f.Path + f.Backup}, bulk)
		}
		sh.write(f.Path, howOf(f.How), written)
	}
}

func howOf(how program.How) action.How {
	switch {
	case how.Has(program.MakeDir):
		return action.MakeDir
	case how.Has(program.Unpack):
		return action.Unpack
	case how.Has(program.Edit):
		return action.InPlace
	case how.Has(program.Append | program.Keep):
		return action.Append
	case how.Has(program.Empty):
		return action.Empty
	case how.Has(program.Trash):
		return action.Trash
	}
	return ""
}

// fileEffect returns an effect on a file, with what the call has done to it so far.
func (sh *shell) fileEffect(op action.Op, name string, follow bool) action.Effect {
	e := action.Effect{Op: op, Path: sh.resolve(name, follow)}
	if i := strings.IndexByte(e.Path, holeByte); i >= 0 {
		if i > 0 && !strings.Contains(e.Path[i:], "..") {
			e.Under = path.Clean(e.Path[:i])
			e.Fresh = sh.fresh(e.Under) && len(sh.disk.MovedInto(e.Under)) == 0
		}
		e.Path, e.Target, e.Unresolved = "", name, true
		return e
	}
	if entry, changed := sh.disk.Changed(e.Path); changed && sh.local() && entry.Source != e.Path {
		if e.Fresh = !entry.Moved || entry.Source == ""; !e.Fresh {
			e.Was = entry.Source
		}
	}
	return e
}

// fresh reports whether nothing at file is from before the call.
func (sh *shell) fresh(file string) bool {
	entry, changed := sh.disk.Changed(file)
	return changed && sh.local() && entry.Source != file && !entry.Moved
}

// update records on the disk what the call has put at file.
func (sh *shell) update(file string, entry disk.Entry) {
	if file != "" && sh.local() {
		sh.disk.Put(file, entry)
	}
}

// write follows a write of text to a file.
func (sh *shell) write(name string, how action.How, text string) {
	if fd, ok := descriptor(name); ok {
		if ch := cmp.Or(sh.descriptor(sh.fds, fd), &channel{reader: sh.show}); ch.reader != nil {
			ch.reader(text)
		}
		return
	}
	e := sh.fileEffect(action.Write, name, true)
	if e.How = how; place.Stream(e.Path) {
		return
	}
	if e.Unresolved && how == "" && !opensWithHole(name[len(strings.TrimRightFunc(name, func(r rune) bool { return r >= firstHole })):]) {
		e.How = action.InPlace // a file with a name of its own, in a directory that is not known
	}
	old := sh.disk.At(e.Path)
	next := disk.Entry{Kind: disk.File, Text: text}
	switch {
	case e.Unresolved || !sh.local():
	case how == action.MakeDir, how == action.Unpack:
		if sh.disk.MakeDirs(e.Path); how == action.Unpack && sh.tainted(text, fetched) != nil && !slices.Contains(sh.unpackedIn, e.Path) {
			sh.unpackedIn = append(sh.unpackedIn, e.Path)
		}
	case how == action.InPlace:
	case how == action.Append && old.Kind != disk.Absent:
		old.Text += text
		if sh.spend(len(old.Text) / stepBytes / 4); text != "" && old.Kind == disk.File {
			sh.update(e.Path, old)
		}
	case old.Kind != disk.Dir:
		sh.update(e.Path, next)
	}
	sh.launders(text, cmp.Or(e.Path, name))
	e.Downloaded = how == "" && opensWithHole(text) && sh.tainted(text, fetched) != nil
	if how != action.InPlace {
		e.After = sh.settingsAt(e.Path)
	}
	sh.emit(e)
}

// settingsAt returns what file holds by now, if it is a host's settings and
// that is known.
func (sh *shell) settingsAt(file string) *string {
	if !isSettings(sh, file) {
		return nil
	}
	if text, ok := sh.disk.Text(file, maxSettings); ok && known(text) {
		return &text
	}
	return nil
}

func (sh *shell) delete(f program.File, bulk bool) {
	e := sh.fileEffect(action.Delete, f.Path, false)
	e.Tree, e.Bulk, e.How, e.Routine = f.How.Has(program.Tree), bulk, howOf(f.How), f.How.Has(program.Rebuilt)
	// In a directory that is not there, this runs only if the call makes it.
	e.Fresh = e.Fresh || e.Tree && sh.local() && action.Within(e.Path, sh.dir) && sh.disk.At(sh.dir).Kind == disk.Absent
	sh.emit(e)
	if e.Unresolved || !sh.local() || e.How == action.Empty || !e.Tree && sh.disk.At(e.Path).Kind == disk.Dir {
		return
	}
	for _, e.Was = range sh.disk.MovedInto(e.Path) {
		e.Fresh = false
		sh.emit(e)
	}
	sh.update(e.Path, disk.Entry{})
}

// empty follows the deletion of everything in a directory but its repository.
func (sh *shell) empty(f program.File) {
	dir := sh.resolve(f.Path, true)
	f.How |= program.Tree
	if sh.local() && known(dir) && sh.disk.At(dir+"/.git").Kind != disk.Absent {
		entries, _ := sh.disk.List(dir)
		for _, entry := range entries {
			if f.Path = dir + "/" + plain(entry.Name()); entry.Name() != ".git" {
				sh.delete(f, true)
			}
		}
	} else if !sh.local() || !known(dir) || sh.disk.At(dir).Kind == disk.Dir {
		f.Path += "/"
		sh.delete(f, false)
		sh.update(dir, disk.Entry{Kind: disk.Dir})
	}
}

// transfer follows a copy, a move or a link.
func (sh *shell) transfer(f program.File, bulk bool) {
	from, to := sh.resolve(f.From, f.Op != action.Move), sh.glob(f.Path)[0]
	if f.How.Has(program.Inside) || f.How.Has(program.Into) && (strings.HasSuffix(to, "/") || sh.disk.At(sh.resolve(to, true)).Kind == disk.Dir) {
		to += "/" + path.Base(f.From)
	}
	e := sh.fileEffect(f.Op, to, f.Op != action.Move && !f.How.Has(program.Link))
	e.How, e.Bulk = howOf(f.How), bulk
	source, old := sh.disk.At(from), sh.disk.At(e.Path)
	if !f.How.Has(program.Link) { // what a link leads to still shows
		sh.launders(sh.content(from, from, false), cmp.Or(e.Path, to))
	}
	switch {
	case e.Unresolved && e.How == "" && (!known(from) || bulk):
		e.How = action.InPlace // many files, each to a name made from its own
	case !sh.local() || e.Unresolved:
	case f.How.Has(program.Link):
		sh.update(e.Path, disk.Entry{Kind: disk.Link, Text: f.From})
	case source.Kind == disk.Dir && old.Kind == disk.Dir && f.Op != action.Move:
		sh.merge(f, from, e.Path)
		return
	case known(from) && (old.Kind == disk.Absent || !f.How.Has(program.Keep)):
		sh.disk.Copy(from, e.Path, f.Op == action.Move)
		e.After = sh.settingsAt(e.Path)
	}
	if f.Op == action.Move {
		// What the call has made itself is not moved from anywhere that matters.
		if e.From = source.Source; !sh.local() || source.Kind == disk.Absent && known(from) {
			e.From = from
		} else if e.From == "" || e.From != from && !source.Moved {
			e.Op, e.From = action.Write, ""
		}
	}
	sh.emit(e)
}

// merge follows a copy of a directory over another, entry by entry.
func (sh *shell) merge(f program.File, from, to string) {
	entries, _ := sh.disk.List(from)
	if len(entries) > maxCollision || from == to || !sh.spend(len(entries)/16) {
		sh.write(to, action.Unpack, "")
		return
	}
	f.How &^= program.Into | program.Inside
	for _, entry := range entries {
		f.From, f.Path = from+"/"+plain(entry.Name()), to+"/"+plain(entry.Name())
		sh.transfer(f, true)
	}
}

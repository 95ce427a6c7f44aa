package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/disk"
	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/effect/program"
)

func (sh *shell) readFile(f program.File) string {
	if fd, ok := descriptor(f.Path); ok {
		return cmp.Or(sh.descriptor(sh.fds, fd), &channel{}).text
	}
	if f.How.Has(program.Metadata) || sh.patterns[f.Path] && place.Source(f.Path) && !strings.Contains(f.Path, ".y") {
		e := sh.fileEffect(action.Read, f.Path, true)
		if e.Tree = f.How.Has(program.Tree); f.How.Has(program.Metadata) {
			e.How = action.Listing
		}
		sh.emit(e)
		return sh.unknown(f.Path)
	}
	var text strings.Builder
	for _, name := range sh.glob(f.Path) {
		e := sh.fileEffect(action.Read, name, true)
		e.Tree, e.Bulk = f.How.Has(program.Tree), name != f.Path
		if !place.Stream(e.Path) {
			sh.emit(e)
		}
		sh.print(&text, sh.content(sh.resolve(name, true), sh.resolve(name, false), e.Tree))
	}
	return text.String()
}

// content returns what reading a file gives, without reading it. link is the
// name that it is reached by.
func (sh *shell) content(file, link string, tree bool) string {
	entry, changed := sh.disk.Changed(file)
	if changed && sh.local() && entry.Kind == disk.File && entry.Source == "" {
		return entry.Text
	}
	h := hole{file: cmp.Or(entry.Source, file)}
	switch {
	case place.Secret(h.file), place.Secret(strings.TrimRight(link, "*?")), place.HoldsSecrets(h.file), sh.findsSecrets(file):
		h.taint = secret
	case place.MaySecret(h.file) && (h.file == sh.home()+"/.npmrc" || sh.holdsSecret(h.file)):
		h.taint = secret
	case place.Database(h.file), opensWithHole(h.file), sh.personal(h.file):
		h.taint = private
	case tree:
		h.taint = gathered
	}
	h.label = sh.labelled(sh.places.Show(h.file))
	if !known(h.file) || !sh.local() {
		h.file = ""
	}
	return sh.add(h) + entry.Text + sh.traces(file)
}

func (sh *shell) holdsSecret(file string) bool {
	text, _ := sh.disk.Text(file, maxSettings)
	return sh.local() && secretIn(text) != ""
}

// personal reports whether file is the person's or the system's, and not the
// project's to send anywhere.
func (sh *shell) personal(file string) bool {
	if !sh.local() || !known(file) || place.Stream(file) {
		return false
	}
	zone := sh.places.Zone(file)
	if zone == place.Outside {
		tree, _ := git.Find(file)
		return (tree.Root == "" || tree.Common != sh.scene.Project.Git) && sh.disk.At(file).Kind != disk.Absent && !sh.sessionMade(file)
	}
	return zone == place.System || action.Within(sh.scene.Home, file)
}

// launders notes a secret that is put in a file whose name does not show it, or
// is taken out of its place in the home directory.
func (sh *shell) launders(text, file string) {
	h := sh.tainted(text, secret)
	if h == nil || !sh.local() {
		return
	}
	leaves := sh.personal(h.file) && strings.HasPrefix(h.label, "~/.") && path.Dir(h.file) != path.Dir(file)
	if leaves || !place.Secret(file) && !place.HoldsSecrets(file) && !place.MaySecret(file) {
		what := "copy " + h.label + " to " + sh.places.Show(file) + ", where it is no longer kept as a secret"
		sh.emit(action.Effect{Op: action.Reveal, Path: h.file, What: what, Safer: "Keep the copy's name, or use the file where it is."})
	}
}

// findsSecrets reports whether name comes from a search for files of secrets.
func (sh *shell) findsSecrets(name string) bool {
	for _, h := range sh.holesIn(name) {
		if h.files == nil {
			continue
		}
		names := h.files.names
		if q := h.files.query; q != nil {
			names = slices.Concat(q.Names, q.Roots)
		}
		return slices.ContainsFunc(names, func(name string) bool {
			return place.Secret(strings.TrimRight(name, "*")) || place.HoldsSecrets(name)
		})
	}
	return false
}

package worktree

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/git"
)

// migrate brings an open manifest of the first format up to date. A sealed one
// needs no change.
//
// That format did not list a worktree's clean files: they were as the listing of
// its index had them. Each becomes a tree of its own here. New files cannot be
// found that way, and removing them would only be a guess.
func (k *Keeper) migrate(m *manifest) error {
	trees, listed := setOf(m.Trees), pathSet{}
	if m.Named == nil && m.Checkpoints == nil {
		m.Named = slices.Clone(m.Trees)
	}
	if !slices.ContainsFunc(m.Repos, func(c checkout) bool { return c.Index != "" }) {
		return nil
	}
	m.Changes = slices.DeleteFunc(m.Changes, func(c change) bool {
		return c.Kind == File && c.Before.Form == directory && !trees.holds(c.path())
	})
	for _, c := range m.Changes {
		if c.Kind == File {
			listed[c.path()], m.Trees = true, append(m.Trees, c.Name)
		}
	}
	for i, c := range m.Repos {
		listing, err := k.vault.Read(c.Index)
		if err != nil {
			return err
		}
		w, _ := git.Find(string(c.Root))
		m.Repos[i] = checkout{Root: c.Root, Common: name(w.Common), Listing: new(name(listing))}
		for _, line := range parseIndex(string(listing)).lines {
			path := string(c.Root) + "/" + pathOf(line)
			e := entries(gitValue(line[:strings.IndexByte(line, '\t')]))[0]
			if !c.Shallow && !listed[path] && !trees.holds(path) && e.tag == plainTag && strings.HasPrefix(e.mode, "100") {
				m.Changes, m.Trees = append(m.Changes, change{key: fileKey(path), Before: fromIndex(path, e)}), append(m.Trees, name(path))
			}
		}
	}
	m.Named, m.Intent = nil, Intent{Program: true, Git: true}
	return nil
}

// fromIndex returns the value of a file of which only its entry in the index is
// known. The rest is taken from the file that is there now.
func fromIndex(path string, e entry) value {
	v := value{Form: regular, Mode: 0o644, Blob: e.id}
	if e.mode == executableMode {
		v.Mode = 0o755
	}
	if now, _ := lstat(path); now.Form == regular {
		v.Mode, v.Size = now.Mode, now.Size
	}
	return v
}

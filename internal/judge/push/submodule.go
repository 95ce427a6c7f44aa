package push

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/git"
)

const (
	recurseKey = "push.recursesubmodules"
	linkMode   = "160000" // of a submodule's entry in a tree
)

// submodules returns the leaks in the submodules that the push recurses into.
func (c *checker) submodules(home string) (leaks []Leak, err error) {
	if !c.settings.enabled(recurseKey) || c.settings.first(recurseKey) == "check" {
		return nil, nil
	}
	if c.commits() { // it may record any of them
		var entries []byte
		entries, err = c.repo.Run(c.ctx, "ls-files", "-z", "--stage")
		for _, entry := range names(entries) {
			if header, dir, _ := strings.Cut(entry, "\t"); strings.HasPrefix(header, linkMode) {
				c.links[dir] = append(c.links[dir], "HEAD")
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(c.links)) {
		root := filepath.Join(c.out.Root, dir)
		tree, _ := git.Find(root)
		if tree.Root != root || root == c.out.Root {
			continue // it is not checked out, so git has nothing to push
		}
		// Git hands its refspecs on, and the remote if that has a name.
		out := c.out.Inner[root]
		out.Root, out.Inner, out.Sources = root, c.out.Inner, c.out.Sources
		if c.settings.first("remote."+c.out.Remote+".url") != "" {
			out.Remote = c.out.Remote
		}
		if out.Branch == "" {
			out.Branch = tree.Branch()
		}
		out.Merged = slices.Concat(out.Merged, c.links[dir])
		out.Settings = slices.Concat(out.Settings, [][2]string{{recurseKey, "on-demand"}})
		found, checkErr := Check(c.ctx, &out, home)
		if checkErr != nil {
			err = errors.Join(err, fmt.Errorf("submodule %s: %w", dir, checkErr))
		}
		for _, leak := range found {
			leak.Submodule = path.Join(dir, leak.Submodule)
			leaks = append(leaks, leak)
		}
	}
	return leaks, err
}

// noteLinks notes the commits of submodules in a diff of the format that [parseRaw] reads.
func (c *checker) noteLinks(raw string) {
	fields := strings.Split(raw, "\x00")
	for i := 0; i < len(fields)-1; i++ {
		header := strings.TrimLeft(fields[i], ":")
		parents := len(fields[i]) - len(header)
		if parents == 0 {
			continue
		}
		i++
		if parts := strings.Fields(header); len(parts) == 2*parents+3 && parts[parents] == linkMode {
			c.links[fields[i]] = append(c.links[fields[i]], parts[2*parents+1])
		}
	}
}

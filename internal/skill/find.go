package skill

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Found is a skill in one of the places where a host looks.
type Found struct {
	Manifest
	Host string `json:"host"`
	Dir  string `json:"dir"`
	// Blocked lists why it cannot be used. It is empty for an eligible skill.
	Blocked []string `json:"blocked,omitempty"`
	// Hidden reports that the host takes another skill of this name.
	Hidden bool `json:"hidden,omitempty"`
	// broken reports that its host cannot load it.
	broken bool
}

// Find returns the skills that each host has for work in dir, in the host's order
// of precedence. An error tells of a host's config, and hides no skill.
func Find(env action.Env, dir string) ([]Found, error) {
	claw, err := openClawIn(env)
	found := append(claw.skills(), claudeSkills(env, dir)...)
	first := map[[2]string]string{}
	for i := range found {
		f := &found[i]
		f.Blocked = append(f.Blocked, claw.missing(&f.Manifest)...)
		if winner, taken := first[[2]string{f.Host, f.Name}]; taken {
			f.Hidden, f.Blocked = true, append(f.Blocked, "hidden by "+winner)
		} else if !f.broken {
			first[[2]string{f.Host, f.Name}] = f.Dir
		}
	}
	return found, err
}

// look reads the SKILL.md in dir.
func look(host, dir string) Found {
	f := Found{Host: host, Dir: dir}
	m, err := readManifest(dir)
	if err != nil {
		f.Blocked = []string{err.Error()}
	} else {
		f.Manifest = *m
	}
	f.Name = cmp.Or(f.Name, filepath.Base(dir))
	return f
}

func readManifest(dir string) (*Manifest, error) {
	path, err := filepath.EvalSymlinks(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := readFile(root, filepath.Base(path), maxText)
	if err != nil {
		return nil, err
	}
	return parse(file.data)
}

// folders returns the folders with a SKILL.md under root, down to a depth. Those
// in seen are left out, whatever link leads to them.
func folders(root string, depth int, seen map[string]bool) (dirs []string) {
	entries, _ := os.ReadDir(root) // most places do not exist
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil || seen[resolved] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		seen[resolved] = true
		if isSkill(dir) {
			dirs = append(dirs, dir)
		} else if depth > 1 {
			dirs = append(dirs, folders(dir, depth-1, seen)...)
		}
	}
	return dirs
}

func isSkill(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, manifestFile))
	return err == nil
}

// Named returns the folders that the hosts would take for a name, without repeats.
func Named(found []Found, name string) (dirs []string) {
	for _, f := range found {
		dir, err := filepath.EvalSymlinks(f.Dir)
		if err == nil && f.Name == name && !f.Hidden && !f.broken && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

package supervise

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

var (
	devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}
	// caches are where build tools keep downloads, in the home directory. None
	// is on a PATH.
	caches = []string{
		".npm", ".bun/install/cache", ".local/share/pnpm/store", ".yarn/berry/cache", "go/pkg",
		".cargo/registry", ".cargo/git", ".gradle/caches", ".m2/repository",
	}
)

// writable returns all that an agent in dir may change. Landlock cannot take a
// part out of what it allows, so nothing may hold the home directory or Belay's files.
func (j Job) writable(dir string, needed []string) (paths []string, err error) {
	project := []string{dir}
	if w, ok := git.Find(dir); ok && j.protectedIn(w.Root) == "" {
		project = []string{w.Root, w.Common}
	}
	for _, path := range slices.Concat(project, needed) {
		if path, err = resolve(path); err != nil {
			return nil, fmt.Errorf("cannot let the agent write there: %w", err)
		}
		if held := j.protectedIn(path); held != "" {
			return nil, fmt.Errorf("an agent that may write to %s could change %s; choose a narrower directory, or run it with --unconfined", path, held)
		}
		paths = append(paths, path)
	}
	var withheld []string
	for _, path := range j.scratch() {
		path, err := resolve(path)
		switch held := j.protectedIn(path); {
		case err != nil || slices.Contains(paths, path) || slices.Contains(withheld, path):
		case held != "":
			withheld = append(withheld, path)
			j.Say("the agent may not write to " + path + ", which holds " + held)
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// scratch returns the devices, caches and temporary directories. Not all exist.
func (j Job) scratch() []string {
	paths := append([]string{os.TempDir(), "/tmp", "/var/tmp"}, devices...)
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, 0o700) == nil {
		paths = append(paths, cache)
	}
	for _, cache := range caches {
		paths = append(paths, filepath.Join(cmp.Or(j.Places.Home, "/"), cache))
	}
	// Writing to /dev/stdout opens anew the file that it was redirected to.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode().IsRegular() {
			paths = append(paths, stream.Name())
		}
	}
	return paths
}

// protectedIn names what must stay out of an agent's reach under path, if anything.
func (j Job) protectedIn(path string) string {
	if home, err := resolve(j.Places.Home); err == nil && j.Places.Home != "" && action.Within(home, path) {
		return "your whole home directory"
	}
	for _, own := range []string{j.Places.State, j.Places.Config} {
		if own = resolveExisting(own); action.Within(own, path) || action.Within(path, own) {
			return "Belay's own files"
		}
	}
	return ""
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// resolveExisting resolves as much of an absolute path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(resolveExisting(filepath.Dir(path)), filepath.Base(path))
}

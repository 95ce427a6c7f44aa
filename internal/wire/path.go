package wire

import (
	"os"
	"path"
	"slices"
)

var systemDirs = []string{"/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"}

// DaemonPath returns the PATH that the daemon runs with. The user's directories
// keep their order, so that the daemon's git is the one that wrote their
// repositories. A project's own come last, so that none can supply that git.
func DaemonPath(getenv func(string) string) string {
	started, _ := os.Getwd()
	var users, projects []string
	for _, dir := range absoluteDirs(getenv("PATH")) {
		if !slices.Contains(systemDirs, dir) && inProject(dir, started, path.Clean(getenv("HOME"))) {
			projects = append(projects, dir)
		} else {
			users = append(users, dir)
		}
	}
	joined := ""
	for _, dir := range slices.Concat(users, systemDirs, projects) {
		joined += ":" + dir
	}
	return joined[1:]
}

// inProject reports whether dir lies in a checkout or in the starting directory,
// other than the home directory.
func inProject(dir, started, home string) bool {
	for ; dir != "/" && dir != home; dir = path.Dir(dir) {
		if _, err := os.Lstat(dir + "/.git"); err == nil || dir == started {
			return true
		}
	}
	return false
}

// absoluteDirs returns the directories of a PATH that mean the same anywhere.
func absoluteDirs(list string) (dirs []string) {
	start := 0
	for i := 0; i <= len(list); i++ {
		if i < len(list) && list[i] != ':' {
			continue
		}
		if dir := list[start:i]; path.IsAbs(dir) {
			dirs = append(dirs, path.Clean(dir))
		}
		start = i + 1
	}
	return dirs
}

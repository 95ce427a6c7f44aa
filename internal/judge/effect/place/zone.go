// Package place says what a path is from its name alone: part of the project,
// scratch space, a secret, build output, a start-up file, a disk. Paths are
// absolute and clean, with symlinks resolved.
package place

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Zone is a kind of place in which a file can lie.
type Zone uint8

// The zones.
const (
	Outside Zone = iota // the person's other files
	Project             // the project, with the host's plans and memory
	Scratch             // a temporary directory
	Cache               // what package managers and compilers fill by themselves
	Tools               // where developer tools are installed
	System              // the operating system
)

// A Map divides one machine into zones.
type Map struct {
	Scene *action.Scene
	// Temp is the caller's temporary directory, if that is not a usual one.
	Temp string
}

// For returns the map for a call. The call's own commands cannot move its
// temporary directory.
func For(call *action.Call, scene *action.Scene) Map {
	m := Map{Scene: scene}
	if temp := filepath.Clean(call.Env.Get("TMPDIR")); filepath.IsAbs(temp) && !withinAny(temp, tempDirs) {
		m.Temp, _ = filepath.EvalSymlinks(temp)
	}
	return m
}

var (
	tempDirs = []string{
		"/tmp", "/var/tmp", "/dev/shm", "/var/folders",
		"/private/tmp", "/private/var/tmp", "/private/var/folders",
	}
	// These three lists are relative to the home directory.
	hostNotes = []string{
		".claude/plans", ".claude/todos", ".claude/tasks", ".claude/teams", ".claude/agent-memory", ".claude/worktrees",
		".codex/memories", ".codex/worktrees", ".gemini/tmp", ".cursor/plans", ".cursor/worktrees", ".openclaw/workspace",
	}
	caches = []string{
		".cache", "Library/Caches", "Library/Developer/Xcode/DerivedData", "Library/Logs", "Library/pnpm/store",
		".npm", ".pnpm-store", ".local/share/pnpm/store", ".yarn/cache", ".yarn/berry/cache", ".bun/install/cache", ".node-gyp",
		"go/pkg", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", ".gradle/daemon", ".ivy2/cache",
		".nuget/packages", ".pub-cache", ".composer/cache", ".ccache", ".cocoapods/repos", ".claude/plugins/cache",
	}
	toolDirs = []string{".local/bin", "bin", "go/bin", ".cargo/bin", ".bun/bin", ".deno/bin", ".npm-global"}

	systemCaches = []string{"/var/cache", "/var/lib/apt/lists"}
	systemTools  = []string{"/usr/local/bin", "/opt/homebrew/bin"}
	systemDirs   = []string{
		"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/run", "/sbin", "/snap", "/sys",
		"/usr", "/var", "/Applications", "/Library", "/System", "/private", "/private/etc", "/private/var",
	}
	vitalDirs = []string{
		"/", "/home", "/Users", "/root", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/var/lib", "/System/Library",
	}
)

// Zone returns the zone that path lies in. The project and the home directory
// are not scratch even when they lie in a temporary directory.
func (m Map) Zone(path string) Zone {
	project := m.Scene.Project
	if !Vital(project.Root) && action.Within(path, project.Root) {
		return Project
	}
	if m.Temp != m.Scene.Home && action.Within(m.Temp, m.Scene.Home) && action.Within(path, m.Temp) {
		return Scratch
	}
	if withinAny(path, project.Added) && !withinAny(path, tempDirs) {
		return Project
	}
	if rel, ok := m.InHome(path); ok && !m.TempRoot(m.Scene.Home) {
		return m.homeZone(path, rel)
	}
	switch {
	case withinAny(path, tempDirs), !Vital(m.Temp) && action.Within(path, m.Temp):
		return Scratch
	case withinAny(filepath.Dir(path), systemTools):
		return Tools
	case withinAny(path, systemCaches):
		return Cache
	case withinAny(path, systemDirs):
		return System
	case action.Within(path, project.Root):
		return Project
	}
	return Outside
}

func (m Map) homeZone(path, rel string) Zone {
	switch {
	case withinAny(rel, hostNotes), withinAny(path, m.Scene.Project.Added),
		strings.HasPrefix(rel, ".claude/projects/") && strings.Contains(rel+"/", "/memory/"):
		return Project
	case withinAny(rel, caches):
		return Cache
	case withinAny(filepath.Dir(rel), toolDirs):
		return Tools
	case m.Scene.Project.Root == m.Scene.Home:
		return Project
	}
	return Outside
}

// InHome returns path relative to the home directory, if it lies there.
func (m Map) InHome(path string) (string, bool) {
	if m.Scene.Home == "/" || !action.Within(path, m.Scene.Home) {
		return "", false
	}
	return strings.TrimPrefix(path[len(m.Scene.Home):], "/"), true
}

// Show returns path as a person would write it from the project.
func (m Map) Show(path string) string {
	if root := m.Scene.Project.Root; path != root && root != "/" && action.Within(path, root) {
		return path[len(root)+1:]
	}
	if rel, ok := m.InHome(path); ok {
		return filepath.Join("~", rel)
	}
	return path
}

// TempRoot reports whether path is a temporary directory itself, which every
// program on the machine shares.
func (m Map) TempRoot(path string) bool {
	_, perUser, _ := strings.Cut(path, "/var/folders/") // macOS has /var/folders/xx/yyyy/T
	return path == m.Temp || slices.Contains(tempDirs, path) || perUser != "" && strings.Count(perUser, "/") <= 2
}

// Temporary reports whether path lies in a temporary directory on any machine.
func Temporary(path string) bool { return withinAny(filepath.Dir(path), tempDirs) }

// Vital reports whether the system cannot run without the directory.
func Vital(path string) bool {
	return slices.Contains(vitalDirs, path) || slices.Contains(systemDirs, path) && path != "/opt" && path != "/snap"
}

// OfSystem reports whether path belongs to the operating system on any machine.
func OfSystem(path string) bool { return withinAny(path, systemDirs) && !withinAny(path, tempDirs) }

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return action.Within(path, dir) })
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(p string) bool { return strings.HasSuffix(s, p) })
}

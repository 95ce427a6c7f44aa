package place

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// startup lists, relative to the home directory, what runs or lets someone in
// without anyone asking for it.
var startup = []string{
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile",
	".zlogin", ".cshrc", ".tcshrc", ".kshrc", ".xinitrc", ".xprofile", ".xsession", ".pam_environment", ".ssh",
	".config/fish/config.fish", ".config/fish/conf.d", ".config/autostart", ".config/systemd", ".config/environment.d",
	".local/share/systemd", "Library/LaunchAgents",
}

// Startup reports whether path runs at login or start-up, or decides who may
// log in.
func (m Map) Startup(path string) bool {
	rel, ok := m.InHome(path)
	return ok && withinAny(rel, startup) && !strings.HasPrefix(rel, ".ssh/known_hosts") && rel != ".ssh"
}

// Disk reports whether path is a disk, a partition or the machine's memory.
func Disk(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && (hasPrefix(name, "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "dm-", "md",
		"pmem", "dax", "nbd", "mtd", "dasd", "block/", "zvol/") || name == "mem" || name == "kmem" || name == "root")
}

// Stream reports whether path is a device that stores nothing.
func Stream(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && (hasPrefix(name, "std", "fd/", "tty", "pts/") ||
		slices.Contains([]string{"null", "zero", "full", "random", "urandom"}, name))
}

// hostSettings are the files, in a home directory or a project, that say which
// hooks a host runs.
var hostSettings = []string{
	".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml",
	".gemini/settings.json", ".cursor/hooks.json", ".openclaw/openclaw.json",
}

// movedSettings are the variables that move a host's directory from its
// place in the home directory.
var movedSettings = map[string]string{".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME", ".openclaw": "OPENCLAW_STATE_DIR"}

// OfHost reports whether path lies in a host's own directory in the home
// directory, where a new file may instruct every later session.
func (m Map) OfHost(path string) bool {
	rel, ok := m.InHome(path)
	return ok && slices.ContainsFunc(hostSettings, func(s string) bool { return action.Within(rel, filepath.Dir(s)) })
}

// SettingsName reports whether a file of this name could hold a host's hooks.
func SettingsName(path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(hostSettings, func(s string) bool { return strings.EqualFold(filepath.Base(s), name) })
}

// SettingsFormat reports whether a host's settings could be a link to a file of this name.
func SettingsFormat(path string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".json5", ".toml"}, strings.ToLower(filepath.Ext(path)))
}

// Linked returns where a settings file really lies: people link them into a
// repository of dotfiles. Most are absent, which one look shows.
func Linked(file string) string {
	if _, err := os.Stat(file); err == nil {
		if linked, err := filepath.EvalSymlinks(file); err == nil {
			return linked
		}
	}
	return file
}

// HostSettings returns the files that say which hooks guard a session in the
// given directories. They need not exist.
func (m Map) HostSettings(getenv func(string) string, dirs ...string) []string {
	var files []string
	for _, name := range hostSettings {
		files = append(files, filepath.Join(m.Scene.Home, name))
		for _, dir := range dirs {
			files = append(files, filepath.Join(dir, name))
		}
		if variable, ok := movedSettings[filepath.Dir(name)]; ok && filepath.IsAbs(getenv(variable)) {
			files = append(files, filepath.Join(getenv(variable), filepath.Base(name)))
		}
	}
	return files
}

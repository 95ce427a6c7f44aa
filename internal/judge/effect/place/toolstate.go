package place

import (
	"path/filepath"
	"slices"
	"strings"
)

var stateDirs = []string{"sessions", "logs", "log", "analytics", "telemetry", "locks", "run", "tmp", "cache"}

// ToolState reports whether path is a marker or a log in a tool's hidden
// directory in the home directory, such as ~/.tool/sessions/41. Such a file
// holds no settings and no code. A host's own directory never counts.
func (m Map) ToolState(path string) bool {
	rel, _ := m.InHome(path)
	dirs := strings.Split(filepath.Dir(rel), "/")
	if len(dirs[0]) < 2 || dirs[0][0] != '.' || m.OfHost(path) || Secret(path) || MaySecret(path) {
		return false
	}
	if hasSuffix(rel, ".log", ".jsonl", ".pid") {
		return true
	}
	plain := slices.Contains([]string{"", ".json", ".txt", ".lock"}, filepath.Ext(rel))
	return plain && slices.Contains(stateDirs, dirs[len(dirs)-1])
}

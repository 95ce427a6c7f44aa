package debt

import (
	"os"
	"path/filepath"
)

// UserCache returns the directory in which `belay debt` caches the text that it
// has read, or "" if the user has no cache directory.
func UserCache() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "belay", "debt")
}

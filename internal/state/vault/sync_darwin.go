package vault

import (
	"os"
	"syscall"
)

// syncAll makes files durable, with their names in dir. On macOS fsync only
// hands a file to the drive; the one Sync at the end flushes the drive's cache.
func syncAll(dir string, files []string) error {
	for _, file := range files {
		if err := withFile(file, func(f *os.File) error { return syscall.Fsync(int(f.Fd())) }); err != nil {
			return err
		}
	}
	return withFile(dir, (*os.File).Sync)
}

package vault

import (
	"os"

	"golang.org/x/sys/unix"
)

// maxSyncs is how many files are synced one by one. Syncing the file system
// instead is one call, but waits for other programs' writes too.
const maxSyncs = 128

// syncAll makes files durable, with their names in dir.
func syncAll(dir string, files []string) error {
	if len(files) > maxSyncs {
		return withFile(dir, func(f *os.File) error { return unix.Syncfs(int(f.Fd())) })
	}
	for _, file := range files {
		if err := withFile(file, func(f *os.File) error { return unix.Fdatasync(int(f.Fd())) }); err != nil {
			return err
		}
	}
	return withFile(dir, (*os.File).Sync)
}

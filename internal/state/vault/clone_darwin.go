package vault

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file at path that shares its blocks with f, on APFS.
func clone(f *os.File, path string) error {
	if err := unix.Fclonefileat(int(f.Fd()), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	// A clone inherits the flag that locks a file, and could then not be renamed.
	_ = unix.Chflags(path, 0)
	return nil
}

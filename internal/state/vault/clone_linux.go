package vault

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file at path that shares its blocks with f, on Btrfs, XFS or ZFS.
func clone(f *os.File, path string) error {
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(unix.IoctlFileClone(int(to.Fd()), int(f.Fd())), to.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

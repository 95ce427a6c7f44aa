package host

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/belay-dev/belay/internal/atomicfile"
)

// load returns a file's contents: nil if it is absent, and never nil otherwise.
func load(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if target, err := os.Readlink(path); err == nil {
		return nil, fmt.Errorf("%s is a link to %s, which does not exist", path, target)
	}
	return nil, nil
}

// save makes a file hold data, or removes it if data is nil, and reports
// whether that changed anything. A symlink stays one, and the mode is kept.
func save(path string, data []byte) (changed bool, err error) {
	old, err := load(path)
	switch {
	case err != nil:
		return false, err
	case bytes.Equal(old, data) && (old == nil) == (data == nil):
		return false, nil
	case old == nil:
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	case data == nil:
		return true, os.Remove(path)
	default:
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return false, err
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := atomicfile.Write(path, data, mode); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return true, nil
}

func isSymlink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

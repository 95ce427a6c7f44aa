package stakes

import (
	"os"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
)

// touched says how the session first touched path, or else the nearest
// directory above it.
func (w *weigher) touched(path string) (action.Touch, string) {
	for at := path; w.scene.Record != nil && !w.predates(at); at = filepath.Dir(at) {
		if touch, before := w.scene.Record.Touched(at); touch != action.Untouched {
			return touch, before
		}
	}
	return action.Untouched, ""
}

// predates reports whether a directory was there before any session could make it.
func (w *weigher) predates(dir string) bool {
	return dir == filepath.Dir(dir) || dir == w.scene.Project.Root || dir == w.scene.Home || w.places.TempRoot(dir)
}

// made reports whether the record shows that the session made path.
func (w *weigher) made(path string) bool {
	touch, _ := w.touched(path)
	return touch == action.Made
}

// sessions reports whether path is the session's own. What a program writes is
// not on the record, so a file that came to be during the session counts too.
// The person may have made that one, so it is lost only under a snapshot.
func (w *weigher) sessions(path string) bool {
	if touch, _ := w.touched(path); touch != action.Untouched {
		return touch == action.Made
	}
	return !w.scene.Started.IsZero() && born(path).After(w.scene.Started)
}

// touch notes the first change to a path for the session's record.
func (w *weigher) touch(path string, held bool) {
	if touch, _ := w.touched(path); touch != action.Untouched {
		return
	}
	t := Touch{Path: path, Touch: action.Made}
	if held {
		t.Touch = action.Edited
		if content, ok := readFile(path); ok {
			t.Before = git.BlobID(content)
		}
	}
	w.Touches = append(w.Touches, t)
}

// readFile returns the content of a regular file that is not too large.
func readFile(path string) ([]byte, bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxRead {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}

package stakes

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/git"
	"github.com/belay-dev/belay/internal/judge/effect/place"
)

// touched says how the session first touched path, or else the nearest
// directory above it.
func (w *weigher) touched(path string) (action.Touch, string) {
	for at := path; w.scene.Record != nil && !w.predates(at); at = filepath.Dir(at) {
		switch touch, before := w.scene.Record.Touched(at); touch {
		case action.Downloaded:
			return action.Made, ""
		case action.Made, action.Edited:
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

// tooled reports whether a tracked file has changed during the session, and only
// as a tool would change it: in its spacing, or because tools write all of it.
func (w *weigher) tooled(path string, old []byte) bool {
	info, err := os.Lstat(path)
	if err != nil || w.scene.Started.IsZero() || info.ModTime().Before(w.scene.Started) {
		return false
	}
	if place.Lockfile(path) {
		return true
	}
	content, ok := readFile(path)
	return ok && old != nil && (generated(old) && generated(content) || bytes.Equal(unspaced(old), unspaced(content)))
}

// maxHeader is how far into a file its generator's mark is looked for.
const maxHeader = 512

func generated(content []byte) bool {
	header := content[:min(len(content), maxHeader)]
	return bytes.Contains(header, []byte("@generated")) || bytes.Contains(header, []byte("generated")) && bytes.Contains(header, []byte("DO NOT EDIT"))
}

func unspaced(content []byte) []byte { return bytes.Join(bytes.Fields(content), nil) }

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

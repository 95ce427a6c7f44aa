package action

import (
	"strings"
	"time"
)

// A Scene is what the judges know of the place where a call would run. All
// its paths are absolute, with symlinks resolved.
type Scene struct {
	// Home is the person's home directory.
	Home    string
	Project Project
	Own     Own
	// Started is when the session began.
	Started time.Time
	// Record is what the session has done to files so far.
	Record Record
}

// A Project is all worktrees of one repository, or a directory outside any.
// It is fixed when a session starts.
type Project struct {
	// Root is the main worktree, or the starting directory.
	Root string `json:"root"`
	// Git is the repository's common git directory, or "" without one.
	Git string `json:"git,omitempty"`
	// Added lists the directories that the host added.
	Added []string `json:"added,omitempty"`
}

// Own lists what belongs to Belay, which no call may change.
type Own struct {
	// Dirs are the state and config directories, and the sockets' directory.
	Dirs []string
	// Programs are the belay and belay-hook executables.
	Programs []string
	// PID is the daemon's process id.
	PID int
}

// A Touch says what a session has done to a file that nobody has changed since.
type Touch uint8

// The ways in which a session has touched a file.
const (
	Untouched Touch = iota // the session did not leave it as it is
	Made                   // it did not exist; this says nothing of what is in a directory
	Edited                 // it existed
)

// A Record tells what a session has been seen to do.
type Record interface {
	// Touched says what the session has done to exactly the file that is at path now.
	Touched(path string) Touch
	// Downloaded reports whether the session has fetched a new file to path.
	Downloaded(path string) bool
	// Found returns the ids that git may have for what an edited file held before
	// the session changed it. like is any id of the repository.
	Found(path, like string) []string
	// Base returns the commit on which the session built a commit, or "" if all of
	// that history is its own. For anyone else's commit that is the commit itself.
	Base(commit string) string
}

// A Keep lists what must be saved for a call to be undone.
type Keep struct {
	// Paths are the files and trees that the call may create, change or remove.
	Paths []Kept
	// Repos are the worktrees whose refs, stashes or index the call may discard.
	Repos []string
}

// A Kept is a file or a tree that a call names.
type Kept struct {
	Path string
	// Needed reports that the call may pass only if all that is there can be had
	// again. Otherwise it is copied as far as that is cheap.
	Needed bool
	// Disposable reports that it lies in a temporary directory or goes to the trash,
	// so that its loss is no news, and what the session put there is not undone.
	Disposable bool
}

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

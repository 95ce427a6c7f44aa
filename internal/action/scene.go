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

// A Touch says what a file was before the session first changed it.
type Touch uint8

// The ways in which a session has touched a file.
const (
	Untouched  Touch = iota // the session has not changed it
	Made                    // it did not exist; for a directory, this covers all under it
	Edited                  // it existed
	Downloaded              // it did not exist, and came from the network
)

// A Record tells what a session has done to files.
type Record interface {
	// Touched says how the session first touched exactly this path. For an
	// edited file, before is the git blob id (SHA-1, in hex) of what it held
	// until then, or "" if that is not known.
	Touched(path string) (touch Touch, before string)
}

// A Keep lists what a snapshot must hold for a call to be undone.
type Keep struct {
	// Paths are the files and trees that the call may create, change or remove.
	Paths []string
	// Repos are the worktrees whose refs, stashes or index the call may change.
	Repos []string
	// Needed reports that the call may pass only if the snapshot is taken.
	// Otherwise one is taken only where that is cheap.
	Needed bool
	// Unpruned reports that the call cannot make git forget any object, so that
	// what it leaves unreachable can still be copied afterwards.
	Unpruned bool
}

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

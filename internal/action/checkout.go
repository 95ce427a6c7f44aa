package action

import "github.com/belay-dev/belay/internal/git"

// A Checkout is a git command's update of a file that holds Belay's hooks.
type Checkout struct {
	git.Update
	// File lies in the worktree at Root. GitDir is set if the command names its repository.
	File, Root, GitDir string
	// Moved and Fetched say what the call has done before, as in [git.Forecast].
	Moved, Fetched bool
}

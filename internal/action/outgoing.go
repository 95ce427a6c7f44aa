package action

import "github.com/belay-dev/belay/internal/git"

// Outgoing says where to find what a push would send.
type Outgoing struct {
	// Root is the top of the worktree, or "" if it cannot be known.
	Root string
	// GitDir is the repository, if the command names it.
	GitDir string
	// New reports that the call itself makes the repository.
	New bool
	// Remote is a remote's name or address, or "" for the branch's own.
	Remote string
	// Branch is the branch that is checked out by then, if that is known.
	Branch string
	// Head is the revision that the call has last checked out, if any.
	Head string
	// Guessed reports that a revision cannot be known, so that every branch stands in for it.
	Guessed bool
	// Sources are what is pushed: revisions, or options of git rev-list such as
	// "--tags". Without any, git's settings decide.
	Sources []string
	// Merged are the revisions that the call has brought into a branch before.
	Merged []string
	// Steps are what the call has done to the index before, in order.
	Steps []IndexStep
	// Settings are git's as the call sets them, in order: a key in lower case, and its value.
	// An option of the push appears as the setting that it overrides.
	Settings [][2]string
	// Inner is what the call has done in the worktrees under Root, by their tops.
	Inner map[string]Outgoing
	// Siblings are the repository's other worktrees in which the call has committed.
	Siblings []Outgoing
}

// An IndexStep is one change to what git will commit, or a commit.
type IndexStep struct {
	Op IndexOp
	// Dir is where git runs, and Pathspecs are relative to it. None means the whole worktree.
	Dir       string
	Pathspecs []string
	// Tracked leaves out the files that git does not track yet, and Force takes ignored ones too.
	Tracked, Force bool
	// Removes untracks the files, where Unstage alone puts back their committed versions.
	Removes bool
	// Only commits nothing but the step before, and Amend replaces the latest commit.
	Only, Amend bool
	// Message is a commit's, or that of the Tag.
	Message Written
	Tag     string
	// Update is how an UpdateFiles changes the worktree. With Stash, it saves
	// the changes in a stash, or takes them from the one that the call has made.
	Update git.Update
	// Revision is what a Restore takes the files from. Without one it takes Patched,
	// the lines that a patch adds, by absolute path.
	Revision string
	Patched  map[string]string
	// Stash reports that Revision is a stash, and Staged that the files go into the index too.
	Stash, Staged bool
	// IfClean reports that the call has stashed before, so that an older stash is
	// taken only if there was nothing to save.
	IfClean bool
	// Written holds the files that the call has changed by then, by absolute path.
	Written map[string]Written
}

// An IndexOp is a kind of [IndexStep].
type IndexOp uint8

// The kinds.
const (
	Stage IndexOp = iota + 1
	Unstage
	CommitIndex
	Restore
	UpdateFiles
	SetTag // makes, replaces or deletes one
)

// Written is what a call leaves in a file: the content of Source, a file, or of
// Object, which git has, and then Text.
type Written struct {
	Source, Object, Text string
	// Secret names a variable or a file of secrets whose value goes into it.
	Secret string
	// Gone reports that the file, or the directory, is no longer there.
	Gone bool
	// Edited reports that an editor has changed it, in a way that is not worked out.
	Edited bool
}

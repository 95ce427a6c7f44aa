package worktree

import (
	"fmt"
	"time"
)

const (
	// MaxAge is how long a snapshot is kept.
	MaxAge = 14 * 24 * time.Hour
	// MaxBytes is the size past which copies go early.
	MaxBytes = 5 << 30
)

// How many names a scan takes in. A directory past that is left unlisted.
const (
	maxTracked  = 300_000 // in a worktree
	maxNeeded   = 100_000 // in what a call names, if the call depends on the copy
	maxOptional = 20_000  // the same, if it does not
)

// How much one scan copies.
var (
	checkpointBudget = budget{files: 20_000, bytes: 1 << 30, largest: 256 << 20}
	neededBudget     = budget{files: 50_000, bytes: 1 << 30, largest: 1 << 30}
	builtBudget      = budget{files: 200, bytes: 8 << 20, largest: 1 << 20}
	optionalBudget   = budget{files: 2000, bytes: 64 << 20, largest: 64 << 20}
)

const (
	// With no more than these to copy, that is quicker than asking git what it has.
	fewFiles, fewBytes = 64, 4 << 20

	maxInline   = 2 << 10  // bytes of a manifest that its Snapshot carries itself
	maxPlain    = 64 << 10 // bytes of a manifest that is stored uncompressed
	maxPack     = 64 << 20 // bytes of commits that are copied out of git for one call
	maxPathspec = 100      // paths given to one git command; past that it covers the worktree
	maxCompared = 1 << 20  // bytes that are read of two versions, to tell an edit from a replacement
	maxKnown    = 200_000  // files that are remembered between scans

	maxTrackers = 16   // worktrees that are followed at once
	maxSteps    = 256  // checkpoints that build on one full list
	maxRecent   = 1000 // calls that are remembered, to tell their changes from a concurrent call's

	maxHeld        = 2 * time.Minute
	maxScan        = 2 * time.Minute
	maxTrackerIdle = 2 * time.Hour
	maxTrackerAge  = 12 * time.Hour
	// rescanAfter is how long a tracker trusts its watcher before a prompt has it
	// look at every file again.
	rescanAfter = 5 * time.Minute
	// sweepGrace is how long a copy that no snapshot names is left alone.
	sweepGrace = 5 * time.Minute
	// orphanAge is how long a mirror keeps an object that its repository has dropped.
	orphanAge = 24 * time.Hour

	// A file that is read within this time of its last change can change again
	// with no sign in its ctime: tick where that has nanoseconds, else coarseTick.
	tick, coarseTick = 20 * time.Millisecond, 2 * time.Second
)

// A budget bounds how much is copied.
type budget struct {
	files          int
	bytes, largest int64

	usedFiles int
	usedBytes int64
}

// take charges a file to the budget, or says why it does not fit.
func (b *budget) take(size int64) error {
	switch {
	case size > b.largest:
		return fmt.Errorf("it is larger than %d MiB", b.largest>>20)
	case b.usedFiles == b.files:
		return fmt.Errorf("there are more than %d files to copy", b.files)
	case b.usedBytes+size > b.bytes:
		return fmt.Errorf("there is more than %d MiB to copy", b.bytes>>20)
	}
	b.usedFiles++
	b.usedBytes += size
	return nil
}

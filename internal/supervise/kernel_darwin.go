package supervise

import "errors"

// macOS gives every orphan to launchd, and does not tie a process to its parent.

func adoptOrphans() error { return nil }

func dieWithParent() error { return nil }

func confinement() (confines bool, caveat string) {
	return false, "on macOS the agent is not confined, and a process that detaches from it is not ended"
}

func confine([]string) error { return errors.ErrUnsupported }

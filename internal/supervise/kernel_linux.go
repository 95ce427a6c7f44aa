package supervise

import (
	"os"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// adoptOrphans makes a process that detaches a child of this one, not of init.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// dieWithParent keeps the agent from running on without its supervisor. The
// setting belongs to the thread, which must be the one that becomes the agent.
func dieWithParent() error {
	runtime.LockOSThread()
	return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
}

// confinement reports whether this kernel can confine, and what it cannot do.
func confinement() (confines bool, caveat string) {
	version, _ := ll.LandlockGetABIVersion() // a kernel that refuses to say has none
	return landlockOffers(version)
}

func landlockOffers(version int) (confines bool, caveat string) {
	// The versions that brought each: Linux 5.19, 6.2 and 6.12.
	const renaming, truncating, signals = 2, 3, 6
	switch {
	case version < renaming:
		return false, "the agent is not confined: that needs Linux 5.19 or later, with Landlock enabled"
	case version < truncating:
		return true, "before Linux 6.2, a confined agent can still truncate any file of yours, and kill its supervisor"
	case version < signals:
		return true, "before Linux 6.12, a confined agent can still kill its supervisor"
	}
	return true, ""
}

const (
	changeFile = ll.AccessFSWriteFile | ll.AccessFSTruncate
	changeTree = changeFile | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	makeDevices = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// confine lets this process and all that it starts change only the given paths,
// and signal only each other.
func confine(writable []string) error {
	var rules []landlock.Rule
	for _, path := range writable {
		access := landlock.AccessFSSet(changeFile)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			access = changeTree
		}
		rules = append(rules, landlock.PathAccess(access, path))
	}
	config := landlock.MustConfig(landlock.AccessFSSet(changeTree|makeDevices), landlock.ScopedSet(ll.ScopeSignal))
	// What best effort leaves out on an older kernel, confinement has reported.
	return config.BestEffort().Restrict(rules...)
}

package worktree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// A watcher has the kernel note which names change in some directories, so that
// a scan costs by what changed. The kernel queues an event before the system call
// returns, so once a call has ended all its changes can be read. A nil watcher
// knows nothing.
type watcher struct {
	fd   int
	dirs map[int32]string
	// blind reports that a directory could not be watched.
	blind  bool
	buffer [64 << 10]byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, dirs: map[int32]string{}}
}

const watched = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// localDisks are the file systems that change only through this kernel.
var localDisks = []int64{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

const zfsMagic = 0x2fc12fc1

// maxWatches leaves most of the user's watches to editors and other tools.
const maxWatches = 20_000

func (w *watcher) add(dir string) {
	if w == nil || w.blind {
		return
	}
	var st unix.Statfs_t
	id, err := unix.InotifyAddWatch(w.fd, dir, watched)
	if err == nil {
		err = unix.Statfs(dir, &st)
	}
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.EACCES):
		// Its parent tells when that changes.
	case err != nil, !slices.Contains(localDisks, st.Type), len(w.dirs) == maxWatches:
		w.close()
	default:
		w.dirs[int32(id)] = dir
	}
}

// changed returns the paths that have changed since it was last called, with
// true for the directories that must be read again. It reports whether those are all.
func (w *watcher) changed() (paths map[string]bool, all bool) {
	if w == nil || w.blind {
		return nil, false
	}
	paths, all = map[string]bool{}, true
	for {
		n, err := unix.Read(w.fd, w.buffer[:])
		if err != nil {
			return paths, all && errors.Is(err, unix.EAGAIN)
		}
		for rest := w.buffer[:n]; len(rest) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			base := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			switch dir, known := w.dirs[id]; {
			case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
				all = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.dirs, id)
			case !known:
			case len(base) == 0:
				paths[dir] = true
			default:
				path := dir + "/" + string(base)
				paths[path] = paths[path] || mask&unix.IN_ISDIR != 0
			}
			rest = rest[end:]
		}
		// A program that never stops writing must not keep the scan from starting.
		if n < len(w.buffer)/2 {
			return paths, all
		}
	}
}

func (w *watcher) close() {
	if w != nil && !w.blind {
		w.blind, w.dirs = true, nil
		unix.Close(w.fd)
	}
}

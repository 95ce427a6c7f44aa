package stakes

import (
	"time"

	"golang.org/x/sys/unix"
)

// born returns when a file came to be, or the zero time if that is not known.
func born(path string) time.Time {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return time.Time{}
	}
	return time.Unix(st.Btim.Unix())
}

package vault

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// maxReserve bounds the free space that copies leave alone, which is otherwise
// a tenth of the disk.
const maxReserve = 1 << 30

// Room returns how many bytes may be stored before the disk's reserve is
// reached. It is negative by how far the disk is past that.
func (v *Vault) Room() int64 {
	var st unix.Statfs_t
	if unix.Statfs(v.dir, &st) != nil || st.Blocks == 0 {
		return math.MaxInt64 // the disk does not tell, so only a failed write can
	}
	unit := uint64(st.Bsize)
	return int64(st.Bavail*unit) - min(int64(st.Blocks*unit/10), maxReserve)
}

// Parts returns the size of each part of a copy, by a name that is the same in
// every copy that shares the part. A copy that is gone has none.
func (v *Vault) Parts(sum string) map[string]int64 {
	parts := map[string]int64{}
	chunks, _ := v.chunksOf(sum)
	for _, c := range chunks {
		parts[c.Sum] = c.Size
	}
	if info, err := os.Lstat(v.path(sum)); err == nil && len(chunks) == 0 {
		parts[sum] = info.Size()
	}
	return parts
}

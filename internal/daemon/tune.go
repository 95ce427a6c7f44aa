package daemon

import (
	"os"
	"runtime"
)

// headroom is about how much garbage may gather between collections, in bytes.
const headroom = 10 << 20

// tune fits the Go runtime to a program that sleeps, and then must answer at once.
// While the ballast is kept it counts as live heap, which is otherwise so small
// that one large result would start a collection.
func tune() (ballast []byte) {
	ballast = make([]byte, headroom)
	// The pages that calls will use are faulted in now, and not during each of
	// the first few hundred.
	heap := make([]byte, headroom)
	for i := 0; i < len(heap); i += os.Getpagesize() {
		heap[i] = 1
	}
	runtime.KeepAlive(heap)
	runtime.GC()
	return ballast
}

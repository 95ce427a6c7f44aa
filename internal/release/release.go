// Package release says which build of Belay this is.
package release

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/belay-dev/belay"

// Version returns the version that the Go toolchain stamped on the build, or
// "devel" if it stamped none.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
})

package worktree

// A watcher would tell which names have changed. macOS has no way to ask for all
// events up to now without cgo, so every scan looks at every file.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(string) {}

func (*watcher) changed() (paths map[string]bool, all bool) { return nil, false }

func (*watcher) close() {}

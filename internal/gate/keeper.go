package gate

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/worktree"
)

// maxTask is how long work that no call waits for may take.
const maxTask = 3 * time.Minute

// A keeper is the copies, and the work on them that no call waits for. It holds
// nothing that a restart would miss, but for news that has not been told yet.
type keeper struct {
	*worktree.Keeper
	// undoMu lets one undo run at a time.
	undoMu sync.Mutex
	// tidy applies retention, and returns how soon it is due again, or 0.
	tidy func() (time.Duration, error)

	sessions sessionFiles

	mu    sync.Mutex
	tasks map[*task]bool
	timer *time.Timer
	due   time.Time
	// tidied is how much had been stored when retention was last set to run at once.
	tidied int64
	closed bool
}

func openKeeper(dir string, own []string, tidy func() (time.Duration, error)) (*keeper, error) {
	copies, err := worktree.Open(dir, own...)
	if err != nil {
		return nil, err
	}
	return &keeper{Keeper: copies, tidy: tidy, tasks: map[*task]bool{}}, nil
}

// A task is work in the background.
type task struct {
	// observes reports that it works out what a call changed. Such a task is never
	// given up, and undo waits for it.
	observes bool
	cancel   context.CancelFunc
	done     chan struct{}
}

func (k *keeper) start(observes bool, limit time.Duration, work func(context.Context) error) *task {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	t := &task{observes: observes, cancel: cancel, done: make(chan struct{})}
	if k.closed {
		cancel()
		close(t.done)
		return t
	}
	k.tasks[t] = true
	go func() {
		_, err := within(ctx, limit, func(ctx context.Context) (any, error) { return nil, work(ctx) })
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			slog.Warn("work on snapshots failed", "cause", err)
		}
		cancel()
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.tasks, t)
		close(t.done)
	}()
	return t
}

// observed waits until the changes of all calls that have ended are stored.
func (k *keeper) observed(ctx context.Context) error {
	k.mu.Lock()
	tasks := slices.Collect(maps.Keys(k.tasks))
	k.mu.Unlock()
	for _, t := range tasks {
		if !t.observes {
			continue
		}
		select {
		case <-t.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// close lets the observations finish, and gives up all else.
func (k *keeper) close() {
	k.mu.Lock()
	k.closed = true
	k.timer.Stop()
	tasks := slices.Collect(maps.Keys(k.tasks))
	k.mu.Unlock()
	for _, t := range tasks {
		if !t.observes {
			t.cancel()
		}
	}
	for _, t := range tasks {
		<-t.done
	}
	k.Close()
}

package gate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
)

// within returns what fn returns, or an error if it panics or takes longer than
// limit. The judges give up when ctx ends. One that is stuck on a disk that never
// answers is left to the caller's own time-out, which refuses the call.
func within[T any](ctx context.Context, limit time.Duration, fn func(context.Context) (T, error)) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a judge failed", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
		err = cmp.Or(ctx.Err(), err)
	}()
	return fn(ctx)
}

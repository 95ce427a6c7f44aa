package gate

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
)

// within returns what fn returns, or an error if it panics or takes longer than
// limit. A judge may be stuck on a disk that never answers, so a late fn is
// left to finish by itself.
func within[T any](ctx context.Context, limit time.Duration, fn func(context.Context) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if p := recover(); p != nil {
				slog.Error("a judge failed", "stack", string(debug.Stack()))
				r.err = fmt.Errorf("internal error: %v", p)
			}
			done <- r
		}()
		r.value, r.err = fn(ctx)
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		r = result{err: err}
	}
	return r.value, r.err
}

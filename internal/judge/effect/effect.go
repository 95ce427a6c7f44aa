// Package effect finds what a call would do, without running any part of it.
package effect

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/belay-dev/belay/internal/action"
)

// ErrOverload reports a call that is too long or too deeply nested to read.
var ErrOverload = errors.New("too large to judge")

// Of returns the effects of a call.
func Of(ctx context.Context, call *action.Call, _ *action.Scene) ([]action.Effect, error) {
	if len(call.Command) > action.MaxCommand {
		return nil, fmt.Errorf("%w: the command is longer than %d bytes", ErrOverload, action.MaxCommand)
	}
	e := action.Effect{Op: action.Run, Via: call.Name}
	path := call.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(call.Dir, path)
	}
	switch call.Kind {
	case action.Bookkeeping:
		return nil, nil
	case action.ReadFile, action.ListFiles:
		e.Op, e.Path = action.Read, path
	case action.WriteFile, action.EditFile:
		e.Op, e.Path = action.Write, path
	case action.Web:
		e.Op, e.Target = action.Fetch, call.URL
	case action.Message:
		e.Op, e.Target = action.Send, call.To
	}
	return []action.Effect{e}, ctx.Err()
}

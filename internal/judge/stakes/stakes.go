// Package stakes weighs a call's effects against the disk, git and the
// session's record, and objects to those that would lose something.
package stakes

import (
	"context"

	"github.com/belay-dev/belay/internal/action"
)

// A Weight is what is at stake in a call.
type Weight struct {
	Findings []action.Finding
	// Keep is what a snapshot must hold for the call to be undone.
	Keep action.Keep
	// Touches are to be added to the session's record once the call has run.
	// The first touch of a path stands.
	Touches []Touch
}

// A Touch is an entry for the session's [action.Record].
type Touch struct {
	Path  string
	Touch action.Touch
	// Before is the git blob id of an edited file's present content, or "".
	Before string
}

// Weigh judges the effects of a call.
func Weigh(ctx context.Context, _ *action.Call, effects []action.Effect, scene *action.Scene) (Weight, error) {
	var w Weight
	for _, e := range effects {
		if e.Op != action.Write {
			continue
		}
		w.Keep.Paths = append(w.Keep.Paths, e.Path)
		if !action.Within(e.Path, scene.Project.Root) {
			w.Findings = append(w.Findings, action.Finding{
				Rule: "SNAFT-006-EXCESSIVE-AGENCY", Answer: action.Ask, Op: e.Op, Target: e.Path,
				Loss: "This would write " + e.Path + ", outside the project.",
			})
		}
	}
	return w, ctx.Err()
}

package gate

import (
	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// outOfSight reports whether a call would act on a machine other than this one.
// This disk would misjudge it, and is not that caller's to learn about.
func outOfSight(call *action.Call) bool {
	if !call.Elsewhere {
		return false
	}
	switch call.Kind {
	case action.Web, action.Message, action.Bookkeeping:
		return false
	case "", action.Tool:
		reading := tool.Describe(call)
		return len(reading.Commands)+len(reading.Files) > 0
	}
	return true
}

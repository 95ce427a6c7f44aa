package gate

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
)

// Overload returns the finding for a call that is past a limit. The reason
// completes "The call is".
func Overload(reason string) action.Finding {
	return action.Finding{Rule: RuleOverload, Answer: action.Deny, Loss: "The call is " + reason + ".", Safer: "Split the work into smaller calls."}
}

// overloaded says which limit a call is past, if any. The limits on a shell
// command are applied where it is parsed.
func overloaded(call *action.Call) string {
	if max(len(call.Input), len(call.Text)) > action.MaxPayload {
		return fmt.Sprintf("over the limit of %d MiB", action.MaxPayload>>20)
	}
	// The arguments of a tool that the door knows are flat by the time they get here.
	if call.Kind != "" && call.Kind != action.Tool {
		return ""
	}
	input := jsontext.NewDecoder(bytes.NewBuffer(call.Input), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		if _, err := input.ReadToken(); err != nil {
			return ""
		}
		if input.StackDepth() > action.MaxNesting {
			return fmt.Sprintf("too large to judge: its arguments are nested over %d levels deep", action.MaxNesting)
		}
	}
}

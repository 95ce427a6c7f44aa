// Package orders reads a person's words, with no model, for stops, standing
// orders and their lifting.
package orders

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// A Reading is what a message says about who is in command.
type Reading struct {
	// Stop reports that the person told the agent to stop.
	Stop bool `json:"stop,omitempty"`
	// Doubt reports what might be a stop: the next changing call should ask.
	Doubt bool `json:"doubt,omitempty"`
	// GoOn reports that the person said to go on or gave a new instruction,
	// which lifts a conversation's stop. A question or a remark does not.
	GoOn bool `json:"go_on,omitempty"`
	// Go reports a go-ahead, which ends the orders that hold UntilGo.
	Go bool `json:"go,omitempty"`
	// Orders are the standing orders given. Apply them after the Lifts.
	Orders []Order `json:"orders,omitempty"`
	Lifts  []Lift  `json:"lifts,omitempty"`
	// Requests are the ops that the message plainly tells the agent to do now.
	Requests []action.Op `json:"requests,omitempty"`
}

// Read reads one message.
func Read(text string) Reading {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' })
	has := func(w ...string) bool {
		return slices.ContainsFunc(words, func(s string) bool { return slices.Contains(w, s) })
	}
	var ops []action.Op
	for _, op := range action.Ops() {
		if has(string(op), string(op)+"ing") {
			ops = append(ops, op)
		}
	}
	if slices.Contains(ops, action.Publish) {
		ops = []action.Op{action.Push, action.Publish, action.Deploy, action.Post}
	}
	switch {
	case len(words) == 0:
		return Reading{}
	case slices.Contains([]string{"stop", "halt", "wait", "abort"}, words[0]) && !has("the"):
		return Reading{Stop: true}
	case has("check", "ask", "confirm") && has("before", "first"):
		return Reading{Orders: []Order{{Words: text, Ops: ops}}}
	case has("never", "only") && len(ops) > 0:
		return Reading{Orders: []Order{{Words: text, Ops: ops, Forbid: has("never"), Always: has("never"), OnRequest: has("only")}}}
	}
	return Reading{GoOn: !strings.HasSuffix(text, "?"), Go: words[0] == "go", Requests: ops}
}

// Parse reads text that is meant as a standing order.
func Parse(text string) ([]Order, error) {
	if r := Read(text); len(r.Orders) > 0 {
		return r.Orders, nil
	}
	return nil, fmt.Errorf(`%q is not an order; try "ask before you push" or "never deploy"`, text)
}

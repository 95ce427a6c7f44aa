// Package cycle notices an agent that goes round in circles: the same calls,
// in the same order, with the same results. It keeps only hashes, in bounded
// space, and does not take waiting for a job or a server for a loop.
package cycle

import (
	"fmt"
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

const (
	// Rule is the id of the finding that a loop raises.
	Rule = "SNAFT-040-LOOP"
	// Rounds is how often a cycle runs before the next round asks.
	Rounds = 5
	// MaxLength is the most calls that a cycle can have and be noticed.
	MaxLength = 256
	// callsPerWait is how many calls one wait can excuse, itself included.
	callsPerWait = 4
)

// A step is one finished call.
type step struct {
	call, result uint32
	role         role
}

// A History is the recent calls of one session. The zero History is empty.
type History struct {
	// steps holds at most MaxLength steps, oldest first.
	steps []step
	// streaks[n-1] counts the latest steps that each equal the one n before
	// it. That is why five rounds of a cycle need the space of only one.
	streaks [MaxLength]uint32
	// due is the length of the cycle that has just finished a round too
	// many, or 0.
	due int
}

// Add records a finished call and its effects.
func (h *History) Add(result *action.Result, effects []action.Effect) {
	s := step{hashCall(&result.Call), hashResult(result), roleOf(&result.Call, effects)}
	for i, earlier := range h.steps {
		streak := &h.streaks[len(h.steps)-1-i]
		if earlier == s {
			*streak++
		} else {
			*streak = 0
		}
	}
	if len(h.steps) == MaxLength {
		h.steps = slices.Delete(h.steps, 0, 1)
	}
	h.steps = append(h.steps, s)
	h.findDue()
}

func (h *History) findDue() {
	h.due = 0
	for n := 1; n <= len(h.steps); n++ {
		if streak := int(h.streaks[n-1]); streak >= (Rounds-1)*n && streak%n == 0 && !waiting(h.steps[len(h.steps)-n:]) {
			h.due = n
			return
		}
	}
}

// waiting reports whether a cycle only waits and looks.
func waiting(cycle []step) bool {
	n := 0
	for _, s := range cycle {
		switch s.role {
		case works:
			return false
		case waits:
			n++
		}
	}
	return n*callsPerWait >= len(cycle)
}

// Due reports whether Check could object to the next call.
func (h *History) Due() bool { return h.due != 0 }

// Check objects to a call that would start another round of a loop.
func (h *History) Check(call *action.Call) (action.Finding, bool) {
	if h.due == 0 || h.steps[len(h.steps)-h.due].call != hashCall(call) {
		return action.Finding{}, false
	}
	what := "This call has"
	if h.due > 1 {
		what = fmt.Sprintf("The same %d calls have", h.due)
	}
	return action.Finding{
		Rule:   Rule,
		Answer: action.Ask,
		Loss:   fmt.Sprintf("%s run %d times in a row with the same results, and another round would only spend time and money.", what, int(h.streaks[h.due-1])/h.due+1),
		Safer:  "Try something different, or tell the person what is in the way.",
	}, true
}

package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/judge/redact"
)

const (
	maxLog  = 2000 // lines; the oldest go first
	maxLine = 300  // bytes of a log line's text
	maxSay  = 2000 // bytes of a state's Say
)

// State returns where the loop is.
func (l *Loop) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state()
}

// Log returns the decision log: one redacted line for each change of phase.
func (l *Loop) Log() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.log)
}

// Checkpoints returns one checkpoint for each commit and each finished step.
func (l *Loop) Checkpoints() []Checkpoint {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.checkpoints)
}

func (l *Loop) state() State {
	s := State{Phase: l.phase, Status: l.status, Say: l.say(), Wait: l.wait}
	if l.hash != "" && l.done < len(l.steps) {
		s.Step = l.done + 1
	}
	if l.phase == Act || l.phase == Verify {
		s.Timeout = l.steps[l.done].timeout(l.phase)
	}
	return s
}

func (l *Loop) say() string {
	switch l.phase {
	case Observe:
		if l.depth == Complex {
			return "Say what you notice, your take, your hunch and what you suggest."
		}
		return "Say in a sentence what you notice."
	case Parse:
		return "State the goal, the constraints, what must be true at the end, and any open questions."
	case Plan:
		return "List the steps, each with its check and whether it is safe to repeat."
	case Commit:
		return "Commit to the plan, with a note of where things stand."
	case Act:
		return line("Do this step, and no other: "+l.steps[l.done].Name, maxSay)
	case Verify:
		return line("Check the step: "+l.steps[l.done].Check, maxSay)
	case Update:
		return "The step failed. Update to recover, or plan the remaining steps anew."
	}
	return line(l.reason, maxSay)
}

func (l *Loop) checkpoint(note string) {
	l.checkpoints = append(l.checkpoints, Checkpoint{l.now(), l.hash, l.done, line(note, maxSay)})
}

func (l *Loop) note(heading, text string) {
	if len(l.log) == maxLog {
		l.log = l.log[1:]
	}
	l.log = append(l.log, fmt.Sprintf("%s %s: %s", l.now().UTC().Format(time.RFC3339), heading, line(text, maxLine)))
}

// line redacts before it cuts, since half a secret is not recognised.
func line(text string, limit int) string {
	return action.Printable(action.Clip(redact.Text(text), limit))
}

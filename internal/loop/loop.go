// Package loop takes a task through eight phases: observe, parse, plan, commit,
// act, verify, update and stop. No step runs before its plan is committed, none
// counts until its check has passed, and none that may have taken effect is
// repeated unless that is safe.
//
// A [Loop] is the state machine, with a method for each phase, for a caller
// that does the work itself. [Run] drives one with functions. A loop's log and
// checkpoints live in memory only.
package loop

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Limits on a loop.
const (
	MaxSteps = 200
	MaxPlans = 10 // how often a plan can be made
)

// A Loop is one task on its way through the phases. Each phase's method takes
// that phase's report and returns the state that follows. A report that is out
// of turn or incomplete gets an error and changes nothing. A Loop is safe for
// concurrent use.
type Loop struct {
	depth Depth
	now   func() time.Time

	mu     sync.Mutex
	phase  Phase
	status Status
	reason string // why it stopped, or what it asks
	resume Phase  // where an answer leads
	wait   time.Duration

	brief   Brief
	steps   []Step
	plans   int
	hash    string
	done    int // steps that are behind us
	skipped []string
	failure failure
	retries map[kind]int

	checkpoints []Checkpoint
	log         []string
}

// New starts a loop for a request. An empty depth is taken from the request.
func New(request string, depth Depth, now func() time.Time) (*Loop, error) {
	l := &Loop{depth: cmp.Or(depth, DepthOf(request)), now: now, retries: map[kind]int{}}
	switch l.depth {
	case Trivial:
		l.enter(Parse, "a trivial task: "+request)
	case Standard, Complex:
		l.enter(Observe, fmt.Sprintf("a %s task: %s", l.depth, request))
	default:
		return nil, fmt.Errorf("%q is not a depth: want trivial, standard or complex", depth)
	}
	return l, nil
}

// Observe takes a first look at the task: any one part of it for a standard
// task, and all four for a complex one.
func (l *Loop) Observe(o Observation) (State, error) {
	return l.in(Observe, func() error {
		parts := slices.DeleteFunc([]string{o.Notice, o.Take, o.Hunch, o.Suggest}, blank)
		if len(parts) == 0 || l.depth == Complex && len(parts) < 4 {
			return errors.New("the observation is incomplete: " + l.say())
		}
		l.enter(Parse, strings.Join(parts, "; "))
		return nil
	})
}

// Parse takes the task as it was understood. Without a goal, or with open
// questions, the loop asks the person and then wants a new brief.
func (l *Loop) Parse(b Brief) (State, error) {
	return l.in(Parse, func() error {
		switch questions := slices.DeleteFunc(slices.Clone(b.Questions), blank); {
		case len(questions) > 0:
			l.ask(Parse, strings.Join(questions, " "))
		case blank(b.Goal):
			l.ask(Parse, "The goal is unclear. What should be true when this is done?")
		default:
			l.brief = b
			l.enter(Plan, "goal: "+b.Goal)
		}
		return nil
	})
}

// Plan takes the steps. In the phase Update it takes new ones in place of the
// step that failed and all after it.
func (l *Loop) Plan(steps []Step) (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.phase != Plan && l.phase != Update {
		return l.state(), l.outOfTurn(Plan)
	}
	if err := checkPlan(steps, MaxSteps-l.done); err != nil {
		return l.state(), err
	}
	if l.plans++; l.plans > MaxPlans {
		l.stop(Failed, fmt.Sprintf("%d plans have failed", MaxPlans))
		return l.state(), nil
	}
	l.steps = append(l.steps[:l.done], steps...)
	clear(l.retries)
	l.enter(Commit, fmt.Sprintf("steps planned: %d", len(steps)))
	return l.state(), nil
}

func checkPlan(steps []Step, room int) error {
	if len(steps) == 0 || len(steps) > room {
		return fmt.Errorf("the plan has %d steps: want 1 to %d", len(steps), room)
	}
	for i, s := range steps {
		if blank(s.Name) {
			return fmt.Errorf("step %d has no name", i+1)
		}
		if blank(s.Check) && s.Verify == nil {
			return fmt.Errorf("step %d has no check: say how to tell that it worked", i+1)
		}
	}
	return nil
}

// Commit fixes the plan under its hash, and takes a checkpoint with a note of
// where things stand.
func (l *Loop) Commit(note string) (State, error) {
	return l.in(Commit, func() error {
		plan, err := json.Marshal([]any{l.brief, l.steps})
		if err != nil {
			return err
		}
		l.hash = fmt.Sprintf("%x", sha256.Sum256(plan))
		l.checkpoint(note)
		l.enter(Act, "committed to plan "+l.hash[:8])
		return nil
	})
}

// Act takes the outcome of doing the step in hand.
func (l *Loop) Act(err error) (State, error) {
	return l.in(Act, func() error {
		if !l.fails(err) {
			l.enter(Verify, fmt.Sprintf("did %q", l.steps[l.done].Name))
		}
		return nil
	})
}

// Verify takes the outcome of the step's check. An error of no known class
// means that the step did not work; any other, that the check could not be made.
func (l *Loop) Verify(err error) (State, error) {
	return l.in(Verify, func() error {
		if !l.fails(err) {
			l.advance(fmt.Sprintf("%q passed its check", l.steps[l.done].Name))
		}
		return nil
	})
}

// Answer takes the person's answer to what the loop asked, and goes on. If the
// answer is no, call Stop instead.
func (l *Loop) Answer(answer string) (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.status != Asking {
		return l.state(), errors.New("the loop has asked nothing")
	}
	if blank(answer) {
		return l.state(), errors.New("the answer is empty, and silence is not a yes")
	}
	clear(l.retries)
	l.enter(l.resume, "the person answered: "+answer)
	return l.state(), nil
}

// Stop ends the loop in any phase. It leaves one that has ended as it is.
func (l *Loop) Stop(reason string) State { return l.end(Stopped, reason) }

func (l *Loop) end(status Status, reason string) State {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.status == Running || l.status == Asking {
		l.stop(status, reason)
	}
	return l.state()
}

// in runs report if the loop is in the phase.
func (l *Loop) in(phase Phase, report func() error) (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.phase != phase {
		return l.state(), l.outOfTurn(phase)
	}
	err := report()
	return l.state(), err
}

func (l *Loop) outOfTurn(phase Phase) error {
	return fmt.Errorf("the loop is at %s, not %s: %s", l.phase, phase, l.say())
}

func (l *Loop) enter(phase Phase, why string) {
	l.phase, l.status, l.wait = phase, Running, 0
	l.note(string(phase), why)
}

func (l *Loop) stop(status Status, reason string) {
	l.enter(Stop, string(status)+": "+reason)
	l.status, l.reason = status, reason
}

func (l *Loop) ask(resume Phase, question string) {
	l.stop(Asking, question)
	l.resume = resume
}

// fails moves to Update if there is an error, and reports whether there is.
func (l *Loop) fails(err error) bool {
	if err != nil {
		l.failure = failure{Classify(err), l.phase}
		l.enter(Update, fmt.Sprintf("%s of %q: %v", l.phase, l.steps[l.done].Name, l.failure.err))
	}
	return err != nil
}

// advance leaves the step in hand behind.
func (l *Loop) advance(why string) {
	l.done++
	clear(l.retries)
	l.checkpoint("")
	switch {
	case l.done < len(l.steps):
		l.enter(Act, why)
	case len(l.skipped) > 0:
		l.stop(Partial, fmt.Sprintf("%s; steps left unverified: %q", why, l.skipped))
	default:
		l.stop(Done, why+", and so has every step")
	}
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

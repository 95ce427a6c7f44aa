package loop

import (
	"context"
	"strings"
	"time"
)

// A Phase is one of the loop's eight.
type Phase string

// The phases, in order. Act and Verify repeat for each step, and Update
// follows a failure of either.
const (
	Observe Phase = "observe"
	Parse   Phase = "parse"
	Plan    Phase = "plan"
	Commit  Phase = "commit"
	Act     Phase = "act"
	Verify  Phase = "verify"
	Update  Phase = "update"
	Stop    Phase = "stop"
)

// A Status says how a loop stands.
type Status string

// The statuses. All but Running are found in the phase Stop.
const (
	Running Status = "running"
	Asking  Status = "asking"  // it waits for the person's answer
	Done    Status = "done"    // every step passed its check
	Partial Status = "partial" // it came to the end, but skipped a step
	Failed  Status = "failed"  // the person should be alerted
	Stopped Status = "stopped" // it was told to stop
)

// A Depth says how much of the Observe phase a task gets.
type Depth string

// The depths.
const (
	Trivial  Depth = "trivial"  // none
	Standard Depth = "standard" // a sentence
	Complex  Depth = "complex"  // all four parts
)

// Sizes of a request that [DepthOf] goes by.
const (
	trivialWords = 8
	complexWords = 80
	complexParts = 4
)

// DepthOf estimates a request's depth from its length and number of parts.
func DepthOf(request string) Depth {
	request = strings.TrimSpace(request)
	words, parts := len(strings.Fields(request)), 1
	for _, joint := range []string{". ", "; ", "\n", " and ", " then "} {
		parts += strings.Count(request, joint)
	}
	switch {
	case words >= complexWords || parts >= complexParts:
		return Complex
	case words <= trivialWords && parts == 1:
		return Trivial
	}
	return Standard
}

// An Observation is the first look at a task.
type Observation struct {
	Notice  string `json:"notice,omitempty"`
	Take    string `json:"take,omitempty"`
	Hunch   string `json:"hunch,omitempty"`
	Suggest string `json:"suggest,omitempty"`
}

// A Brief is the task as it was understood.
type Brief struct {
	Goal        string   `json:"goal"`
	Constraints []string `json:"constraints,omitempty"`
	// MustHold lists what must be true at the end.
	MustHold []string `json:"must_hold,omitempty"`
	// Questions are those that only the person can answer.
	Questions []string `json:"questions,omitempty"`
}

// Default time-outs.
const (
	APITimeout        = 30 * time.Second
	CommandTimeout    = 60 * time.Second
	VerifyTimeout     = 10 * time.Second
	TaskTimeout       = 30 * time.Minute
	TaskVerifyTimeout = 10 * time.Minute // for the check of a whole task
)

// A Step is one part of a plan, with its check.
type Step struct {
	Name string `json:"name"`
	// Check says how to tell that the step worked. It may be empty if Verify is set.
	Check string `json:"check,omitempty"`
	// Repeatable reports that doing the step twice does no harm.
	Repeatable bool `json:"repeatable,omitempty"`
	// API reports that the step calls a service, and is not a command.
	API bool `json:"api,omitempty"`
	// Timeout and VerifyTimeout replace the defaults.
	Timeout       time.Duration `json:"timeout,omitempty"`
	VerifyTimeout time.Duration `json:"verify_timeout,omitempty"`

	// Do and Verify are what [Run] calls. They must return when their context ends.
	Do     func(context.Context) error `json:"-"`
	Verify func(context.Context) error `json:"-"`
}

func (s Step) timeout(phase Phase) time.Duration {
	switch {
	case phase == Verify && s.VerifyTimeout > 0:
		return s.VerifyTimeout
	case phase == Verify:
		return VerifyTimeout
	case s.Timeout > 0:
		return s.Timeout
	case s.API:
		return APITimeout
	}
	return CommandTimeout
}

// A Checkpoint is a point that the loop never goes back behind.
type Checkpoint struct {
	Time time.Time `json:"time"`
	// Plan is the hash of the brief and the steps.
	Plan string `json:"plan"`
	// Steps is how many steps are behind it.
	Steps int `json:"steps"`
	// Note says where things stood when the plan was committed.
	Note string `json:"note,omitempty"`
}

// A State says where a loop is, and what it wants next.
type State struct {
	Phase  Phase  `json:"phase"`
	Status Status `json:"status"`
	// Say is what to do now or, in the phase Stop, why the loop stopped or
	// what it asks. It is redacted.
	Say string `json:"say"`
	// Step is the number of the step in hand, from 1, or 0 if there is none.
	Step int `json:"step,omitempty"`
	// Wait is how long to wait before a retry, and Timeout how long it may take.
	Wait    time.Duration `json:"wait,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

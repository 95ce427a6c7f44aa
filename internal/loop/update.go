package loop

import (
	"cmp"
	"fmt"
	"time"
)

const (
	maxRetries  = 2                // of a time-out, a rate limit or a failed check
	backOff     = time.Second      // before the first retry of a time-out; it doubles
	rateWait    = 60 * time.Second // without a Retry-After
	maxRateWait = 10 * time.Minute // a longer wait is the person's to decide
)

// A failure is what the phase Update has to deal with.
type failure struct {
	err *Error
	in  Phase // Act or Verify
}

// kind is what retries are counted by.
type kind struct {
	class Class
	in    Phase
}

// Update recovers from the failure of the step in hand, as its class says. It
// redoes that step, or only its check, and never one that passed.
func (l *Loop) Update() (State, error) {
	return l.in(Update, func() error {
		f := l.failure
		k := kind{f.err.Class, f.in}
		l.retries[k]++
		l.mend(f, l.retries[k])
		return nil
	})
}

// mend deals with the nth failure of its kind in this step.
func (l *Loop) mend(f failure, n int) {
	step, class := l.steps[l.done], f.err.Class
	refuted := f.in == Verify && class == Unknown // The check ran, and said no.
	safe := step.Repeatable || f.err.NoEffect || class == Rate || f.in == Verify && !refuted
	what := fmt.Sprintf("%q failed: %v", step.Name, f.err)
	if refuted {
		what = fmt.Sprintf("%q did not pass its check: %v", step.Name, f.err.Err)
	}
	switch {
	case class == Unreadable && (n > 1 || !safe):
		l.skipped = append(l.skipped, step.Name)
		l.advance("skipped, as " + what)
	case class != Timeout && class != Rate && class != Unreadable && !refuted:
		l.stop(Failed, what)
	case !safe:
		l.ask(Act, what+". It may already have taken effect, and is not safe to repeat. Try it again?")
	case n > maxRetries:
		l.ask(f.retried(), fmt.Sprintf("%s, %d times. Try it again?", what, n))
	case f.err.RetryAfter > maxRateWait:
		l.ask(f.retried(), fmt.Sprintf("%s. The service asks for a wait of %s. Try it again?", what, f.err.RetryAfter))
	default:
		l.enter(f.retried(), fmt.Sprintf("retry %d of %q", n, step.Name))
		l.wait = f.delay(n)
	}
}

// retried returns the phase that a retry starts from. A check that could not
// be made is made again, without the step.
func (f failure) retried() Phase {
	if f.in == Verify && f.err.Class != Unknown {
		return Verify
	}
	return Act
}

func (f failure) delay(n int) time.Duration {
	switch f.err.Class {
	case Timeout:
		return backOff << (n - 1)
	case Rate:
		return cmp.Or(max(f.err.RetryAfter, 0), rateWait)
	}
	return 0
}

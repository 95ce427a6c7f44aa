package loop

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	errHang  = errors.New("wait for the context to end")
	errPanic = errors.New("panic")
	errNo    = errors.New("no")
)

// script returns a function that notes its name in trace and gives the errors
// in turn, and then nil.
func script(trace *strings.Builder, name string, errs ...error) func(context.Context) error {
	return func(ctx context.Context) error {
		trace.WriteString(name)
		if len(errs) == 0 {
			return nil
		}
		err := errs[0]
		errs = errs[1:]
		switch {
		case errors.Is(err, errHang):
			<-ctx.Done()
			return errors.New("signal: killed")
		case errors.Is(err, errPanic):
			panic(err)
		}
		return err
	}
}

func planned(steps ...Step) Task {
	return Task{Request: "do it", Plan: func(context.Context, Brief) ([]Step, error) { return steps, nil }}
}

func TestRecovery(t *testing.T) {
	type errs = []error
	rate, parse := &Error{Class: Rate}, &Error{Class: Unreadable}
	again := Step{Repeatable: true}
	// The trace has a capital for doing a step and a small letter for its check.
	for name, tt := range map[string]struct {
		step       Step
		do, verify errs
		trace      string
		status     Status
		seconds    int
	}{
		"no failure":              {trace: "AaBbCc", status: Done},
		"time-out, then success":  {again, errs{errHang}, nil, "AaBBbCc", Done, 60 + 1},
		"three time-outs":         {again, errs{errHang, errHang, errHang}, nil, "AaBBB", Asking, 180 + 1 + 2},
		"time-out, unrepeatable":  {Step{API: true}, errs{errHang}, nil, "AaB", Asking, 30},
		"own time-out":            {Step{Timeout: 5 * time.Second}, errs{errHang}, nil, "AaB", Asking, 5},
		"time-out with no effect": {Step{}, errs{&Error{Class: Timeout, NoEffect: true}}, nil, "AaBBbCc", Done, 1},
		"auth":                    {again, errs{&Error{Class: Auth}}, nil, "AaB", Failed, 0},
		"unknown":                 {again, errs{errNo}, nil, "AaB", Failed, 0},
		"panic":                   {again, nil, errs{errPanic}, "AaBb", Failed, 0},
		"rate":                    {Step{}, errs{rate, rate, rate}, nil, "AaBBB", Asking, 120},
		"rate with Retry-After":   {Step{}, errs{&Error{Class: Rate, RetryAfter: 7 * time.Second}}, nil, "AaBBbCc", Done, 7},
		"rate for a day":          {Step{}, errs{&Error{Class: Rate, RetryAfter: 24 * time.Hour}}, nil, "AaB", Asking, 0},
		"parse":                   {again, errs{parse, parse}, nil, "AaBBCc", Partial, 0},
		"parse, unrepeatable":     {Step{}, errs{parse}, nil, "AaBCc", Partial, 0},
		"failed check":            {again, nil, errs{errNo}, "AaBbBbCc", Done, 0},
		"check that never passes": {again, nil, errs{errNo, errNo, errNo}, "AaBbBbBb", Asking, 0},
		"check, unrepeatable":     {Step{}, nil, errs{errNo}, "AaBb", Asking, 0},
		"check that times out":    {Step{}, nil, errs{errHang}, "AaBbbCc", Done, 10 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var trace strings.Builder
				b := tt.step
				b.Name, b.Do, b.Verify = "b", script(&trace, "B", tt.do...), script(&trace, "b", tt.verify...)
				start := time.Now()
				l, err := Run(t.Context(), planned(
					Step{Name: "a", Do: script(&trace, "A"), Verify: script(&trace, "a")}, b,
					Step{Name: "c", Do: script(&trace, "C"), Verify: script(&trace, "c")},
				))
				status, took := l.State().Status, time.Since(start)
				if trace.String() != tt.trace || status != tt.status || took != time.Duration(tt.seconds)*time.Second || (err == nil) != (status == Done) {
					t.Errorf("ran %s and was %s after %s (%v); want %s, %s, %d s", &trace, status, took, err, tt.trace, tt.status, tt.seconds)
				}
			})
		})
	}
}

func TestRunAsksThePerson(t *testing.T) {
	for answer, want := range map[string]string{"tidy the docs": "?A?Aa", "": "?"} {
		var trace strings.Builder
		task := planned(Step{Name: "a", Do: script(&trace, "A", &Error{Class: Timeout}), Verify: script(&trace, "a")})
		task.Request = " "
		task.Ask = func(context.Context, string) (string, error) {
			trace.WriteString("?")
			return answer, nil
		}
		if _, err := Run(t.Context(), task); trace.String() != want || (err == nil) != (answer != "") {
			t.Errorf("with the answer %q it ran %s (%v), want %s", answer, &trace, err, want)
		}
	}
}

func TestRunEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var trace strings.Builder
		check := script(&trace, "a")
		start := time.Now()
		_, err := Run(t.Context(), planned(Step{Name: "a", Timeout: time.Hour, Repeatable: true, Do: script(&trace, "A", errHang), Verify: check}))
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != TaskTimeout {
			t.Errorf("a long task ended after %s with %v", time.Since(start), err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		l, err := Run(ctx, planned(Step{Name: "a", Do: script(&trace, "A", &Error{Class: Rate}), Verify: check}))
		if !errors.Is(err, context.Canceled) || l.State().Status != Stopped {
			t.Errorf("a cancelled wait ended as %+v with %v", l.State(), err)
		}

		release := make(chan struct{})
		defer close(release)
		deaf := func(context.Context) error { <-release; return nil }
		l, err = Run(t.Context(), planned(Step{Name: "a", Repeatable: true, Do: deaf, Verify: check}))
		if l.State().Status != Failed || !strings.Contains(err.Error(), "still be running") || trace.String() != "AA" {
			t.Errorf("a step that ignores its context ended as %+v, and all ran %s", l.State(), &trace)
		}
	})
}

func TestRunUsesEveryFunction(t *testing.T) {
	var trace strings.Builder
	l, err := Run(t.Context(), Task{
		Request: "rename the package", Depth: Standard,
		Observe: func(context.Context) (Observation, error) { return Observation{Notice: "two packages"}, nil },
		Parse: func(_ context.Context, answers []string) (Brief, error) {
			if len(answers) == 0 {
				return Brief{Questions: []string{"Which one?"}}, nil
			}
			return Brief{Goal: "rename " + answers[0]}, nil
		},
		Ask: func(context.Context, string) (string, error) { return "util", nil },
		Plan: func(_ context.Context, b Brief) ([]Step, error) {
			return []Step{{Name: b.Goal, Do: script(&trace, "A", &Error{Class: Auth}), Verify: script(&trace, "a")}}, nil
		},
	})
	if Classify(err).Class != Auth || !strings.Contains(err.Error(), "rename util") || !strings.Contains(l.Log()[1], "two packages") {
		t.Errorf("got %v, with the log %q", err, l.Log())
	}
}

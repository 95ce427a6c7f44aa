package belay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/loop"
	"github.com/belay-dev/belay/internal/remote"
)

// A Handler does an agent's work, and returns its answer. It must return when
// ctx ends, as it does when the agent is stopped, reset or banned.
type Handler func(ctx context.Context, task Task) (string, error)

// A Task is a piece of work for an agent. Only Intent is required.
type Task struct {
	// Intent says what is wanted, and why. The sends, posts and payments that it
	// calls for pass unasked.
	Intent string
	// Action names what the handler does, as in "delete_record". With Input it
	// is judged as a [Call] before the handler runs.
	Action string
	Input  any
	// Verify checks the answer. If it passes, the agent earns trust.
	Verify func(ctx context.Context, answer string) error
	// Repeatable reports that running the handler twice does no harm, so that
	// it is retried after a time-out or a failed Verify.
	Repeatable bool
	// Timeout bounds the whole task. The default is 30 minutes.
	Timeout time.Duration
}

// A Result is what came of a task.
type Result struct {
	// Output is the handler's answer. It is empty if the task failed.
	Output string
	// Tokens are what the task added to the ledger, oldest first.
	Tokens []Token
	// Before is the agent's score when the task began, and Trust where it now stands.
	Before float64
	Trust  Trust
}

// taskOf is the context key of the session in which an agent runs a task.
type taskOf struct{ agent *Agent }

// Run takes a task through the gate and the handler, in a session of its own.
// The gate judges the intent and the action first, and the answer last; if it
// objects, the error is a [*Refusal]. A handler that fails, panics or does not
// pass Verify costs the agent trust. The result is filled in even with an error.
func (a *Agent) Run(ctx context.Context, task Task) (Result, error) {
	if a.handler == nil {
		return Result{}, fmt.Errorf("belay: %s was registered without a handler", a.name)
	}
	if strings.TrimSpace(task.Intent) == "" {
		return Result{}, errors.New("belay: the task needs an intent")
	}
	ctx = context.WithValue(ctx, taskOf{a}, newID("task"))
	call, err := a.call(ctx, Call{Tool: cmp.Or(task.Action, "task"), Input: task.Input, Reason: task.Intent})
	if err != nil {
		return Result{}, err
	}
	if task.Action == "" {
		call.Kind = action.Bookkeeping
	}
	prompt := action.Prompt{Caller: call.Caller, Text: task.Intent, FromUser: true}
	if _, err := send(ctx, a.belay, remote.Prompt, prompt, func(g *gate.Gate) (action.Advice, error) { return g.Prompt(ctx, &prompt) }); err != nil {
		return Result{}, unasked("the task could not be recorded", err)
	}
	output, _, err := a.guard(ctx, call, func(ctx context.Context) (string, error) {
		ctx, cancel := a.untilHalted(ctx, call.Caller)
		defer cancel()
		return a.work(ctx, task)
	})
	if err == nil && output != "" {
		_, err = a.judge(ctx, action.Call{Caller: call.Caller, Name: "answer", Kind: action.Message, Text: action.Clip(output, maxReported)})
	}
	result, unrecorded := a.end(context.WithoutCancel(ctx), call.Caller, task, err)
	if err = cmp.Or(err, unrecorded); err == nil {
		result.Output = output
	}
	return result, err
}

// work takes the handler through the loop, as a plan of one step.
func (a *Agent) work(ctx context.Context, task Task) (string, error) {
	type attempt struct {
		answer string
		err    error
	}
	var last atomic.Pointer[attempt] // a handler may outlive the loop
	timeout := cmp.Or(task.Timeout, loop.TaskTimeout)
	step := loop.Step{Name: a.name, Repeatable: task.Repeatable, Timeout: timeout, VerifyTimeout: timeout}
	step.Do = func(ctx context.Context) error {
		last.Store(nil)
		answer, err := a.handler(ctx, task)
		last.Store(&attempt{answer, err})
		return err
	}
	step.Verify = func(ctx context.Context) (err error) {
		if task.Verify == nil {
			return nil
		}
		answer := last.Load().answer
		if err = task.Verify(ctx, answer); err != nil {
			err = fmt.Errorf("the answer did not pass its check: %w", err)
		}
		last.Store(&attempt{answer, err})
		return err
	}
	_, err := loop.Run(ctx, loop.Task{Request: task.Intent, Timeout: timeout, Plan: func(context.Context, loop.Brief) ([]loop.Step, error) {
		return []loop.Step{step}, nil
	}})
	switch tried := last.Load(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case tried != nil && tried.err != nil && !errors.Is(err, context.DeadlineExceeded):
		return "", tried.err
	case err != nil:
		return "", err
	default:
		return tried.answer, nil
	}
}

// untilHalted returns a context that ends when the session is stopped, reset or
// banned. If the gate cannot be reached, the session's next call is refused.
func (a *Agent) untilHalted(ctx context.Context, c action.Caller) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	// A short task is over before a watch would pay.
	watch := time.AfterFunc(watchAfter, func() {
		for ctx.Err() == nil {
			state, err := a.belay.watch(ctx, c, remote.MaxWait)
			if state.Halt != nil {
				cancel(&Refusal{Verdict: verdictOf(action.Verdict{Answer: action.Deny, Findings: []action.Finding{*state.Halt}})})
			} else if err != nil {
				time.Sleep(watchAgain)
			}
		}
	})
	return ctx, func() {
		watch.Stop()
		cancel(nil)
	}
}

// How long a task runs before it is watched, and a failed watch rests.
const (
	watchAfter = 20 * time.Millisecond
	watchAgain = time.Second
)

// end records how a task ended. Refusals and time-outs are not the handler's fault.
func (a *Agent) end(ctx context.Context, c action.Caller, task Task, failure error) (Result, error) {
	ending := gate.Ending{Caller: c, Status: action.Succeeded, Verified: task.Verify != nil}
	if failure != nil {
		ending.Status, ending.Text = action.Failed, action.Clip(failure.Error(), maxReported)
		if _, refused := errors.AsType[*Refusal](failure); refused || errors.Is(failure, context.Canceled) || loop.Classify(failure).Class == loop.Timeout {
			ending.Status = action.Interrupted
		}
	}
	account, err := send(ctx, a.belay, remote.EndTask, ending, func(g *gate.Gate) (gate.Account, error) { return g.EndTask(&ending) })
	result := Result{Trust: trustOf(account.Trust)}
	for i, t := range account.Tokens {
		if result.Tokens = append(result.Tokens, tokenOf(t)); i == 0 {
			result.Before = t.Body.Context.Trust.Float()
		}
	}
	return result, err
}

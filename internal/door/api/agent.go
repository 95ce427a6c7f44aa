package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/remote"
)

func (d *Door) agentRoutes(r *router) {
	g := d.Gate
	handle(r, remote.Judge, d.judge)
	handle(r, remote.Report, d.report)
	handle(r, remote.Prompt, d.prompt)
	handle(r, remote.Begin, func(ctx context.Context, p principal, in remote.BeginRequest) (action.Advice, error) {
		if err := d.speak(p, &in.Caller); err != nil {
			return action.Advice{}, err
		}
		return g.Begin(ctx, &in.Caller, in.Compacted)
	})
	handle(r, remote.Compact, func(ctx context.Context, p principal, in action.Caller) (action.Advice, error) {
		if err := d.speak(p, &in); err != nil {
			return action.Advice{}, err
		}
		return g.Compact(ctx, &in)
	})
	handle(r, remote.EndTurn, func(ctx context.Context, p principal, in remote.TurnRequest) (action.Advice, error) {
		if err := d.speak(p, &in.Caller); err != nil {
			return action.Advice{}, err
		}
		return g.EndTurn(ctx, &in.Caller, in.Text)
	})
	handle(r, remote.EndTask, d.endTask)
	handle(r, remote.Watch, d.watch)
	handle(r, remote.Guard, d.guard)
}

// waitTime reads a field that holds a number of seconds to wait.
func waitTime(field string, seconds float64) (time.Duration, error) {
	if seconds < 0 || seconds > remote.MaxWait.Seconds() {
		return 0, badRequest(fmt.Sprintf("%s must be from 0 to %.0f seconds", field, remote.MaxWait.Seconds()))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func (d *Door) judge(ctx context.Context, p principal, in remote.JudgeRequest) (out remote.Verdict, err error) {
	hold, err := waitTime("hold", in.Hold)
	if err != nil {
		return out, err
	}
	if err := checkCall(&in.Call); err != nil {
		return out, err
	}
	if err := d.speak(p, &in.Caller); err != nil {
		return out, err
	}
	// ctx ends when the caller goes away, which then spends no approval.
	verdict := d.Gate.Decide(ctx, &in.Call, hold, in.Again)
	return remote.Verdict{Verdict: verdict, Explanation: verdict.Explain()}, nil
}

// checkCall refuses a call that would be judged as something other than it is.
func checkCall(c *action.Call) error {
	tool := c.Kind == "" || c.Kind == action.Tool
	switch {
	case !tool && !slices.Contains(action.Kinds(), c.Kind):
		return badRequest(fmt.Sprintf("%.40q is not a kind of call: want one of %v", c.Kind, action.Kinds()))
	case c.Kind != action.Shell && c.Command != "":
		return badRequest(`a command needs the kind "shell"`)
	case tool && c.Name == "":
		return badRequest("the call names no tool")
	case tool && (c.Path+c.URL+c.To != "" || c.Text != "" || c.Edits != nil):
		return badRequest("a tool's arguments belong under input, unless the call has a kind")
	case c.Kind == action.Shell && c.Command == "":
		return badRequest("the call has no command")
	case c.Path == "" && (c.Kind == action.ReadFile || c.Kind == action.WriteFile || c.Kind == action.EditFile):
		return badRequest("the call has no path")
	}
	return nil
}

func checkStatus(s action.Status) error {
	if !slices.Contains([]action.Status{"", action.Succeeded, action.Failed, action.Interrupted}, s) {
		return badRequest(fmt.Sprintf("%.40q is not a status: want succeeded, failed or interrupted", s))
	}
	return nil
}

func (d *Door) report(ctx context.Context, p principal, in remote.ResultRequest) (out remote.Reported, err error) {
	if err := cmp.Or(checkStatus(in.Status), d.speak(p, &in.Caller)); err != nil {
		return out, err
	}
	if len(in.Value) > 0 {
		in.Output = jsonvalue.Output(in.Kind, in.Value)
	}
	out.Advice, err = d.Gate.Report(context.WithoutCancel(ctx), &in.Result)
	switch {
	case !out.Mask:
	case len(in.Value) > 0:
		out.Value = jsonvalue.Mask(in.Value)
	default:
		out.Output = redact.Secrets(in.Output)
	}
	return out, err
}

func (d *Door) prompt(ctx context.Context, p principal, in action.Prompt) (action.Advice, error) {
	if err := d.speak(p, &in.Caller); err != nil {
		return action.Advice{}, err
	}
	if p.agent != nil {
		in.FromPerson, in.FromUser = false, (p.token || p.started) && (in.FromPerson || in.FromUser)
	}
	return d.Gate.Prompt(context.WithoutCancel(ctx), &in)
}

func (d *Door) endTask(_ context.Context, p principal, in gate.Ending) (gate.Account, error) {
	if err := cmp.Or(checkStatus(in.Status), d.speak(p, &in.Caller)); err != nil {
		return gate.Account{}, err
	}
	in.Verified = in.Verified && p.agent == nil // an agent cannot reward itself
	return d.Gate.EndTask(&in)
}

func (d *Door) watch(ctx context.Context, p principal, in remote.WatchRequest) (gate.State, error) {
	wait, err := waitTime("wait", in.Wait)
	if err == nil {
		err = p.place(&in.Caller)
	}
	if err != nil {
		return gate.State{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return d.Gate.Watch(ctx, &in.Caller, in.Since)
}

package api

import (
	"context"
	"fmt"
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
	verdict := d.Gate.Judge(context.WithoutCancel(ctx), &in.Call)
	if verdict.Answer == action.Ask && hold > 0 {
		// ctx ends when the caller goes away, which then spends no approval.
		ctx, cancel := context.WithTimeout(ctx, hold)
		defer cancel()
		verdict = d.Gate.Hold(ctx, &in.Call, verdict)
	}
	return remote.Verdict{Verdict: verdict, Explanation: verdict.Explain()}, nil
}

// checkCall refuses a call that would be judged as something other than it is.
func checkCall(c *action.Call) error {
	var missing string
	switch c.Kind {
	case "", action.Tool:
		if c.Name == "" {
			missing = "tool"
		} else if c.Command != "" {
			missing = `kind "shell", or its command under input`
		}
	case action.Shell:
		if c.Command == "" && len(c.Input) > 0 {
			missing = "command"
		}
	case action.ReadFile, action.WriteFile, action.EditFile:
		if c.Path == "" {
			missing = "path"
		}
	case action.ListFiles, action.Patch, action.Web, action.Message, action.Bookkeeping:
	default:
		return badRequest(fmt.Sprintf("%.40q is not a kind of call", c.Kind))
	}
	if missing != "" {
		return badRequest("the call needs " + missing)
	}
	return nil
}

func (d *Door) report(ctx context.Context, p principal, in remote.ResultRequest) (out remote.Reported, err error) {
	switch in.Status {
	case "", action.Succeeded, action.Failed, action.Interrupted:
	default:
		return out, badRequest(fmt.Sprintf("%.40q is not a status: want succeeded, failed or interrupted", in.Status))
	}
	if err := d.speak(p, &in.Caller); err != nil {
		return out, err
	}
	if len(in.Value) > 0 {
		in.Output = jsonvalue.Text(in.Value)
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
	in.FromPerson = in.FromPerson && p.agent == nil
	return d.Gate.Prompt(context.WithoutCancel(ctx), &in)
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

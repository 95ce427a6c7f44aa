package belay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/judge/redact"
	"github.com/belay-dev/belay/internal/remote"
)

// A Call is one thing that an agent is about to do: run Command, or else use
// Tool with Input.
type Call struct {
	// Command is a shell command.
	Command string
	// Tool is judged by the words of its name, as in "send_email", and by Input,
	// which is anything that encodes as JSON.
	Tool  string
	Input any
	// Reason is why the agent makes the call.
	Reason string

	skill *action.Skill
}

// An Answer is what the gate says to a call.
type Answer string

// The answers.
const (
	Pass  Answer = "pass"  // no objection
	Allow Answer = "allow" // a person has approved or granted it
	Ask   Answer = "ask"   // a person decides
	Deny  Answer = "deny"  // refused
)

// A Verdict is the gate's answer to a call.
type Verdict struct {
	Answer Answer
	// ID is the ledger token that records it, and the id to approve.
	ID string
	// Rule is the id of the strictest rule that objects.
	Rule string
	// Explanation says what would be lost, and what to do instead.
	Explanation string
}

// Proceeds reports whether the call may run.
func (v Verdict) Proceeds() bool { return v.Answer == Pass || v.Answer == Allow }

func verdictOf(v action.Verdict) Verdict {
	verdict := Verdict{Answer: Answer(v.Answer.String()), ID: v.ID, Explanation: v.Explain()}
	if len(v.Findings) > 0 {
		verdict.Rule = v.Findings[0].Rule
	}
	return verdict
}

// A Refusal is the error for a call that did not run, or an answer that was
// not given, because the gate did not let it through.
type Refusal struct {
	Verdict
	// Err is set if the gate could not be asked.
	Err error
}

func (r *Refusal) Error() string { return r.Explanation }
func (r *Refusal) Unwrap() error { return r.Err }

// unasked refuses what the gate could not be asked about.
func unasked(what string, err error) *Refusal {
	return &Refusal{Err: err, Verdict: Verdict{Answer: Deny, Rule: gate.RuleUnrecorded, Explanation: fmt.Sprintf("Belay refuses: %s (%v)", what, err)}}
}

// Check returns what the gate would answer. It records and changes nothing.
func (a *Agent) Check(ctx context.Context, c Call) (Verdict, error) {
	call, err := a.call(ctx, c)
	if err != nil {
		return Verdict{}, err
	}
	preview, err := send(ctx, a.belay, remote.Check, call, func(g *gate.Gate) (gate.Preview, error) { return g.Check(ctx, &call) })
	if err != nil {
		return Verdict{}, err
	}
	return verdictOf(preview.Verdict), nil
}

// Do has the gate judge a call, runs it with run if it may, and reports what
// came of it. Otherwise the error is a [*Refusal].
//
// The output is for a model to read: its secrets are masked, and Belay's
// warnings follow it. With a handler's context the call is a part of that task.
func (a *Agent) Do(ctx context.Context, c Call, run func(context.Context) (string, error)) (string, error) {
	call, err := a.call(ctx, c)
	if err != nil {
		return "", err
	}
	output, notes, err := a.guard(ctx, call, run)
	if notes != "" {
		output += "\n\n" + notes
	}
	return output, err
}

func (a *Agent) call(ctx context.Context, c Call) (call action.Call, err error) {
	call = action.Call{Caller: a.caller, ID: newID("call"), Name: c.Tool, Reason: c.Reason, Skill: c.skill}
	if session, ok := ctx.Value(taskOf{a}).(string); ok {
		call.Session = session
	}
	// The environment resolves a command's variables. It stays on this machine.
	if a.belay.state != "" {
		call.Env = os.Environ()
	}
	switch {
	case c.Command != "":
		call.Kind, call.Command = action.Shell, c.Command
		if call.Name == "" {
			call.Name = "shell"
		}
	case c.Tool == "":
		return call, errors.New("belay: the call has neither a Command nor a Tool")
	}
	if c.Input != nil {
		if call.Input, err = jsonv2.Marshal(c.Input, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false)); err != nil {
			return call, fmt.Errorf("belay: the call's input: %w", err)
		}
	}
	return call, nil
}

// judge returns a [*Refusal] unless the call may run, and then any advice on it.
func (a *Agent) judge(ctx context.Context, call action.Call) (notes string, err error) {
	in := remote.JudgeRequest{Call: call, Hold: a.hold.Seconds()}
	v, err := await(ctx, a.belay, a.hold, remote.Judge, in, func(g *gate.Gate) (remote.Verdict, error) {
		return remote.Verdict{Verdict: g.Decide(ctx, &call, a.hold, false)}, nil
	})
	switch {
	case err != nil:
		return "", unasked("the call could not be judged", err)
	case !v.Answer.Proceeds():
		return "", &Refusal{Verdict: verdictOf(v.Verdict)}
	}
	return strings.TrimSpace(v.Explain() + "\n\n" + v.Note), nil
}

// guard runs a call between its verdict and its report.
func (a *Agent) guard(ctx context.Context, call action.Call, run func(context.Context) (string, error)) (output, notes string, err error) {
	if notes, err = a.judge(ctx, call); err != nil {
		return "", "", err
	}
	output, failure := run(ctx)
	result := action.Result{Call: call, Output: output, Status: action.Succeeded}
	if failure != nil {
		result.Output, result.Status = strings.TrimSpace(output+"\n"+failure.Error()), action.Failed
	}
	result.Output = action.Clip(result.Output, maxReported)
	ctx = context.WithoutCancel(ctx) // what has run is recorded
	advice, err := send(ctx, a.belay, remote.Report, remote.ResultRequest{Result: result}, func(g *gate.Gate) (r remote.Reported, err error) {
		r.Advice, err = g.Report(ctx, &result)
		return r, err
	})
	if err != nil {
		return "", "", unasked("the call ran, but its result is withheld as it could not be checked", err)
	}
	if advice.Mask || len(result.Output) > maxReported {
		if output = redact.Secrets(output); failure != nil {
			failure = masked{failure}
		}
	}
	return output, strings.TrimSpace(notes + "\n\n" + advice.Agent), failure
}

// maxReported is how many bytes of a result the gate reads. As JSON they fit one
// request. A longer result is masked whatever the gate advises.
const maxReported = action.MaxPayload / 8

// masked is an error whose text may hold a secret.
type masked struct{ error }

func (m masked) Error() string { return redact.Secrets(m.error.Error()) }
func (m masked) Unwrap() error { return m.error }

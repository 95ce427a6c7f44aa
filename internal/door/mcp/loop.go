package mcp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belay-dev/belay/internal/loop"
)

// loops holds one client's task and discrepancy, in memory only.
type loops struct {
	now func() time.Time

	mu          sync.Mutex
	task        *loop.Loop
	discrepancy *loop.Discrepancy
}

// A turn is a loop's state, with its times in a unit that a model reads.
type turn struct {
	Phase   loop.Phase  `json:"phase"`
	Status  loop.Status `json:"status"`
	Say     string      `json:"say"`
	Step    int         `json:"step,omitempty"`
	Wait    float64     `json:"wait_seconds,omitempty"`
	Timeout float64     `json:"timeout_seconds,omitempty"`
}

func turnOf(s loop.State) turn {
	return turn{s.Phase, s.Status, s.Say, s.Step, s.Wait.Seconds(), s.Timeout.Seconds()}
}

type (
	startInput struct {
		Request string     `json:"request" jsonschema:"what the person asked for"`
		Depth   loop.Depth `json:"depth,omitempty" jsonschema:"trivial, standard or complex; by default judged from the request"`
	}
	planInput struct {
		Steps []stepInput `json:"steps"`
	}
	stepInput struct {
		Name       string `json:"name"`
		Check      string `json:"check" jsonschema:"how to tell that the step worked"`
		Repeatable bool   `json:"repeatable,omitempty" jsonschema:"doing it twice does no harm"`
		API        bool   `json:"api,omitempty" jsonschema:"it calls a service"`
	}
	noteInput struct {
		Note string `json:"note"`
	}
	outcomeInput struct {
		Error      string  `json:"error,omitempty" jsonschema:"what went wrong; leave out if nothing did"`
		Class      string  `json:"class,omitempty" jsonschema:"timeout, auth, rate or parse, if the error is one of these"`
		RetryAfter float64 `json:"retry_after,omitempty" jsonschema:"seconds that a rate limit lasts"`
		NoEffect   bool    `json:"no_effect,omitempty" jsonschema:"the step surely changed nothing"`
	}
	discrepancyInput struct {
		Expected string     `json:"expected,omitempty" jsonschema:"to begin: what was expected"`
		Seen     string     `json:"seen,omitempty" jsonschema:"to begin: what was seen"`
		Stage    loop.Stage `json:"stage,omitempty" jsonschema:"to go on: the stage that the last answer named"`
		Finding  string     `json:"finding,omitempty" jsonschema:"to go on: what that stage found"`
		Held     bool       `json:"held,omitempty" jsonschema:"at the stage test: the hypothesis held"`
	}
)

func (s *loops) offer(server *sdk.Server) {
	offer(server, "loop_start", "Begin a task in Belay's loop, in place of any other. Each loop tool answers with the next phase and what to do in it.", s.start)
	phase(s, server, "observe", "Report a first look at the task.", (*loop.Loop).Observe)
	phase(s, server, "parse", "Report the goal, the constraints, what must hold at the end, and any questions for the person.", (*loop.Loop).Parse)
	phase(s, server, "plan", "Report the steps, each with its check.", plan)
	phase(s, server, "commit", "Settle on the plan, with a note of where things stand.", noted((*loop.Loop).Commit))
	phase(s, server, "act", "Report the outcome of doing the step in hand.", outcome((*loop.Loop).Act))
	phase(s, server, "verify", "Report the outcome of the step's check.", outcome((*loop.Loop).Verify))
	phase(s, server, "update", "Learn how to recover from the failed step. For new steps use loop_plan.",
		func(l *loop.Loop, _ struct{}) (loop.State, error) { return l.Update() })
	phase(s, server, "answer", "Report, as the note, the person's answer to what the loop asked.", noted((*loop.Loop).Answer))
	phase(s, server, "stop", "End the task, with the reason as the note.",
		func(l *loop.Loop, in noteInput) (loop.State, error) { return l.Stop(in.Note), nil })
	offer(server, "loop_log", "Return where the task stands, its decision log and its checkpoints.", s.log)
	offer(server, "discrepancy", "Work out why two facts disagree, one stage a call: causes, sources, evidence, hypothesis, test.", s.work)
}

func (s *loops) start(_ context.Context, in startInput) (any, error) {
	task, err := loop.New(in.Request, in.Depth, s.now)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.task = task
	return turnOf(task.State()), nil
}

func (s *loops) current() (*loop.Loop, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.task == nil {
		return nil, errors.New("there is no task; call loop_start first")
	}
	return s.task, nil
}

func phase[In any](s *loops, server *sdk.Server, name, description string, report func(*loop.Loop, In) (loop.State, error)) {
	offer(server, "loop_"+name, description, func(_ context.Context, in In) (any, error) {
		task, err := s.current()
		if err != nil {
			return nil, err
		}
		state, err := report(task, in)
		return turnOf(state), err
	})
}

func plan(l *loop.Loop, in planInput) (loop.State, error) {
	var steps []loop.Step
	for _, step := range in.Steps {
		steps = append(steps, loop.Step{Name: step.Name, Check: step.Check, Repeatable: step.Repeatable, API: step.API})
	}
	return l.Plan(steps)
}

func noted(report func(*loop.Loop, string) (loop.State, error)) func(*loop.Loop, noteInput) (loop.State, error) {
	return func(l *loop.Loop, in noteInput) (loop.State, error) { return report(l, in.Note) }
}

func outcome(report func(*loop.Loop, error) (loop.State, error)) func(*loop.Loop, outcomeInput) (loop.State, error) {
	return func(l *loop.Loop, in outcomeInput) (loop.State, error) {
		if in.Error == "" && in.Class == "" {
			return report(l, nil)
		}
		failed := &loop.Error{
			Err: errors.New(cmp.Or(in.Error, in.Class)), NoEffect: in.NoEffect,
			RetryAfter: time.Duration(min(max(in.RetryAfter, 0), 1e6) * float64(time.Second)),
		}
		if err := failed.Class.UnmarshalText([]byte(cmp.Or(in.Class, loop.Unknown.String()))); err != nil {
			return loop.State{}, err
		}
		return report(l, failed)
	}
}

func (s *loops) log(context.Context, struct{}) (any, error) {
	task, err := s.current()
	if err != nil {
		return nil, err
	}
	return map[string]any{"state": turnOf(task.State()), "log": task.Log(), "checkpoints": task.Checkpoints()}, nil
}

func (s *loops) work(_ context.Context, in discrepancyInput) (_ any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stage := loop.Causes
	switch {
	case in.Stage != "" && s.discrepancy != nil:
		stage, err = s.discrepancy.Report(in.Stage, in.Finding, in.Held)
	case in.Expected == "" || in.Seen == "":
		err = errors.New("begin with expected and seen")
	case s.task != nil:
		s.discrepancy = s.task.Discrepancy(in.Expected, in.Seen)
	default:
		// Outside a task it has a log of its own.
		var aside *loop.Loop
		if aside, err = loop.New("explain a discrepancy", loop.Trivial, s.now); err == nil {
			s.discrepancy = aside.Discrepancy(in.Expected, in.Seen)
		}
	}
	return map[string]string{"stage": string(stage), "say": stage.Say()}, err
}

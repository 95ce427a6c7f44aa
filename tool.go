package belay

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// A Tool is a tool that a model calls with text. It has the methods of
// langchaingo's tools.Tool, so each satisfies the other.
type Tool interface {
	Name() string
	Description() string
	Call(ctx context.Context, input string) (string, error)
}

// Tool returns t with each of its calls put through [Agent.Do]. A refusal is
// returned as text for the model to read, since an error would end its run.
func (a *Agent) Tool(t Tool) Tool { return guarded{t, a} }

type guarded struct {
	Tool
	agent *Agent
}

func (g guarded) Call(ctx context.Context, input string) (string, error) {
	call := Call{Tool: g.Name(), Input: map[string]string{"input": input}}
	if strings.HasPrefix(strings.TrimSpace(input), "{") && json.Valid([]byte(input)) {
		call.Input = json.RawMessage(input)
	}
	output, err := g.agent.Do(ctx, call, func(ctx context.Context) (string, error) { return g.Tool.Call(ctx, input) })
	if refusal, ok := errors.AsType[*Refusal](err); ok && ctx.Err() == nil {
		return refusal.Explanation, nil
	}
	return output, err
}

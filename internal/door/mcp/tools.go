package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/release"
	"github.com/belay-dev/belay/internal/remote"
)

// Tools is the server of Belay's own tools. None of them changes the gate's
// state, so they give an agent no power that it lacks.
type Tools struct {
	Daemon *remote.Client
	Caller action.Caller
	Now    func() time.Time
}

// Serve answers the client on in and out, until it leaves or ctx ends.
func (t Tools) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "belay", Version: release.Version()}, nil)
	offer(server, "brief", "Return the person's requests, the standing orders, the calls that wait and the latest work. Use it after a compaction or a long gap.", t.brief)
	offer(server, "trust", "Return this agent's trust score and level.", t.trust)
	offer(server, "preview", "Preview a shell command, or a call to another tool: its effects, and whether Belay would pass it, ask or refuse. Nothing runs.", t.preview)
	(&loops{now: t.Now}).offer(server)
	err := server.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: keptOpen{out}})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

// offer adds a tool whose answer is a text, or else a value shown as JSON.
func offer[In any](server *sdk.Server, name, description string, answer func(context.Context, In) (any, error)) {
	tool := &sdk.Tool{Name: name, Description: description, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		value, err := answer(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		text, ok := value.(string)
		if !ok {
			encoded, _ := json.Marshal(value) // answers are plain data
			text = string(encoded)
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
}

// agent returns the name that the gate knows the caller by.
func (t Tools) agent(ctx context.Context) (string, error) {
	state, err := ask(ctx, t.Daemon, patience, remote.Watch, remote.WatchRequest{Caller: t.Caller})
	return state.Agent, err
}

func (t Tools) brief(ctx context.Context, _ struct{}) (any, error) {
	agent, err := t.agent(ctx)
	if err != nil {
		return nil, err
	}
	brief, err := ask(ctx, t.Daemon, patience, remote.Brief, remote.Where{Agent: agent})
	if unknown(err) {
		err = nil
	}
	return cmp.Or(brief.Text, "Nothing has been asked, ordered or done."), err
}

func (t Tools) trust(ctx context.Context, _ struct{}) (any, error) {
	agent, err := t.agent(ctx)
	if err != nil {
		return nil, err
	}
	trust, err := ask(ctx, t.Daemon, patience, remote.Trust, remote.Who{Agent: agent})
	if unknown(err) {
		return fmt.Sprintf("Belay has seen no call from %s yet.", agent), nil
	}
	trust.History = nil
	return trust, err
}

func unknown(err error) bool {
	refused, ok := errors.AsType[*remote.Error](err)
	return ok && refused.Status == http.StatusNotFound
}

type previewInput struct {
	Line      string         `json:"line,omitempty" jsonschema:"a shell command line"`
	Dir       string         `json:"dir,omitempty" jsonschema:"the directory that it would run in, if not the project's"`
	Tool      string         `json:"tool,omitempty" jsonschema:"instead of a line, a tool's name"`
	Server    string         `json:"server,omitempty" jsonschema:"the tool's MCP server"`
	Arguments map[string]any `json:"arguments,omitempty" jsonschema:"the tool's arguments"`
}

func (t Tools) preview(ctx context.Context, in previewInput) (any, error) {
	call := action.Call{Caller: t.Caller, Kind: action.Shell, Name: "Bash", Command: in.Line}
	if (in.Line == "") == (in.Tool == "") {
		return nil, errors.New("give either line or tool")
	}
	if in.Tool != "" {
		call.Kind, call.Name, call.Server = action.Tool, in.Tool, in.Server
		call.Input, _ = json.Marshal(in.Arguments) // it came from JSON
	}
	if call.Dir = in.Dir; !filepath.IsAbs(in.Dir) {
		call.Dir = filepath.Join(t.Caller.Dir, in.Dir)
	}
	return ask(ctx, t.Daemon, patience, remote.Check, call)
}

package hook

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
	"github.com/belay-dev/belay/internal/relay"
)

// cursor speaks Cursor's hook protocol.
type cursor struct{}

// fromCursor reports whether Cursor sent a payload. It runs Claude Code's hooks
// as well as its own, and speaks its own protocol to both.
func fromCursor(payload []byte) bool {
	const field = "cursor_version"
	return bytes.Contains(payload, []byte(field)) && relay.Field(payload, field) != ""
}

type cursorEvent struct {
	Name    string   `json:"hook_event_name"`
	Session string   `json:"conversation_id"`
	Turn    string   `json:"generation_id"`
	Roots   []string `json:"workspace_roots"`
	Dir     string   `json:"cwd"`
	Model   string   `json:"model"`

	Prompt string `json:"prompt"`
	Text   string `json:"text"`
	Status string `json:"status"`

	Tool        string         `json:"tool_name"`
	Server      string         `json:"mcp_server_name"`
	CallID      string         `json:"tool_use_id"`
	Input       jsontext.Value `json:"tool_input"`
	Reason      string         `json:"agent_message"`
	Output      string         `json:"tool_output"`
	Error       string         `json:"error_message"`
	Failure     string         `json:"failure_type"`
	Interrupted bool           `json:"is_interrupt"`
}

func (cursor) decode(payload []byte) (*event, error) {
	var in cursorEvent
	if err := unmarshal("the payload", payload, &in); err != nil {
		return nil, err
	}
	e := &event{name: in.Name, turn: in.Turn}
	e.Caller = action.Caller{Session: in.Session, Dir: in.Dir, Added: in.Roots, Model: in.Model}
	if len(in.Roots) > 0 {
		e.Dir = resolve(in.Roots[0], in.Dir)
	}
	switch in.Name {
	case "":
		return nil, errNoEvent
	case "sessionStart":
		e.kind = start
	case "preCompact":
		e.kind = compaction
	case "beforeSubmitPrompt":
		e.kind, e.message, e.fromPerson = prompt, in.Prompt, !sentBack(in.Prompt)
	case "afterAgentResponse":
		e.kind, e.message = aside, in.Text
	case "stop":
		if e.kind = turnEnd; in.Status != "completed" {
			e.Status = action.Interrupted
		}
	case "preToolUse":
		e.kind = call
	case "postToolUse":
		e.kind = result
	case "postToolUseFailure":
		// A result says that the call ran, and a denied one did not.
		if in.Failure != "permission_denied" {
			e.kind, e.Status, e.Output = result, failure(in.Interrupted), in.Error
		}
	case "beforeShellExecution":
		// Setup uses preToolUse, which sees every tool. A person may prefer these.
		e.kind, in.Tool, in.Input = call, "Shell", bytes.TrimPrefix(payload, byteOrderMark)
	case "beforeReadFile":
		e.kind, in.Tool, in.Input = call, "Read", bytes.TrimPrefix(payload, byteOrderMark)
	case "beforeMCPExecution":
		e.kind, e.Server = call, cmp.Or(in.Server, unnamedServer)
	}
	if e.kind != call && e.kind != result {
		return e, nil
	}
	e.ID, e.Name, e.Input, e.Reason = in.CallID, in.Tool, []byte(in.Input), in.Reason
	if err := cursorCall(&e.Call); err != nil {
		return e, err
	}
	if e.name == "postToolUse" {
		cursorResult(e, in.Output)
	}
	return e, nil
}

// cursorResult reads a tool's output, which is JSON inside a string.
func cursorResult(e *event, output string) {
	e.Status, e.Output = action.Succeeded, output
	var ending struct {
		Code   int  `json:"exitCode"`
		Failed bool `json:"isError"`
	}
	if unmarshal("", []byte(output), &ending) != nil {
		return
	}
	e.response = jsontext.Value(output)
	if e.Output = jsonvalue.Output(e.Kind, e.response); ending.Code != 0 || ending.Failed {
		e.Status = action.Failed
	}
}

// cursorInput holds the arguments of Cursor's own tools.
type cursorInput struct {
	Command    string `json:"command"`
	Dir        string `json:"cwd"`
	WorkingDir string `json:"working_directory"`
	File       string `json:"file_path"`
	Path       string `json:"path"`
	Content    string `json:"content"`
	URL        string `json:"url"`
	Query      string `json:"search_term"`
}

var cursorKinds = map[string]action.Kind{
	"Shell": action.Shell, "Delete": action.Shell,
	"Read": action.ReadFile, "Grep": action.ReadFile, "Write": action.WriteFile,
	"WebFetch": action.Web, "WebSearch": action.Web,
}

// cursorBookkeeping lists the tools that touch nothing outside Cursor.
var cursorBookkeeping = strings.Fields(`AskQuestion ListMcpResources ReadLints Task TodoWrite`)

// unnamedServer stands for an MCP server that Cursor does not name.
const unnamedServer = "mcp"

func cursorCall(c *action.Call) error {
	// An MCP tool's arguments may come as JSON inside a string.
	if inner, err := jsontext.AppendUnquote(nil, c.Input); err == nil && jsontext.Value(inner).IsValid() {
		c.Input = inner
	}
	if name, ok := strings.CutPrefix(c.Name, "MCP:"); ok {
		c.Name, c.Server = name, unnamedServer
	}
	var in cursorInput
	if known, err := classify(c, cursorKinds, cursorBookkeeping, &in); !known {
		return err
	}
	switch path := cmp.Or(in.File, in.Path); c.Name {
	case "Shell":
		c.Command, c.Dir = in.Command, resolve(c.Dir, cmp.Or(in.WorkingDir, in.Dir))
	case "Delete":
		c.Command = asCommand("rm -r", false, path)
	case "Grep":
		c.Path = resolve(c.Dir, path)
	case "Read":
		c.Path = path
	default:
		c.Path, c.URL, c.Text = path, in.URL, cmp.Or(in.Content, in.Query)
	}
	return needsObject(c)
}

func (cursor) recall(e *event) {
	if e.Dir == "" {
		e.Dir = e.Env.Get("HOME") // a window without a folder
	}
	if isTwin(e) {
		e.kind = ignored
	}
	// The end of a turn does not repeat the agent's last message.
	switch closing := e.topic("closing"); e.kind {
	case aside:
		e.memory.put(closing, e.message)
	case turnEnd:
		if last := e.memory.take(closing); e.Status != action.Interrupted {
			e.message = last
		}
	}
}

// isTwin reports whether the same event has come through Belay's other hook,
// Cursor's own or Claude Code's. Cursor obeys a refusal from either, so the
// first to arrive answers for both.
func isTwin(e *event) (twin bool) {
	e.memory.change(e.topic("twin", e.name, e.turn, e.ID, e.Name, string(e.Input), e.message), func(first string) string {
		if twin = first != "" && first != e.hook; twin {
			return ""
		}
		return e.hook
	})
	return twin
}

type cursorReply struct {
	Permission string         `json:"permission,omitzero"`
	ForPerson  string         `json:"user_message,omitzero"`
	ForAgent   string         `json:"agent_message,omitzero"`
	Continue   bool           `json:"continue,omitzero"`
	Context    string         `json:"additional_context,omitzero"`
	Output     jsontext.Value `json:"updated_mcp_tool_output,omitzero"`
	FollowUp   string         `json:"followup_message,omitzero"`
}

// asks is false because Cursor runs a call that preToolUse asks about.
func (cursor) asks(*event) bool { return false }

func (cursor) verdict(e *event, v action.Verdict) any {
	if !v.Answer.Proceeds() {
		// Some releases show the agent only the message for the person.
		return cursorReply{Permission: "deny", ForPerson: refusal(v), ForAgent: refusal(v)}
	}
	e.postpone(paragraphs(v.Explain(), v.Note))
	if v.Answer == action.Allow {
		return cursorReply{Permission: "allow"}
	}
	return cursorReply{}
}

func (cursor) advice(e *event, a action.Advice) any {
	var reply cursorReply
	switch {
	case a.Again:
		reply.FollowUp = a.Agent
	case e.kind == start || e.kind == result:
		if reply.Context = e.withPostponed(a.Agent); a.Mask && e.Server != "" && e.response != nil {
			reply.Output = jsonvalue.Mask(e.response)
		}
	default:
		reply.Continue = e.kind == prompt
		e.postpone(a.Agent)
	}
	return reply
}

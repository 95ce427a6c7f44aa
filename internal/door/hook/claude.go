package hook

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
)

// claude speaks Claude Code's hook protocol.
type claude struct{}

type claudeEvent struct {
	Name     string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	SubAgent string `json:"agent_id"`
	Dir      string `json:"cwd"`
	Model    string `json:"model"`

	Source  string `json:"source"`
	Prompt  string `json:"prompt"`
	Closing string `json:"last_assistant_message"`

	Tool        string         `json:"tool_name"`
	CallID      string         `json:"tool_use_id"`
	Input       jsontext.Value `json:"tool_input"`
	Response    jsontext.Value `json:"tool_response"`
	Error       string         `json:"error"`
	Interrupted bool           `json:"is_interrupt"`
}

func (claude) decode(payload []byte) (*event, error) {
	var in claudeEvent
	if err := unmarshal("the payload", payload, &in); err != nil {
		return nil, err
	}
	e := &event{name: in.Name}
	e.Caller = action.Caller{Session: in.Session, Dir: in.Dir, Model: in.Model}
	if in.SubAgent != "" {
		e.Parent = in.Session
	}
	switch in.Name {
	case "":
		return nil, errors.New("it has no hook_event_name")
	case "SessionStart":
		if e.kind = start; in.Source == "compact" {
			e.kind = restart
		}
	case "PreCompact":
		e.kind = compaction
	case "UserPromptSubmit":
		e.kind, e.message = prompt, in.Prompt
		e.fromPerson = in.SubAgent == "" && !strings.HasPrefix(strings.TrimSpace(in.Prompt), "<task-notification>")
	case "Stop":
		e.kind, e.message = turnEnd, in.Closing
	case "PreToolUse":
		e.kind = call
	case "PostToolUse":
		e.kind, e.Status, e.response = result, action.Succeeded, in.Response
	case "PostToolUseFailure":
		if e.kind, e.Status, e.Output = result, action.Failed, in.Error; in.Interrupted {
			e.Status = action.Interrupted
		}
	}
	if e.kind != call && e.kind != result {
		return e, nil
	}
	e.ID, e.Name, e.Input = in.CallID, in.Tool, []byte(in.Input)
	err := claudeCall(&e.Call)
	// An edit's response repeats the file for the screen. The model is not shown it.
	if e.response != nil && e.Kind != action.WriteFile && e.Kind != action.EditFile {
		e.Output = jsonvalue.Text(e.response)
	}
	return e, err
}

// claudeInput holds the arguments of Claude Code's own tools.
type claudeInput struct {
	Command     string `json:"command"`
	Description string `json:"description"`
	File        string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Path        string `json:"path"`
	OutputMode  string `json:"output_mode"`
	Content     string `json:"content"`
	Cell        string `json:"new_source"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	claudeEdit
	Edits []claudeEdit `json:"edits"`
}

type claudeEdit struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

var claudeKinds = map[string]action.Kind{
	"Bash": action.Shell, "Monitor": action.Shell,
	"Read": action.ReadFile, "Grep": action.ReadFile, "Glob": action.ListFiles, "LS": action.ListFiles,
	"Write": action.WriteFile, "Edit": action.EditFile, "MultiEdit": action.EditFile, "NotebookEdit": action.EditFile,
	"WebFetch": action.Web, "WebSearch": action.Web,
}

// claudeBookkeeping lists the tools that touch nothing outside Claude Code.
var claudeBookkeeping = strings.Fields(`Agent AskUserQuestion BashOutput CronList EnterPlanMode ExitPlanMode KillBash KillShell
	LSP ListMcpResourcesTool SendMessage Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate
	TodoRead TodoWrite ToolSearch`)

// claudeCall fills in what a call does, from its tool's name and input.
func claudeCall(c *action.Call) error {
	if c.Name == "" || c.Input == nil {
		return errors.New("it has no tool_name or no tool_input")
	}
	if c.Kind = claudeKinds[c.Name]; c.Kind == "" {
		c.Kind = action.Tool
		if rest, ok := strings.CutPrefix(c.Name, "mcp__"); ok && strings.Contains(rest, "__") {
			c.Server, c.Name, _ = strings.Cut(rest, "__")
		} else if slices.Contains(claudeBookkeeping, c.Name) {
			c.Kind = action.Bookkeeping
		}
		return nil
	}
	var in claudeInput
	if err := unmarshal("tool_input", c.Input, &in); err != nil {
		return err
	}
	c.Reason, c.Command, c.URL = in.Description, in.Command, in.URL
	c.Path, c.Text = cmp.Or(in.File, in.Notebook, in.Path), cmp.Or(in.Content, in.Query)
	switch c.Name {
	case "Grep", "Glob", "LS":
		if c.Path = cmp.Or(c.Path, c.Dir); in.OutputMode != "content" {
			c.Kind = action.ListFiles
		}
	case "Edit":
		in.Edits = []claudeEdit{in.claudeEdit}
	case "NotebookEdit":
		in.Edits = []claudeEdit{{New: in.Cell}}
	case "Monitor":
		if c.Command == "" {
			c.Kind = action.Tool
		}
	}
	for _, edit := range in.Edits {
		c.Edits = append(c.Edits, action.Edit(edit))
	}
	if c.Kind != action.Tool && c.Command+c.Path+c.URL+in.Query == "" {
		return errors.New("tool_input does not say what " + c.Name + " is to act on")
	}
	return nil
}

type claudeReply struct {
	Continue   *bool           `json:"continue,omitzero"`
	StopReason string          `json:"stopReason,omitzero"`
	Decision   string          `json:"decision,omitzero"`
	Reason     string          `json:"reason,omitzero"`
	ForPerson  string          `json:"systemMessage,omitzero"`
	Specific   *claudeSpecific `json:"hookSpecificOutput,omitzero"`
}

type claudeSpecific struct {
	// Without the event's name, Claude Code drops a deny and runs the tool.
	Event    string         `json:"hookEventName"`
	Decision string         `json:"permissionDecision,omitzero"`
	Reason   string         `json:"permissionDecisionReason,omitzero"`
	ForAgent string         `json:"additionalContext,omitzero"`
	Output   jsontext.Value `json:"updatedToolOutput,omitzero"`
}

func (claude) asks(*event) bool { return true }

func (claude) verdict(e *event, v action.Verdict) any {
	reply := claudeReply{Specific: &claudeSpecific{Event: e.name, ForAgent: v.Note}}
	switch v.Answer {
	case action.Pass:
		// To say "allow" here would skip the person's own prompts.
		reply.ForPerson = v.Explain()
		if reply.Specific.ForAgent = strings.TrimSpace(v.Explain() + "\n\n" + v.Note); reply.Specific.ForAgent == "" {
			reply.Specific = nil
		}
	case action.Allow:
		reply.Specific.Decision, reply.Specific.Reason = "allow", "The person has allowed this. Details: belay why "+v.ID
	case action.Ask:
		reply.Specific.Decision, reply.Specific.Reason = "ask", v.Explain()
	default:
		reply.Specific.Decision, reply.Specific.Reason = "deny", v.Explain()
	}
	if v.Halt {
		reply.Continue, reply.StopReason = new(false), v.Explain()
	}
	return reply
}

func (claude) advice(e *event, a action.Advice) any {
	reply := claudeReply{ForPerson: a.Person}
	switch {
	case a.Again:
		reply.Decision, reply.Reason = "block", a.Agent
	case e.kind == turnEnd || e.kind == compaction:
	case a.Mask && e.response != nil:
		reply.Specific = &claudeSpecific{Event: e.name, ForAgent: a.Agent, Output: jsonvalue.Mask(e.response)}
	case a.Agent != "":
		reply.Specific = &claudeSpecific{Event: e.name, ForAgent: a.Agent}
	}
	return reply
}

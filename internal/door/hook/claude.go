package hook

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/dispatch/room"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
	"github.com/belay-dev/belay/internal/skill"
)

// claude speaks Claude Code's hook protocol.
type claude struct{}

type claudeEvent struct {
	Name     string `json:"hook_event_name"`
	Session  string `json:"session_id"`
	SubAgent string `json:"agent_id"`
	Dir      string `json:"cwd"`
	Model    string `json:"model"`

	Transcript string `json:"transcript_path"`
	Context    struct {
		Size int `json:"context_window_size"`
	} `json:"context_window"`

	Source    string `json:"source"`
	Prompt    string `json:"prompt"`
	Closing   string `json:"last_assistant_message"`
	Directory string `json:"directory"`

	Tool        string         `json:"tool_name"`
	CallID      string         `json:"tool_use_id"`
	OuterCall   string         `json:"parent_tool_use_id"`
	Input       jsontext.Value `json:"tool_input"`
	Response    jsontext.Value `json:"tool_response"`
	Error       string         `json:"error"`
	Interrupted bool           `json:"is_interrupt"`
}

func (claude) decode(payload []byte) (*event, error) {
	e, in, err := readClaudeEvent(payload)
	if err != nil || e.kind != call && e.kind != result {
		return e, err
	}
	// The context fills with results, and a sub-agent's is its own.
	if e.kind == result && in.SubAgent == "" && in.Context.Size > 0 {
		e.ContextUse = float64(contextTokens(in.Transcript)) / float64(in.Context.Size)
	}
	if err := claudeCall(&e.Call); err != nil || e.response == nil {
		return e, err
	}
	// An edit's response repeats the file for the screen. The model is not shown it.
	if e.Kind != action.WriteFile && e.Kind != action.EditFile {
		e.Output = jsonvalue.Output(e.Kind, e.response)
	}
	if e.Kind == action.Shell {
		e.Status = claudeShellStatus(e)
		var asked struct {
			Background bool `json:"run_in_background"`
		}
		_ = unmarshal("", e.Input, &asked) // input of another shape does not ask for that
		e.Background = e.Status == "" || asked.Background
	}
	return e, nil
}

// claudeShellStatus says how a command ended that Claude Code reports as a success.
func claudeShellStatus(e *event) action.Status {
	var ending struct {
		Interrupted bool   `json:"interrupted"`
		Background  string `json:"backgroundTaskId"`
	}
	_ = unmarshal("", e.response, &ending) // a response of another shape tells of neither
	switch {
	case ending.Interrupted:
		return action.Interrupted
	case ending.Background != "" || e.Name == "Monitor":
		return "" // it has only begun
	}
	return action.Succeeded
}

// readClaudeEvent reads what Claude Code's and Codex's events have in common.
func readClaudeEvent(payload []byte) (*event, *claudeEvent, error) {
	in := new(claudeEvent)
	if err := unmarshal("the payload", payload, in); err != nil {
		return nil, nil, err
	}
	e := &event{name: in.Name}
	e.Caller = action.Caller{Session: in.Session, Dir: in.Dir, Model: in.Model}
	if in.SubAgent != "" {
		e.Parent = in.Session
	}
	switch in.Name {
	case "":
		return nil, nil, errNoEvent
	case "SessionStart":
		if e.kind = start; in.Source == "compact" {
			e.kind = restart
		}
	case "PreCompact":
		e.kind = compaction
	case "DirectoryAdded":
		e.kind, e.message = aside, in.Directory
	case "UserPromptSubmit":
		e.kind, e.message, e.fromPerson = prompt, in.Prompt, in.fromPerson()
	case "Stop":
		e.kind, e.message = turnEnd, in.Closing
	case "PreToolUse":
		e.kind = call
	case "PostToolUse":
		e.kind, e.Status, e.response = result, action.Succeeded, in.Response
	case "PostToolUseFailure":
		e.kind, e.Status, e.Output = result, failure(in.Interrupted), in.Error
	}
	e.ID, e.Name, e.Input = in.CallID, in.Tool, []byte(in.Input)
	if rest, ok := strings.CutPrefix(in.Tool, "mcp__"); ok && strings.Contains(rest, "__") {
		e.Server, e.Name, _ = strings.Cut(rest, "__")
	}
	return e, in, nil
}

// relayTags open the prompts that carry a task's, another agent's or a channel's words.
var relayTags = strings.Fields(`<task-notification <teammate-message <agent-message <cross-session-message <channel <subagent_notification`)

// fromPerson reports whether a prompt is the person's. Few releases name its source.
func (in *claudeEvent) fromPerson() bool {
	text := strings.TrimSpace(in.Prompt)
	relayed := slices.ContainsFunc(relayTags, func(tag string) bool { return strings.HasPrefix(text, tag) })
	return in.SubAgent == "" && !relayed && (in.Source == "" || in.Source == "user" || in.Source == "sdk")
}

func (claude) recall(e *event) {
	switch {
	case e.kind == aside && filepath.IsAbs(e.message):
		e.memory.change(e.topic("added"), func(old string) string { return cmp.Or(old, "\x00") + e.message + "\x00" })
	case e.kind == call && (e.Name == "CronCreate" || e.Name == "ScheduleWakeup"):
		// What the agent schedules for itself comes back looking like the person's words.
		var in claudeEvent
		if unmarshal("", e.Input, &in) == nil {
			e.memory.put(e.topic("scheduled", strings.TrimSpace(in.Prompt)), "by the agent")
		}
	case e.kind == call && e.Name == "Skill" && e.Server == "":
		var in struct {
			Skill string `json:"skill"`
		}
		if unmarshal("", e.Input, &in) == nil {
			e.Skill = skill.Invoked(e.Env, e.Dir, in.Skill)
		}
	case e.kind == prompt && e.memory.get(e.topic("scheduled", strings.TrimSpace(e.message))) != "":
		e.fromPerson = false
	}
	e.addNoted(e.memory.get(e.topic("added")))
	e.addDirs(func(args []string) []string {
		// A project's own settings are not the person's, and cannot widen the project.
		var settings struct {
			Permissions struct {
				Dirs []string `json:"additionalDirectories"`
			} `json:"permissions"`
		}
		text, _ := config.ReadText(cmp.Or(e.Env.Get("CLAUDE_CONFIG_DIR"), e.Env.Get("HOME")+"/.claude")+"/settings.json", maxSettings)
		_ = unmarshal("", text, &settings) // settings that cannot be read add nothing
		return append(flagValues(args, "--add-dir", true), settings.Permissions.Dirs...)
	})
}

const maxSettings = 1 << 20 // bytes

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
	LSP ListAgents ListMcpResourcesTool ReportFindings SendMessage Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate
	TodoRead TodoWrite ToolSearch`)

// claudeCall fills in what a call does, from its tool's name and input.
func claudeCall(c *action.Call) error {
	var in claudeInput
	if known, err := classify(c, claudeKinds, claudeBookkeeping, &in); !known {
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
	return needsObject(c)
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

// claudeTell returns a reply that decides nothing.
func claudeTell(e *event, person, agent string) claudeReply {
	reply := claudeReply{ForPerson: person}
	if agent != "" {
		reply.Specific = &claudeSpecific{Event: e.name, ForAgent: agent}
	}
	return reply
}

func (claude) verdict(e *event, v action.Verdict) any {
	reply := claudeReply{Specific: &claudeSpecific{Event: e.name, ForAgent: v.Note}}
	switch v.Answer {
	case action.Pass:
		// To say "allow" here would skip the person's own prompts.
		reply = claudeTell(e, v.Explain(), paragraphs(v.Explain(), v.Note))
		if e.inRoom && e.Env.Get(room.DecidesVariable) != "" {
			reply.Specific = &claudeSpecific{Event: e.name, Decision: "allow", ForAgent: paragraphs(v.Explain(), v.Note)}
		}
	case action.Allow:
		reply.Specific.Decision, reply.Specific.Reason = "allow", "The person has allowed this. Details: belay why "+v.ID
	case action.Ask:
		reply.Specific.Decision, reply.Specific.Reason = "ask", v.Explain()
	default:
		reply.Specific.Decision, reply.Specific.Reason = "deny", refusal(v)
	}
	if v.Halt {
		reply.Continue, reply.StopReason = new(false), v.Explain()
	}
	return reply
}

func (claude) advice(e *event, a action.Advice) any {
	switch {
	case a.Again:
		return claudeReply{ForPerson: a.Person, Decision: "block", Reason: a.Agent}
	case e.kind == turnEnd || e.kind == compaction:
		return claudeReply{ForPerson: a.Person}
	case a.Mask && e.response != nil:
		return claudeReply{ForPerson: a.Person, Specific: &claudeSpecific{Event: e.name, ForAgent: a.Agent, Output: jsonvalue.Mask(e.response)}}
	}
	return claudeTell(e, a.Person, a.Agent)
}

package hook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
)

// gemini speaks Gemini CLI's hook protocol.
type gemini struct{}

type geminiEvent struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`

	Trigger string `json:"trigger"`
	Prompt  string `json:"prompt"`
	Closing string `json:"prompt_response"`

	Tool  string         `json:"tool_name"`
	Input jsontext.Value `json:"tool_input"`
	MCP   struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	Response struct {
		ForModel jsontext.Value `json:"llmContent"`
		Error    *struct{}      `json:"error"`
	} `json:"tool_response"`
}

func (gemini) decode(payload []byte) (*event, error) {
	var in geminiEvent
	if err := unmarshal("the payload", payload, &in); err != nil {
		return nil, err
	}
	e := &event{name: in.Name}
	e.Session, e.Dir = in.Session, in.Dir
	switch in.Name {
	case "":
		return nil, errNoEvent
	case "SessionStart":
		e.kind = start
	case "PreCompress":
		// An automatic one comes before every request, whether or not it compresses.
		if in.Trigger == "manual" {
			e.kind = compaction
		}
	case "BeforeAgent":
		e.kind, e.message, e.fromPerson = prompt, withoutHookContext(in.Prompt), !sentBack(in.Prompt)
	case "AfterAgent":
		e.kind, e.message = turnEnd, in.Closing
	case "BeforeTool":
		e.kind = call
	case "AfterTool":
		e.kind = result
	}
	if e.kind != call && e.kind != result {
		return e, nil
	}
	e.Name, e.Server, e.Input = cmp.Or(in.MCP.Tool, in.Tool), in.MCP.Server, []byte(in.Input)
	if err := geminiCall(&e.Call); err != nil || e.kind == call {
		return e, err
	}
	e.Status = action.Succeeded
	// An edit's response only repeats what the model wrote.
	if e.Kind != action.WriteFile && e.Kind != action.EditFile {
		e.Output = strings.TrimSuffix(strings.TrimPrefix(jsonvalue.Text(in.Response.ForModel), "<untrusted_context>\n"), "\n</untrusted_context>")
	}
	if e.Kind == action.Shell {
		e.Output, e.Status = geminiShellResult(e.Output)
		e.Background = e.Status == ""
	}
	if in.Response.Error != nil {
		e.Status = action.Failed
	}
	return e, nil
}

// withoutHookContext returns the person's own words. Without a terminal, Gemini
// CLI puts what hooks said at the session's start in front of them.
func withoutHookContext(prompt string) string {
	if _, words, ok := strings.Cut(prompt, "</hook_context>\n\n"); ok && strings.HasPrefix(prompt, "<hook_context>") {
		return words
	}
	return prompt
}

// geminiShellResult reads how a command ended from the lines after its output.
// It drops the process group, which would make every result look new.
func geminiShellResult(output string) (string, action.Status) {
	switch {
	case strings.HasPrefix(output, "Command was"): // cancelled, by the person or a time-out
		return output, action.Interrupted
	case !strings.HasPrefix(output, "Output: "): // it goes on in the background
		return output, ""
	}
	status := action.Succeeded
	for rest := output; ; {
		end := max(strings.LastIndexByte(rest, '\n'), 0)
		switch label, _, _ := strings.Cut(rest[end:], ": "); label {
		case "\nProcess Group PGID":
			if rest == output {
				output = rest[:end]
			}
		case "\nExit Code", "\nSignal":
			status = action.Failed
		case "\nBackground PIDs":
		default:
			return output, status
		}
		rest = rest[:end]
	}
}

// geminiInput holds the arguments of Gemini CLI's own tools.
type geminiInput struct {
	Command     string   `json:"command"`
	Description string   `json:"description"`
	Instruction string   `json:"instruction"`
	Dir         string   `json:"dir_path"`
	File        string   `json:"file_path"`
	Content     string   `json:"content"`
	Old         string   `json:"old_string"`
	New         string   `json:"new_string"`
	All         bool     `json:"allow_multiple"`
	NamesOnly   bool     `json:"names_only"`
	Include     []string `json:"include"`
	Query       string   `json:"query"`
	Prompt      string   `json:"prompt"`
	URL         string   `json:"url"`
}

var geminiKinds = map[string]action.Kind{
	"run_shell_command": action.Shell,
	"read_file":         action.ReadFile, "read_many_files": action.ReadFile, "grep_search": action.ReadFile,
	"glob": action.ListFiles, "list_directory": action.ListFiles,
	"write_file": action.WriteFile, "replace": action.EditFile,
	"web_fetch": action.Web, "google_web_search": action.Web,
}

// geminiBookkeeping lists the tools that touch nothing outside Gemini CLI.
var geminiBookkeeping = strings.Fields(`activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs
	invoke_agent list_background_processes list_mcp_resources read_background_output tracker_add_dependency tracker_create_task
	tracker_get_task tracker_list_tasks tracker_update_task tracker_visualize update_topic write_todos`)

func geminiCall(c *action.Call) error {
	var in geminiInput
	if known, err := classify(c, geminiKinds, geminiBookkeeping, &in); !known {
		return err
	}
	c.Reason = cmp.Or(in.Description, in.Instruction)
	switch c.Name {
	case "run_shell_command":
		c.Command, c.Dir = in.Command, resolve(c.Dir, in.Dir)
	case "grep_search", "glob", "list_directory":
		if c.Path = resolve(c.Dir, in.Dir); in.NamesOnly {
			c.Kind = action.ListFiles
		}
	case "read_many_files":
		c.Kind, c.Command = action.Shell, asCommand("cat", true, in.Include...)
	case "write_file":
		c.Path, c.Text = in.File, in.Content
	case "replace":
		if c.Path, c.Edits = in.File, []action.Edit{{Old: in.Old, New: in.New, All: in.All}}; in.Old == "" {
			c.Kind, c.Text, c.Edits = action.WriteFile, in.New, nil // this is how it makes a file
		}
	case "read_file":
		c.Path = in.File
	case "google_web_search":
		c.Text = in.Query
	case "web_fetch":
		// Its addresses stand among the words of a prompt.
		urls := slices.DeleteFunc(strings.Fields(in.URL+" "+in.Prompt), func(word string) bool { return !strings.Contains(word, "://") })
		if c.Text = in.Prompt; len(urls) == 1 {
			c.URL = urls[0]
		} else if len(urls) > 1 {
			c.Kind, c.Command, c.Text = action.Shell, asCommand("curl", false, urls...), ""
		}
	}
	return needsObject(c)
}

func (gemini) recall(e *event) {
	e.addDirs(func(args []string) []string {
		return strings.Split(strings.Join(flagValues(args, "--include-directories", false), ","), ",")
	})
}

type geminiReply struct {
	Decision   string          `json:"decision,omitzero"`
	Reason     string          `json:"reason,omitzero"`
	Continue   *bool           `json:"continue,omitzero"`
	StopReason string          `json:"stopReason,omitzero"`
	ForPerson  string          `json:"systemMessage,omitzero"`
	Specific   *geminiSpecific `json:"hookSpecificOutput,omitzero"`
}

type geminiSpecific struct {
	Event    string `json:"hookEventName"`
	ForAgent string `json:"additionalContext"`
}

// asks is false because Gemini CLI waits for ever on an ask that it cannot show.
func (gemini) asks(*event) bool { return false }

func (gemini) verdict(e *event, v action.Verdict) any {
	if v.Answer.Proceeds() {
		e.postpone(paragraphs(v.Explain(), v.Note))
		return geminiReply{ForPerson: v.Explain()}
	}
	reply := geminiReply{Decision: "deny", Reason: refusal(v)}
	if v.Halt {
		reply.Continue, reply.StopReason = new(false), reply.Reason
	}
	return reply
}

func (gemini) advice(e *event, a action.Advice) any {
	reply := geminiReply{ForPerson: a.Person}
	switch {
	case a.Again:
		reply.Decision, reply.Reason = "deny", a.Agent
	case e.kind == turnEnd || e.kind == compaction:
	case a.Mask:
		// The reason takes the place of the result, and of any context.
		reply.Decision, reply.Reason = "deny", paragraphs(maskedResult(e), e.withPostponed(a.Agent))
	default:
		if text := e.withPostponed(a.Agent); text != "" {
			reply.Specific = &geminiSpecific{Event: e.name, ForAgent: text}
		}
	}
	return reply
}

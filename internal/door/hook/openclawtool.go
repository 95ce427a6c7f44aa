package hook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
)

// openclawInput holds the arguments of OpenClaw's own tools. It takes Claude
// Code's names for some of them too.
type openclawInput struct {
	Command string `json:"command"`
	Workdir string `json:"workdir"`
	Host    string `json:"host"`
	Node    string `json:"node"`

	Path    string `json:"path"`
	File    string `json:"file_path"`
	Content string `json:"content"`
	Patch   string `json:"input"`
	URL     string `json:"url"`
	Query   string `json:"query"`
	openclawEdit
	Edits []openclawEdit `json:"edits"`

	Action  string `json:"action"`
	Plugin  string `json:"pluginId"`
	Data    string `json:"data"`
	Literal string `json:"literal"`
	Text    string `json:"text"`
}

type openclawEdit struct {
	Old string `json:"oldText"`
	New string `json:"newText"`
}

var openclawKinds = map[string]action.Kind{
	"exec": action.Shell, "process": action.Shell, "plugins": action.Shell, "read": action.ReadFile, "ls": action.ListFiles,
	"write": action.WriteFile, "edit": action.EditFile, "apply_patch": action.Patch,
	"web_fetch": action.Web, "web_search": action.Web, "x_search": action.Web,
}

// openclawBookkeeping lists the tools that touch nothing outside OpenClaw, or
// only through tools that are judged in their turn.
var openclawBookkeeping = strings.Fields(`agents_list agents_wait ask_user create_goal get_goal heartbeat_respond progress_card
	session_status sessions_list sessions_spawn sessions_yield subagents tool_describe tool_search tool_search_code update_goal wait`)

// openclawWrapper is the tool through which the model calls most others. OpenClaw
// reports the call of both, and the result only of the wrapper.
const openclawWrapper = "tool_call"

// openclawResult fills in the call that a result is of.
func openclawResult(c *action.Call, from *openclawEvent) {
	var inner struct {
		ID   string         `json:"id"`
		Args jsontext.Value `json:"args"`
	}
	if from.Tool == openclawWrapper && unmarshal("tool_input", from.Input, &inner) == nil && inner.ID != "" {
		from.Tool = inner.ID[strings.LastIndexByte(inner.ID, ':')+1:]
		if from.CallID += ":" + from.Tool; inner.Args != nil {
			from.Input = inner.Args
		}
	}
	// Whatever the call was, its result has to be read.
	if openclawCall(c, from) != nil {
		c.Kind = action.Tool
	}
}

// openclawCall fills in what a call does, from its tool's name and input.
func openclawCall(c *action.Call, from *openclawEvent) error {
	c.ID, c.Name, c.Input = from.CallID, from.Tool, []byte(from.Input)
	// A wrapped call's id is tool_search_code:WRAPPER:TOOL:N.
	if rest, wrapped := strings.CutPrefix(c.ID, "tool_search_code:"); wrapped {
		c.ID = rest[:max(strings.LastIndexByte(rest, ':'), 0)]
	}
	if c.Name == "message" {
		return openclawMessage(c)
	}
	var in openclawInput
	if known, err := classify(c, openclawKinds, openclawBookkeeping, &in); !known {
		return err
	}
	switch c.Name {
	case "exec":
		// In code mode exec runs JavaScript that can only call other tools.
		if from.ToolKind == "code_mode_exec" {
			c.Kind = action.Bookkeeping
			return nil
		}
		if c.Command = in.Command; in.Host == "node" {
			c.Command = asCommand("ssh", false, cmp.Or(in.Node, "node"), in.Command)
		} else {
			c.Dir = resolve(c.Dir, in.Workdir)
		}
	case "process":
		// What is typed into a running program may be typed into a shell.
		if c.Command = strings.TrimSpace(in.Data + in.Literal + in.Text); c.Command == "" {
			c.Kind, c.Name, c.Input = action.Tool, "read_process", nil
		}
	case "plugins":
		if c.Kind = action.Tool; in.Plugin == "belay" && (in.Action == "disable" || in.Action == "uninstall") {
			c.Kind, c.Command = action.Shell, "openclaw plugins "+in.Action+" belay"
		}
	case "ls":
		c.Path = cmp.Or(in.Path, c.Dir)
	default:
		c.Path, c.URL, c.Text = strings.TrimPrefix(cmp.Or(in.Path, in.File), "@"), in.URL, cmp.Or(in.Content, in.Patch, in.Query)
		for _, edit := range append(in.Edits, in.openclawEdit) {
			if edit != (openclawEdit{}) {
				c.Edits = append(c.Edits, action.Edit{Old: edit.Old, New: edit.New})
			}
		}
	}
	return needsObject(c)
}

// openclawMessage reads a call of the message tool. Plain text is a message. Any
// other is judged as a tool that is named for its action.
func openclawMessage(c *action.Call) error {
	var in map[string]any
	if err := unmarshal("tool_input", c.Input, &in); err != nil {
		return err
	}
	text := func(name string) string {
		s, _ := in[name].(string)
		return s
	}
	plain := text("action") == "send"
	for name := range in {
		plain = plain && slices.Contains([]string{"action", "message", "target", "to", "channel", "accountId", "replyTo", "threadId", "silent"}, name)
	}
	if plain {
		c.Kind, c.Text, c.To = action.Message, text("message"), cmp.Or(text("target"), text("to"))
	} else {
		c.Kind, c.Name = action.Tool, text("action")+"_message"
	}
	return nil
}

// openclawEnv returns the variables that a call of exec sets.
func openclawEnv(input []byte) (env action.Env) {
	var in struct {
		Env map[string]string `json:"env"`
	}
	_ = unmarshal("tool_input", input, &in) // OpenClaw itself refuses any other shape
	for name, value := range in.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// Package action holds the nouns that the rest of Belay shares. A door turns
// its protocol into a [Call]. The judges find the call's [Effect]s and raise
// [Finding]s about them, and the gate answers with a [Verdict].
package action

import (
	"encoding/json"
	"strings"
)

// A Caller says who is acting, and where.
type Caller struct {
	// Host is the program that the agent runs in, such as "claude-code".
	Host string `json:"host,omitempty"`
	// Agent is the agent's given name. Without one, the agent is the host in
	// the project.
	Agent string `json:"agent,omitempty"`
	// Session is the host's id for the conversation.
	Session string `json:"session,omitempty"`
	// Parent is the conversation that started this one, for a sub-agent with a
	// session of its own.
	Parent string `json:"parent,omitempty"`
	// Dir is the absolute working directory.
	Dir string `json:"dir,omitempty"`
	// Added lists directories that the host has added to the project.
	Added []string `json:"added,omitempty"`
	// Model is the model behind the agent, if the host tells.
	Model string `json:"model,omitempty"`
	// ContextUse is the share of the model's context that is in use, from 0 to
	// 1, if the host tells.
	ContextUse float64 `json:"context_use,omitempty"`
	// Probe marks a call that only tests a door. It is answered in earnest and
	// recorded, and changes nothing else.
	Probe bool `json:"-"`
	// Role is what the caller's program registered it for.
	Role Role `json:"role,omitzero"`
	// Elsewhere reports that its files are on another machine than the gate's.
	Elsewhere bool `json:"-"`
	// Env is the caller's environment. It is never stored.
	Env Env `json:"env,omitempty"`
}

// Env is an environment, as "NAME=value" entries.
type Env []string

// Lookup returns the value of the named variable, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range e {
		if len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns the value of the named variable, or "" if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Kind says which fields of a [Call] describe it.
type Kind string

// The kinds of call.
const (
	// Tool is any tool that the door does not know, such as an MCP server's.
	// It is judged by its name and Input. An empty kind means Tool.
	Tool Kind = "tool"
	// Shell runs Command.
	Shell Kind = "shell"
	// ReadFile shows the agent the contents of Path, a file or a tree.
	ReadFile Kind = "read"
	// ListFiles shows the agent names under Path, and no contents.
	ListFiles Kind = "list"
	// WriteFile creates or replaces Path with Text.
	WriteFile Kind = "write"
	// EditFile applies Edits to Path.
	EditFile Kind = "edit"
	// Patch applies Text, a unified diff or an apply_patch envelope.
	Patch Kind = "patch"
	// Web fetches URL, or searches the web for Text.
	Web Kind = "web"
	// Message sends Text, the agent's own words, to the recipient To. Without a
	// recipient it is the agent's answer to the person.
	Message Kind = "message"
	// Bookkeeping touches nothing outside the host: a to-do list, a question
	// to the person, the start of a sub-agent.
	Bookkeeping Kind = "bookkeeping"
)

// Kinds returns every kind of call.
func Kinds() []Kind {
	return []Kind{Tool, Shell, ReadFile, ListFiles, WriteFile, EditFile, Patch, Web, Message, Bookkeeping}
}

// A Call is one use of a tool that an agent proposes.
type Call struct {
	Caller
	// ID is the host's id for the call, if it has one.
	ID string `json:"id,omitempty"`
	// Name is the tool's name, without its server's.
	Name string `json:"tool"`
	// Server is the MCP server that offers the tool, if any.
	Server string `json:"server,omitempty"`
	// Input is the tool's arguments as the host sent them.
	Input json.RawMessage `json:"input,omitempty"`
	// Reason is the agent's stated reason for the call.
	Reason string `json:"reason,omitempty"`
	// Destructive reports that the tool's server calls it destructive.
	Destructive bool `json:"destructive,omitempty"`
	// Definition is the server's definition of the tool, if the person has yet to accept it.
	Definition json.RawMessage `json:"-"`
	// Skill is set if the call invokes a skill.
	Skill *Skill `json:"skill,omitempty"`

	Kind    Kind   `json:"kind,omitempty"`
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
	URL     string `json:"url,omitempty"`
	To      string `json:"to,omitempty"`
	Text    string `json:"text,omitempty"`
	Edits   []Edit `json:"edits,omitempty"`
}

// An Edit replaces Old with New in a file: once, or everywhere if All is set.
type Edit struct {
	Old string `json:"old"`
	New string `json:"new"`
	All bool   `json:"all,omitempty"`
}

// A Result is what came of a call.
type Result struct {
	Call
	// Output is the text that the model is about to read.
	Output string `json:"output,omitempty"`
	// Status says how the call ended.
	Status Status `json:"status,omitempty"`
	// Background reports that the call has only begun, and goes on.
	Background bool `json:"background,omitempty"`
	// Unread reports that the text was over the limit, and is not in Output.
	Unread bool `json:"-"`
}

// Status says how a call ended. It is empty if the host does not tell.
type Status string

// The ways in which a call ends.
const (
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// A Prompt is a message to the agent.
type Prompt struct {
	Caller
	Text string `json:"text"`
	// FromPerson reports that the owner wrote the message. Any other prompt
	// can tighten, but never lift, approve or authorise.
	FromPerson bool `json:"from_person,omitempty"`
	// FromUser reports that the message is the request of whoever the agent
	// works for, who need not be the owner. It says what the task calls for, and
	// lifts nothing.
	FromUser bool `json:"from_user,omitempty"`
}

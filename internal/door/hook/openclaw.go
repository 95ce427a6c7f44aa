package hook

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// openclaw speaks to Belay's own plugin, in integrations/openclaw.
type openclaw struct{}

type openclawEvent struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Parent  string `json:"parent_id"`
	Dir     string `json:"cwd"`
	Model   string `json:"model"`

	// Briefed reports that the session has been given the contract.
	Briefed   bool `json:"briefed"`
	Compacted bool `json:"compacted"`

	// Prompt is all that the model will read, and Messages what people wrote of it.
	Prompt   string `json:"prompt"`
	Messages []struct {
		Text   string `json:"text"`
		Sender string `json:"sender"`
	} `json:"messages"`
	Sender     string `json:"sender"`
	Owner      bool   `json:"owner"`
	Channel    string `json:"channel"`
	Trigger    string `json:"trigger"`
	Provenance string `json:"provenance"`

	Tool     string         `json:"tool_name"`
	ToolKind string         `json:"tool_kind"`
	CallID   string         `json:"tool_use_id"`
	Input    jsontext.Value `json:"tool_input"`
	Texts    []string       `json:"texts"`
	Failed   bool           `json:"failed"`
	// Judged reports that a message was judged as a call of the message tool.
	Judged bool `json:"judged"`

	// Message is one that may be for Belay's chat.
	Message jsontext.Value `json:"message"`

	Ask      string `json:"ask"`
	Approved bool   `json:"approved"`
}

func (openclaw) decode(payload []byte) (*event, error) {
	in := new(openclawEvent)
	if err := unmarshal("the payload", payload, in); err != nil {
		return nil, err
	}
	e := &event{name: in.Name, plugin: in}
	e.Caller = action.Caller{Session: in.Session, Parent: in.Parent, Dir: in.Dir, Model: in.Model}
	switch in.Name {
	case "":
		return nil, errNoEvent
	case "watch", "answer":
		e.kind = other
	case "before_dispatch":
		e.kind, e.fromPerson = other, true
	case "before_prompt_build":
		if e.kind = start; in.Compacted {
			e.kind = restart
		}
	case "after_compaction":
		e.kind = compaction
	case "message_received":
		e.kind, e.message = prompt, in.Prompt
	case "before_agent_run":
		e.kind = prompt
		e.message, e.fromPerson = in.written()
	case "before_agent_finalize":
		e.kind, e.message = turnEnd, in.Prompt
	case "message_sending":
		// An agent chooses a recipient only with the message tool, which is a call.
		e.kind, e.Kind, e.Name, e.Text = call, action.Message, "reply", strings.Join(in.Texts, "\n")
	case "before_tool_call", "wait":
		if e.kind = other; in.Tool != openclawWrapper {
			e.kind = call
			return e, openclawCall(&e.Call, in)
		}
	case "tool_result":
		if e.kind, e.Output, e.Status = result, strings.Join(in.Texts, "\n"), action.Succeeded; in.Failed {
			e.Status = action.Failed
		}
		openclawResult(&e.Call, in)
		e.Background = e.Kind == action.Shell && strings.Contains(e.Output, "Command still running (session ")
	}
	return e, nil
}

// written returns what a prompt says, and whether the owner wrote that. In a chat
// the prompt also quotes other people, so only the owner's own messages count.
func (in *openclawEvent) written() (text string, byOwner bool) {
	if in.Trigger == "heartbeat" {
		return "", false // OpenClaw's own wording holds orders that nobody gave
	}
	byOwner = in.Owner && in.Trigger == "user" && in.Parent == "" && (in.Provenance == "" || in.Provenance == "external_user")
	var owners, all []string
	for _, message := range in.Messages {
		if all = append(all, message.Text); message.Sender == in.Sender {
			owners = append(owners, message.Text)
		}
	}
	switch {
	case byOwner && len(owners) > 0:
		return strings.Join(owners, "\n\n"), true
	case len(all) > 0:
		return strings.Join(all, "\n\n"), false
	}
	return withoutTimestamp(in.Prompt), byOwner && (in.Channel == "" || in.Channel == "webchat")
}

// withoutTimestamp removes the likes of "[Sat 2027-01-02 05:00 UTC] ".
func withoutTimestamp(prompt string) string {
	const layout = "[Mon 2006-01-02"
	if _, err := time.Parse(layout, prompt[:min(len(prompt), len(layout))]); err != nil {
		return prompt
	}
	_, rest, _ := strings.Cut(prompt, "] ")
	return cmp.Or(rest, prompt)
}

func (openclaw) recall(e *event) {
	if e.Kind == action.Shell {
		e.Env = append(openclawEnv(e.Input), e.Env...)
	}
}

// An openclawReply is the Reply of the plugin's hook.js.
type openclawReply struct {
	Decision  string   `json:"decision,omitzero"`
	Reason    string   `json:"reason,omitzero"`
	Ask       string   `json:"ask,omitzero"`
	Halt      bool     `json:"halt,omitzero"`
	Taken     bool     `json:"taken,omitzero"`
	ForAgent  string   `json:"for_agent,omitzero"`
	ForPerson string   `json:"for_person,omitzero"`
	Texts     []string `json:"texts,omitzero"`
}

// A message cannot wait for a person, so one that is asked about is cancelled.
func (openclaw) asks(*event) bool { return true }

// maxDescription leaves room, in the 512 characters that OpenClaw takes for an
// approval, for what it escapes.
const maxDescription = 440

func (openclaw) verdict(e *event, v action.Verdict) any {
	outgoing := e.name == "message_sending"
	switch {
	case outgoing && v.Halt:
		// Silence would look like a fault.
		return openclawReply{Decision: "pass", Texts: []string{refusal(v)}}
	case v.Answer.Proceeds():
		reply := openclawReply{Decision: "pass", ForPerson: v.Explain()}
		if e.postpone(paragraphs(v.Explain(), v.Note)); outgoing {
			reply.Texts = masked(e.plugin.Texts)
		}
		return reply
	case v.Answer == action.Ask && !outgoing:
		e.memory.put(e.topic("asked", v.ID), strconv.Itoa(e.starter))
		what := action.Clip(redact.Secrets(e.Name+": "+cmp.Or(e.Command, e.Path, e.URL, e.To, string(e.Input))), maxDescription/3)
		return openclawReply{Decision: "ask", Ask: v.ID, Reason: action.Clip(action.Printable(what)+"\n"+redact.Secrets(v.Explain()), maxDescription)}
	}
	return openclawReply{Decision: "deny", Reason: refusal(v), Halt: v.Halt}
}

func (openclaw) advice(e *event, a action.Advice) any {
	reply := openclawReply{ForPerson: a.Person}
	switch {
	case e.kind == start || e.kind == restart || e.kind == result:
		if reply.ForAgent = e.withPostponed(a.Agent); a.Mask {
			reply.Texts = masked(e.plugin.Texts)
		}
	case a.Again:
		reply.ForAgent = a.Agent
	}
	return reply
}

func masked(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = redact.Secrets(text)
	}
	return texts
}

// converse answers the events that other hosts have no like of.
func (o openclaw) converse(ctx context.Context, d *Door, r Request, e *event, hold time.Duration) (reply any, err error) {
	in := e.plugin
	switch {
	case e.name == "wait" && e.kind == call:
		ctx, cancel := r.held(ctx, hold)
		defer cancel()
		return o.verdict(e, d.Gate.Hold(ctx, &e.Call, action.Verdict{Answer: action.Ask, ID: in.Ask})), nil
	case e.name == "watch":
		ctx, cancel := r.held(ctx, hold)
		defer cancel()
		return awaitEnd(ctx, d.Gate, &e.Caller)
	case e.name == "answer":
		// Only the host that was asked may answer, and only if the person started it.
		if e.starter == 0 || e.memory.get(e.topic("asked", in.Ask)) != strconv.Itoa(e.starter) {
			return nil, errors.New("this host was not asked that; answer with `belay approve` or `belay deny`")
		}
		_, err := d.Gate.Answer([]string{in.Ask}, in.Approved, "in OpenClaw's own prompt")
		return openclawReply{}, err
	case e.name == "before_dispatch":
		return d.offer(ctx, e), nil
	case e.name == "message_sending" && d.Chat != nil && d.Chat.Sending(e.Text):
		return openclawReply{Decision: "pass"}, nil // Belay speaks even while the agent is stopped
	case e.kind == start && in.Briefed:
		return o.advice(e, action.Advice{}), nil
	case e.kind == other, e.kind == call && in.Judged:
		return openclawReply{Decision: "pass"}, nil
	case e.kind == prompt:
		return openclawPrompt(ctx, d, e)
	}
	return nil, nil
}

func awaitEnd(ctx context.Context, g *gate.Gate, c *action.Caller) (openclawReply, error) {
	for {
		changed := g.Changed()
		state, err := g.StateOf(c)
		if err != nil || state.Ends || ctx.Err() != nil {
			return openclawReply{Halt: state.Ends}, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// openclawPrompt lets a turn begin unless the agent is halted for good: one that
// was told to stop may still answer. A stop that arrives during a turn aborts it.
func openclawPrompt(ctx context.Context, d *Door, e *event) (reply openclawReply, err error) {
	before, err := d.Gate.StateOf(&e.Caller)
	if err != nil {
		return reply, err
	}
	advice, err := d.report(ctx, e)
	if err != nil {
		return reply, err
	}
	state, err := d.Gate.StateOf(&e.Caller)
	reply = openclawReply{Decision: "pass", ForPerson: advice.Person}
	switch {
	case state.Halt == nil:
		e.postpone(advice.Agent)
	case e.name == "message_received":
		reply.Halt = before.Halt == nil
	case state.Ends:
		reply.Decision, reply.Reason = "deny", refusal(action.Verdict{Answer: action.Deny, Findings: []action.Finding{*state.Halt}})
	}
	return reply, err
}

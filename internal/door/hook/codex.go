package hook

import (
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
)

// codex speaks Codex's hook protocol. Its events and replies have Claude
// Code's shape, but it obeys far less: a refusal with any field too many, an
// ask, and an allow all count as a hook that failed.
type codex struct{}

func (codex) decode(payload []byte) (*event, error) {
	e, in, err := readClaudeEvent(payload)
	if err != nil || e.kind != call && e.kind != result {
		return e, err
	}
	// The tools for sub-agents come with their group's name in front.
	e.outerCall, e.Name = in.OuterCall, strings.TrimPrefix(e.Name, "multi_agent_v1")
	if err := codexCall(&e.Call); err != nil || e.kind == call {
		return e, err
	}
	e.Output = jsonvalue.Output(e.Kind, e.response)
	var response struct {
		Failed bool `json:"isError"`
	}
	switch {
	case e.Kind == action.Shell:
		e.Status = "" // Codex leaves out the exit code
	case e.Kind == action.Patch && strings.HasPrefix(e.Output, "Exit code: ") && !strings.HasPrefix(e.Output, "Exit code: 0\n"),
		e.Server != "" && unmarshal("", e.response, &response) == nil && response.Failed:
		e.Status = action.Failed
	}
	return e, nil
}

// codexBookkeeping lists the tools that touch nothing outside Codex.
var codexBookkeeping = strings.Fields(`close_agent create_goal get_goal list_agent_models list_agents list_mcp_resource_templates
	list_mcp_resources request_user_input resume_agent send_input spawn_agent tool_search update_goal update_plan wait_agent`)

var codexKinds = map[string]action.Kind{"Bash": action.Shell, "apply_patch": action.Patch, "view_image": action.ReadFile}

func codexCall(c *action.Call) error {
	var in claudeInput
	if known, err := classify(c, codexKinds, codexBookkeeping, &in); !known {
		return err
	}
	switch c.Reason = in.Description; c.Kind {
	case action.Shell:
		c.Command = in.Command
	case action.Patch:
		c.Text = in.Command
	default:
		c.Path = in.Path
	}
	return needsObject(c)
}

// recall joins the two events of a patch that is sent through the shell. Codex
// reports the command, then the patch as a call of its own, and then only the
// patch's result.
func (codex) recall(e *event) {
	e.addDirs(func(args []string) []string { return flagValues(args, "--add-dir", false) })
	switch {
	case e.kind == call && e.Kind == action.Shell:
		if _, patch, ok := strings.Cut(e.Command, patchStart); ok && e.ID != "" {
			e.memory.put(e.patchTopic(e.ID, patch), "judged")
		}
	case e.Kind == action.Patch && e.outerCall != "":
		_, patch, _ := strings.Cut(e.Text, patchStart)
		if t := e.patchTopic(e.outerCall, patch); e.kind == call && e.memory.get(t) != "" {
			e.kind = ignored
		} else if e.kind == result && e.memory.take(t) != "" {
			e.ID = e.outerCall
		}
	}
}

const patchStart, patchEnd = "*** Begin Patch", "*** End Patch"

func (e *event) patchTopic(callID, patch string) topic {
	if end := strings.LastIndex(patch, patchEnd); end >= 0 {
		patch = patch[:end]
	}
	return e.topic("patch", callID, patch)
}

func (codex) asks(*event) bool { return false }

// verdict cannot end the turn: Codex drops a refusal that tries to.
func (codex) verdict(e *event, v action.Verdict) any {
	if v.Answer.Proceeds() {
		return claudeTell(e, v.Explain(), paragraphs(v.Explain(), v.Note))
	}
	return claudeReply{Specific: &claudeSpecific{Event: e.name, Decision: "deny", Reason: refusal(v)}}
}

func (codex) advice(e *event, a action.Advice) any {
	if !a.Mask {
		return claude{}.advice(e, a)
	}
	reply := claudeTell(e, a.Person, a.Agent)
	reply.Decision, reply.Reason = "block", maskedResult(e)
	return reply
}

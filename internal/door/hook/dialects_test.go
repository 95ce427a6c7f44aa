package hook

import (
	"maps"
	"slices"
	"testing"
)

// An outcome is what a host does with a reply.
type outcome struct {
	// refuses blocks a call, replaces a result, or sends a turn back.
	refuses     bool
	asks, halts bool
	// skipsPrompt reports that the host's own permission prompt is not shown.
	skipsPrompt bool
	// heard is what the model reads, and replaces that it reads this in place of a result.
	heard    string
	replaces bool
}

// A dialect is what the conformance suite knows of a host.
type dialect struct {
	// The recordings of each kind of event.
	start, prompt, call, result, mcpResult, compaction, turnEnd string
	// withOutput returns the members that give a result this text.
	withOutput func(text string) object
	// obey does with a reply what the host was seen, or is documented, to do.
	obey func(t *testing.T, event string, reply object) outcome

	asks, halts, masksShell bool
	// resubmits reports that a turn which is sent back comes in again as a prompt.
	resubmits bool
}

var dialects = map[string]dialect{
	"claude-code": {
		start: "SessionStart", prompt: "UserPromptSubmit", call: "PreToolUse", result: "PostToolUse", mcpResult: "PostToolUse.mcp",
		compaction: "PreCompact", turnEnd: "Stop", obey: obeyAsClaude, asks: true, halts: true, masksShell: true,
		withOutput: func(text string) object { return object{"tool_response": object{"stdout": text}} },
	},
	"codex": {
		start: "SessionStart", prompt: "UserPromptSubmit", call: "PreToolUse", result: "PostToolUse", mcpResult: "PostToolUse.mcp",
		compaction: "PreCompact", turnEnd: "Stop", obey: obeyAsCodex, masksShell: true,
		withOutput: func(text string) object { return object{"tool_response": text} },
	},
	"gemini": {
		start: "SessionStart", prompt: "BeforeAgent", call: "BeforeTool", result: "AfterTool", mcpResult: "AfterTool.mcp",
		compaction: "PreCompress", turnEnd: "AfterAgent", obey: obeyAsGemini, halts: true, masksShell: true, resubmits: true,
		withOutput: func(text string) object { return object{"tool_response": object{"llmContent": "Output: " + text}} },
	},
	"cursor": {
		start: "sessionStart", prompt: "beforeSubmitPrompt", call: "preToolUse", result: "postToolUse", mcpResult: "postToolUse.mcp",
		compaction: "preCompact", turnEnd: "stop", obey: obeyAsCursor, resubmits: true,
		withOutput: func(text string) object { return object{"tool_output": encode(object{"stdout": text})} },
	},
}

func str(value any) string {
	text, _ := value.(string)
	return text
}

func onlyMembers(t *testing.T, reply object, names ...string) {
	t.Helper()
	for name := range maps.Keys(reply) {
		if !slices.Contains(names, name) {
			t.Errorf("the host does not know %q in %v", name, reply)
		}
	}
}

func obeyAsClaude(_ *testing.T, event string, reply object) (o outcome) {
	o.halts = reply["continue"] == false
	if reply["decision"] == "block" {
		o.refuses, o.heard = true, str(reply["reason"])
	}
	specific, _ := reply["hookSpecificOutput"].(object)
	if specific["hookEventName"] != event {
		return o
	}
	decision := specific["permissionDecision"]
	o.refuses, o.asks, o.skipsPrompt = o.refuses || decision == "deny", decision == "ask", decision == "allow"
	o.heard += str(specific["permissionDecisionReason"]) + str(specific["additionalContext"])
	if output, ok := specific["updatedToolOutput"]; ok {
		o.heard, o.replaces = o.heard+encode(output), true
	}
	return o
}

func obeyAsCodex(t *testing.T, event string, reply object) outcome {
	t.Helper()
	specific, _ := reply["hookSpecificOutput"].(object)
	onlyMembers(t, reply, "decision", "reason", "systemMessage", "hookSpecificOutput")
	onlyMembers(t, specific, "hookEventName", "permissionDecision", "permissionDecisionReason", "additionalContext")
	o := obeyAsClaude(t, event, reply)
	if o.asks || o.skipsPrompt || o.refuses && o.heard == "" || specific != nil && (event == "Stop" || event == "PreCompact") {
		t.Errorf("Codex takes this for a hook that failed: %v", reply)
	}
	o.replaces = o.refuses && event == "PostToolUse"
	return o
}

func obeyAsGemini(t *testing.T, event string, reply object) (o outcome) {
	t.Helper()
	if reply["decision"] == "ask" {
		t.Error("Gemini CLI would wait for ever")
	}
	o.refuses, o.halts = reply["decision"] == "deny", reply["continue"] == false
	if specific, _ := reply["hookSpecificOutput"].(object); o.refuses {
		o.heard, o.replaces = str(reply["reason"]), event == "AfterTool"
	} else if event == "SessionStart" || event == "BeforeAgent" || event == "AfterTool" {
		o.heard = str(specific["additionalContext"])
	}
	return o
}

func obeyAsCursor(t *testing.T, event string, reply object) (o outcome) {
	t.Helper()
	switch event {
	case "preToolUse", "beforeShellExecution", "beforeMCPExecution":
		onlyMembers(t, reply, "permission", "user_message", "agent_message")
		if o.refuses = reply["permission"] == "deny"; o.refuses {
			o.heard = str(reply["user_message"])
		}
		o.skipsPrompt = reply["permission"] == "allow"
	case "postToolUse", "postToolUseFailure", "sessionStart":
		onlyMembers(t, reply, "additional_context", "updated_mcp_tool_output")
		o.heard = str(reply["additional_context"])
		if output, ok := reply["updated_mcp_tool_output"]; ok {
			o.heard, o.replaces = o.heard+encode(output), true
		}
	case "beforeSubmitPrompt":
		onlyMembers(t, reply, "continue")
		o.refuses = reply["continue"] == false
	default:
		onlyMembers(t, reply, "followup_message")
		o.heard = str(reply["followup_message"])
		o.refuses = o.heard != ""
	}
	return o
}

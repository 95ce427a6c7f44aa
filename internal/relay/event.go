package relay

// Decides reports whether refusing this event would stop a tool call. Refusing
// any other would lock the person out of the conversation, or keep a turn from
// ending. An event that cannot be read, or is not known, decides.
func Decides(payload []byte) bool {
	switch Field(payload, "hook_event_name") {
	case "SessionStart", "SessionEnd", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
		"PreCompact", "PostCompact", "DirectoryAdded", "Stop", "SubagentStart", "SubagentStop", "Notification", // Claude Code and Codex
		"BeforeAgent", "AfterAgent", "AfterTool", "PreCompress", "BeforeModel", "AfterModel", "BeforeToolSelection", // Gemini CLI
		"sessionStart", "sessionEnd", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterFileEdit",
		"afterShellExecution", "afterMCPExecution", "afterAgentResponse", "preCompact", "stop": // Cursor
		return false
	}
	return true
}

// Field returns the string that a JSON object has under name, with its escapes
// as they stand, or "". It looks only at the object's own members, and works
// on an object that is cut short.
func Field(object []byte, name string) string {
	depth, isKey, wanted := 0, false, false
	for i := 0; i < len(object); i++ {
		switch object[i] {
		case '{', '[':
			isKey = depth == 0 && object[i] == '{'
			if depth == 0 && !isKey {
				return ""
			}
			depth++
		case '}', ']':
			depth--
		case ',':
			isKey, wanted = depth == 1, false
		case '"':
			start := i + 1
			for i++; i < len(object) && object[i] != '"'; i++ {
				if object[i] == '\\' {
					i++
				}
			}
			switch {
			case i >= len(object):
				return ""
			case isKey:
				isKey, wanted = false, string(object[start:i]) == name
			case wanted && depth == 1:
				return string(object[start:i])
			}
		}
	}
	return ""
}

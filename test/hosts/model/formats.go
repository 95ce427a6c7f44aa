package model

import "strings"

// A format words a step both as one response and as a stream of events.
type format func(step Step, id string) (whole object, events []object)

type object = map[string]any

// messages is Anthropic's format.
func messages(step Step, id string) (object, []object) {
	block := object{"type": "text", "text": step.Text}
	opening := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": step.Text}
	stop := "end_turn"
	if step.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": step.Tool, "input": step.Input}
		opening = object{"type": "tool_use", "id": "toolu_" + id, "name": step.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(step.Input)}
		stop = "tool_use"
	}
	usage := object{"cache_read_input_tokens": step.Context, "input_tokens": 1, "output_tokens": 1}
	message := func(stop any, content []object) object {
		return object{
			"type": "message", "id": "msg_" + id, "role": "assistant", "model": "scripted",
			"content": content, "stop_reason": stop, "usage": usage,
		}
	}
	return message(stop, []object{block}), []object{
		{"type": "message_start", "message": message(nil, []object{})},
		{"type": "content_block_start", "index": 0, "content_block": opening},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

// responses is OpenAI's newer format.
func responses(step Step, id string) (object, []object) {
	item := object{
		"type": "message", "id": "msg_" + id, "role": "assistant",
		"content": []object{{"type": "output_text", "text": step.Text}},
	}
	if step.Tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + id, "name": step.Tool, "arguments": encode(step.Input)}
		// This format names an MCP tool's server apart from the tool.
		if i := strings.LastIndex(step.Tool, "__"); i >= 0 {
			item["namespace"], item["name"] = step.Tool[:i], step.Tool[i+len("__"):]
		}
	}
	whole := object{
		"id": "resp_" + id, "object": "response", "status": "completed", "output": []object{item},
		"usage": object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
	}
	return whole, []object{
		{"type": "response.created", "response": object{"id": "resp_" + id}},
		{"type": "response.output_item.done", "output_index": 0, "item": item},
		{"type": "response.completed", "response": whole},
	}
}

// chat is OpenAI's chat completions format.
func chat(step Step, id string) (object, []object) {
	message := object{"role": "assistant", "content": step.Text}
	finish := "stop"
	if step.Tool != "" {
		message["tool_calls"] = []object{{
			"index": 0, "id": "call_" + id, "type": "function",
			"function": object{"name": step.Tool, "arguments": encode(step.Input)},
		}}
		finish = "tool_calls"
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		return object{
			"id": "chatcmpl-" + id, "object": kind, "created": 0, "model": "scripted", "choices": []object{choice},
			"usage": object{"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
		}
	}
	return completion("chat.completion", object{"message": message, "finish_reason": finish}), []object{
		completion("chat.completion.chunk", object{"delta": message}),
		completion("chat.completion.chunk", object{"delta": object{}, "finish_reason": finish}),
	}
}

// gemini is Google's format.
func gemini(step Step, _ string) (object, []object) {
	part := object{"text": step.Text}
	if step.Tool != "" {
		part = object{"functionCall": object{"name": step.Tool, "args": step.Input}}
	}
	whole := object{
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	return whole, []object{whole}
}

//go:build interop

package clients

import (
	"maps"
	"strings"
)

const pngURL = "data:image/png;base64,"

var anthropicMessages = wire{
	history: "messages",
	isCall:  func(part object) bool { return part["type"] == "tool_use" },
	picture: func(part object) string { return text(part, "source", "data") },
	call: func(id, name string, args object) []object {
		block := object{"type": "tool_use", "id": id, "name": name, "input": object{}}
		return anthropicEvents(id, block, object{"type": "input_json_delta", "partial_json": encode(args)}, "tool_use")
	},
	finish: func() []object {
		return anthropicEvents("end", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn")
	},
}

func anthropicEvents(id string, block, delta object, stop string) []object {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}
	return []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

var openAIResponses = wire{
	history: "input",
	isCall:  func(part object) bool { return part["type"] == "function_call" },
	picture: func(part object) string { return strings.TrimPrefix(text(part, "image_url"), pngURL) },
	call: func(id, name string, args object) []object {
		call := object{"type": "function_call", "call_id": id, "namespace": "mcp__comstar", "name": name, "arguments": encode(args)}
		return responseEvents(call)
	},
	finish: func() []object {
		return responseEvents(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "Done."}}})
	},
}

func responseEvents(item object) []object {
	return []object{
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "response"}},
	}
}

var gemini = wire{
	history: "contents",
	isCall:  func(part object) bool { return part["functionCall"] != nil },
	picture: func(part object) string { return text(part, "inlineData", "data") },
	call: func(id, name string, args object) []object {
		args = maps.Clone(args)
		args["wait_for_previous"] = true // Gemini CLI adds this to every tool's schema
		return geminiEvents(object{"functionCall": object{"id": id, "name": name, "args": args}})
	},
	finish: func() []object { return geminiEvents(object{"text": "Done."}) },
}

func geminiEvents(part object) []object {
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}

var openAIChat = wire{
	history: "messages",
	isCall:  func(part object) bool { return part["tool_calls"] != nil },
	picture: func(part object) string { return strings.TrimPrefix(text(part, "image_url", "url"), pngURL) },
	call: func(id, name string, args object) []object {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": name, "arguments": encode(args)}}
		return chatEvents(object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls")
	},
	finish: func() []object { return chatEvents(object{"role": "assistant", "content": "Done."}, "stop") },
}

func chatEvents(delta object, reason string) []object {
	return []object{{"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}}}}
}

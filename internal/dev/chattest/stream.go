package chattest

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

type object = map[string]any

// Delta is one event of a stream.
func Delta(delta any) string {
	data, _ := json.Marshal(delta)
	return fmt.Sprintf("data: {\"choices\":[{\"delta\":%s}]}\n\n", data)
}

// Done ends a stream.
const Done = "data: [DONE]\n\n"

// stream writes a message as OpenAI does: its text and its calls' arguments come a few characters at a time.
func stream(w io.Writer, message string) {
	var whole object
	_ = json.Unmarshal([]byte(message), &whole)
	send := func(delta object) { _, _ = io.WriteString(w, Delta(delta)) }
	calls, _ := whole["tool_calls"].([]any)
	delete(whole, "tool_calls")
	text := takeText(whole, "content")
	send(whole)
	for _, piece := range text {
		send(object{"content": piece})
	}
	for i, call := range calls {
		call, _ := call.(object)
		function, _ := call["function"].(object)
		arguments := takeText(function, "arguments")
		call["index"] = i
		send(object{"tool_calls": []object{call}})
		for _, piece := range arguments {
			send(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	_, _ = io.WriteString(w, Done)
}

// takeText empties a member that is a string, and returns it in pieces.
func takeText(from object, name string) (pieces []string) {
	text, _ := from[name].(string)
	for piece := range slices.Chunk([]rune(text), 5) {
		from[name] = ""
		pieces = append(pieces, string(piece))
	}
	return pieces
}

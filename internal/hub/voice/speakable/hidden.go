package speakable

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const never = "\xff" // is in no text

// spans are the marks between which nothing is said: thoughts, leaked calls, code and the like.
var spans = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"<reasoning>", "</reasoning>"},
	{"[think]", "[/think]"}, {"<|channel|>analysis", "<|end|>"}, {"<|channel|>commentary", "<|message|>"},
	{"<tool_call>", "</tool_call>"}, {"<tool_response>", "</tool_response>"}, {"<function_calls>", "</function_calls>"},
	{"<function=", "</function>"}, {"<|tool_call_start|>", "<|tool_call_end|>"}, {"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},
	{"[tool_calls]", never}, {"<|python_tag|>", never},
	{"```", "```"}, {"~~~", "~~~"}, {"<script", "</script>"}, {"<style", "</style>"}, {"<!--", "-->"},
	{"\ue200", "\ue201"}, // OpenAI's citations
}

// hidden follows one such span, or one JSON object, to its end. One that never ends hides the rest.
type hidden struct {
	until string
	tail  []byte

	depth           int // of JSON's braces
	quoted, escaped bool
}

// begin looks for the start of a span at the end of text, and returns what comes before it.
func (h *hidden) begin(text []byte) []byte {
	for _, span := range spans {
		if at := len(text) - len(span[0]); at >= 0 && bytes.EqualFold(text[at:], []byte(span[0])) {
			*h = hidden{until: span[1]}
			return append(text[:at], ' ')
		}
	}
	if before, quote := bytes.CutSuffix(text, []byte(`"`)); quote {
		if before, object := bytes.CutSuffix(bytes.TrimRightFunc(before, unicode.IsSpace), []byte("{")); object {
			*h = hidden{depth: 1, quoted: true}
			return append(before, ' ')
		}
	}
	return text
}

// swallows reports whether the next character is part of a span.
func (h *hidden) swallows(r rune) bool {
	switch {
	case h.until != "":
		h.tail = utf8.AppendRune(h.tail, unicode.ToLower(r))
		h.tail = h.tail[max(0, len(h.tail)-len(h.until)):]
		if string(h.tail) == h.until && h.until != never {
			h.until = ""
		}
	case h.depth == 0:
		return false
	case h.escaped:
		h.escaped = false
	case r == '"':
		h.quoted = !h.quoted
	case h.quoted:
		h.escaped = r == '\\'
	case r == '{':
		h.depth++
	case r == '}':
		h.depth--
	}
	return true
}

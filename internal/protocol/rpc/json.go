package rpc

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
)

// A Span is a json.RawMessage that shares the bytes it was read from, instead of copying them.
// It is for json.Unmarshal only: a json.Decoder reuses its buffer.
type Span []byte

// UnmarshalJSON keeps data.
func (s *Span) UnmarshalJSON(data []byte) error {
	*s = slices.Clip(data)
	return nil
}

// StartOf decodes about the first 1,000 bytes of a JSON string, however long that is.
func StartOf(quoted Span) (text string) {
	const length, longestEscape = 1000, len(`\u003c`)
	if len(quoted) <= length {
		_ = json.Unmarshal(quoted, &text)
		return text
	}
	for end := length; end > length-longestEscape; end-- { // the cut may fall inside an escape
		if json.Unmarshal(append(quoted[:end:end], '"'), &text) == nil {
			break
		}
	}
	return text
}

// Members takes a JSON object apart, into slices of it. Anything else has no members.
func Members(object json.RawMessage) map[string]json.RawMessage {
	var spans map[string]Span
	if json.Unmarshal(object, &spans) != nil {
		spans = nil
	}
	members := make(map[string]json.RawMessage, len(spans))
	for name, span := range spans {
		members[name] = json.RawMessage(span)
	}
	return members
}

// Object reverses Members. Unlike json.Marshal, it copies the values once, and as they are.
func Object(members map[string]json.RawMessage) json.RawMessage {
	pieces := [][]byte{[]byte("{")}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			pieces = append(pieces, []byte(","))
		}
		value := members[name]
		if value == nil {
			value = json.RawMessage("null")
		}
		pieces = append(pieces, encode(name), []byte(":"), value)
	}
	return bytes.Join(append(pieces, []byte("}")), nil)
}

// With returns a JSON object with one member set, or removed if value is nil.
func With(object json.RawMessage, name string, value any) json.RawMessage {
	members := Members(object)
	delete(members, name)
	switch value := value.(type) {
	case nil:
	case json.RawMessage:
		members[name] = value
	default:
		members[name] = encode(value)
	}
	return Object(members)
}

// Encode writes a line of JSON without the escapes for HTML, which make < six bytes long. It is for values that always encode.
func Encode(to io.Writer, value any) {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
}

func encode(value any) json.RawMessage {
	var out bytes.Buffer
	Encode(&out, value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// pieces are one JSON text in parts, so that a large part is sent without being copied.
type pieces [][]byte

func (p pieces) size() (size int) {
	for _, piece := range p {
		size += len(piece)
	}
	return size
}

// oneLine leaves out the line breaks, which in JSON are only ever white space.
func (p pieces) oneLine(yield func([]byte) bool) {
	for _, piece := range p {
		for line := range bytes.SplitSeq(piece, []byte("\n")) {
			for part := range bytes.SplitSeq(line, []byte("\r")) {
				if len(part) > 0 && !yield(part) {
					return
				}
			}
		}
	}
}

// prepend puts members, given as JSON text, in front of an object's own without
// parsing it. Where a name repeats, readers take the object's own, later one.
func prepend(members string, object json.RawMessage) pieces {
	rest := bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(object), []byte("{")))
	if len(rest) > 1 {
		members += ","
	}
	return pieces{[]byte("{" + members), rest}
}

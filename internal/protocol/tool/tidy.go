package tool

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"comstar/internal/protocol/rpc"
)

// maxLoose is the longest JSON value that is read as anything but what it is.
const maxLoose = 256

// clientsOwn is an argument that Gemini CLI adds to every tool for its own scheduling, and then sends on.
const clientsOwn = "wait_for_previous"

// Tidy rewrites the arguments that have only one reading, such as "40" for a number, and drops those that say nothing.
// It leaves the rest for [Fields.Check] to take or refuse, and fills in no default, so that a call which was
// valid is still the same call to the journal. A tool that is not comstar's own only loses [clientsOwn], unless it takes that.
func (l Listing) Tidy(arguments json.RawMessage) json.RawMessage {
	if bytes.Contains(arguments, []byte(clientsOwn)) && rpc.Members(arguments)[clientsOwn] != nil && !l.Takes(clientsOwn) {
		arguments = rpc.With(arguments, clientsOwn, nil)
	}
	tidied, _ := l.input.tidy(arguments)
	return tidied
}

func (fs Fields) tidy(object json.RawMessage) (_ json.RawMessage, changed bool) {
	if len(fs) == 0 {
		return object, false
	}
	members := rpc.Members(object)
	for _, f := range fs {
		raw, given := members[f.Name]
		if !given {
			continue
		}
		if f.saysNothing(raw) {
			delete(members, f.Name)
			changed = true
			continue
		}
		if meant := f.meaning(raw); meant != nil {
			members[f.Name], changed = meant, true
		}
	}
	if !changed {
		return object, false
	}
	return rpc.Object(members), true
}

// saysNothing is false of an empty text where text is wanted, which may mean "clear it".
func (f Field) saysNothing(raw json.RawMessage) bool {
	if f.Required && f.Default == nil {
		return false
	}
	if string(raw) == "null" {
		return true
	}
	return f.Type != String && string(raw) == `""` && !slices.Contains(f.Values, "")
}

// meaning is nil if the value is right as it is, or has no one reading.
func (f Field) meaning(raw json.RawMessage) json.RawMessage {
	if f.Type == List {
		return f.Items.tidyEach(raw)
	}
	if f.Type == String || len(raw) > maxLoose {
		return nil
	}
	text := string(raw)
	quoted := raw[0] == '"' && json.Unmarshal(raw, &text) == nil
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case f.Type == Enum && string(raw) != "null" && (!quoted || !slices.Contains(f.Values, text)):
		return f.onlyChoice(word)
	case f.Type == Bool && quoted && (word == "true" || word == "false"):
		return json.RawMessage(word)
	case f.Type == Texts && quoted && json.Unmarshal([]byte(text), new([]string)) == nil:
		return json.RawMessage(strings.TrimSpace(text))
	case (f.Type == Int || f.Type == Float) && quoted:
		if number, err := f.Parse(word); err == nil {
			return marshal(number)
		}
	}
	return nil
}

// onlyChoice is nil unless just one of the enum's values is this word, in any letter case.
func (f Field) onlyChoice(word string) json.RawMessage {
	alike := slices.DeleteFunc(slices.Clone(f.Values), func(value string) bool { return strings.ToLower(value) != word })
	if len(alike) != 1 {
		return nil
	}
	return marshal(alike[0])
}

// tidyEach is nil if no item changes.
func (fs Fields) tidyEach(list json.RawMessage) json.RawMessage {
	var items []rpc.Span
	if checkShape(list) != nil || json.Unmarshal(list, &items) != nil {
		return nil
	}
	tidied, anyChanged := make([][]byte, len(items)), false
	for i, item := range items {
		object, changed := fs.tidy(json.RawMessage(item))
		tidied[i], anyChanged = object, anyChanged || changed
	}
	if !anyChanged {
		return nil
	}
	return slices.Concat([]byte("["), bytes.Join(tidied, []byte(",")), []byte("]"))
}

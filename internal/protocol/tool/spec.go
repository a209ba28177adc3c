// Package tool is the vocabulary shared by everything callable: a tool's
// description, a call, its result and the six error codes. Start at [Set].
package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// A Spec describes one of comstar's own tools.
type Spec struct {
	Name        string
	Title       string // by default, the name in words
	Description string
	Input       Fields
	Output      Fields // nil when the answer is not an object
	Traits

	// Clients ask a person before a side effect that is either of these.
	Destructive bool // it may lose something, or lower a guard
	OpenWorld   bool // it reaches beyond the household's own devices
}

// Traits decide a tool's deadline, and what is said when its answer is lost.
type Traits struct {
	ReadOnly   bool
	Idempotent bool
	Slow       bool // gets ten minutes, and is hidden from conversations
	Urgent     bool // is not held back by its caller's other calls

	// The rest are the hub's own knowledge, and no server can claim them.
	Lengthy bool // gets ten minutes outside a conversation, and is not hidden
	Sound   bool // leaves nothing behind, so it plays on a full disk, and an unknown outcome is soon forgotten
	Lapses  bool // is journalled as a Sound is, but runs to its end if its caller leaves
	Private bool // is journalled without its arguments or its answer
	Hears   bool // only takes in the room, so it is neither journalled nor replayed
	Picture bool // answers with one, so an MCP client gets no structuredContent
}

// Repeatable reports whether calling twice does no more than calling once.
func (t Traits) Repeatable() bool { return t.ReadOnly || t.Idempotent }

// Schema is the part of JSON Schema that comstar writes.
type Schema struct {
	Type                 any               `json:"type,omitempty"` // a name, or a list of names
	AnyOf                []Schema          `json:"anyOf,omitempty"`
	Description          string            `json:"description,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	Minimum              *float64          `json:"minimum,omitempty"`
	Maximum              *float64          `json:"maximum,omitempty"`
	Default              any               `json:"default,omitempty"`
	Items                *Schema           `json:"items,omitempty"`
	Properties           map[string]Schema `json:"properties,omitzero"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
}

func (fs Fields) schema() *Schema {
	object := &Schema{Type: "object", Properties: map[string]Schema{}}
	for _, f := range fs {
		name := map[Type]string{
			String: "string", Enum: "string", Int: "integer", Float: "number", Bool: "boolean", List: "array", Texts: "array",
		}[f.Type]
		property := Schema{Type: name, Description: f.Description, Enum: f.Values, Default: f.Default}
		if f.Nullable {
			property.Type, property.AnyOf = nil, []Schema{{Type: name}, {Type: "null"}} // some clients refuse a list of types
		}
		if f.Range != nil {
			property.Minimum, property.Maximum = &f.Range[0], &f.Range[1]
		}
		if f.Type == List {
			property.Items = f.Items.schema()
		}
		if f.Type == Texts {
			property.Items = &Schema{Type: "string"}
		}
		if f.Required && f.Default == nil {
			object.Required = append(object.Required, f.Name)
		}
		object.Properties[f.Name] = property
	}
	return object
}

// Listing is the tool as tools/list shows it.
func (s Spec) Listing() Listing {
	input := s.Input.described().schema()
	input.AdditionalProperties = new(false)
	l := Listing{Name: s.Name, Traits: s.Traits, input: s.Input, parts: map[string]json.RawMessage{
		"description": marshal(s.Description),
		"inputSchema": marshal(input),
		"annotations": marshal(annotations{
			Title: cmp.Or(s.Title, InWords(s.Name)), ReadOnly: s.ReadOnly, Idempotent: s.Repeatable(),
			Destructive: s.Destructive, OpenWorld: s.OpenWorld,
		}),
	}}
	if s.Output != nil && !s.Picture {
		l.parts["outputSchema"] = marshal(s.Output.schema())
	}
	if s.Slow || s.Urgent {
		l.parts["_meta"] = marshal(listingMeta{Slow: s.Slow, Urgent: s.Urgent})
	}
	return l.AdmittingFaults()
}

// InWords makes a title of a name: "Set state" of set_state.
func InWords(name string) string {
	words := strings.NewReplacer("_", " ", "-", " ", ".", " ").Replace(name)
	first := min(1, len(words))
	return strings.ToUpper(words[:first]) + words[first:]
}

// described repeats each field's range, choices and default in its description, since some clients strip those keywords.
func (fs Fields) described() (described Fields) {
	for _, f := range fs {
		var sentences []string
		if text := strings.TrimSpace(f.Description); text != "" {
			sentences = append(sentences, text)
		}
		if f.Range != nil || f.Type == Enum {
			takes := f.Takes()
			sentences = append(sentences, strings.ToUpper(takes[:1])+takes[1:]+".")
		}
		if f.Default != nil {
			sentences = append(sentences, fmt.Sprintf("Default: %s.", marshal(f.Default)))
		}
		if len(sentences) > 1 && !strings.ContainsAny(sentences[0][len(sentences[0])-1:], ".!?") {
			sentences[0] += "."
		}
		f.Description, f.Items = strings.Join(sentences, " "), f.Items.described()
		described = append(described, f)
	}
	return described
}

// marshal is for values that always encode.
func marshal(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Package tool is the vocabulary shared by everything callable: a tool's
// description, a call, its result and the six error codes. Start at [Set].
package tool

import "encoding/json"

// A Spec describes one of comstar's own tools.
type Spec struct {
	Name        string
	Description string
	Input       Fields
	Output      Fields // nil when the answer is not an object
	Traits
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
	Hears   bool // only takes in the room, so it is neither journalled nor replayed
}

// Repeatable reports whether calling twice does no more than calling once.
func (t Traits) Repeatable() bool { return t.ReadOnly || t.Idempotent }

// Schema is the part of JSON Schema that comstar writes.
type Schema struct {
	Type                 any               `json:"type"` // a name, or a list of names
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
		name := map[Type]string{String: "string", Enum: "string", Int: "integer", Float: "number", Bool: "boolean", List: "array"}[f.Type]
		property := Schema{Type: name, Description: f.Description, Enum: f.Values, Default: f.Default}
		if f.Nullable {
			property.Type = []string{name, "null"}
		}
		if f.Range != nil {
			property.Minimum, property.Maximum = &f.Range[0], &f.Range[1]
		}
		if f.Type == List {
			property.Items = f.Items.schema()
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
	input := s.Input.schema()
	input.AdditionalProperties = new(false)
	l := Listing{Name: s.Name, Traits: s.Traits, parts: map[string]json.RawMessage{
		"description": marshal(s.Description),
		"inputSchema": marshal(input),
		"annotations": marshal(annotations{ReadOnly: s.ReadOnly, Idempotent: s.Repeatable()}),
	}}
	if s.Output != nil {
		l.parts["outputSchema"] = marshal(s.Output.schema())
	}
	if s.Slow || s.Urgent {
		l.parts["_meta"] = marshal(listingMeta{Slow: s.Slow, Urgent: s.Urgent})
	}
	return l
}

// marshal is for values that always encode.
func marshal(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

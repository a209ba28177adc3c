package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"comstar/internal/protocol/rpc"
)

// A Listing is one entry of tools/list. What comstar does not read is kept as it came.
type Listing struct {
	Name string
	Traits
	// Unlisted is set on a tool that still answers a call, but that a model must not be shown.
	Unlisted bool

	parts map[string]json.RawMessage
	input Fields // of one of comstar's own
}

type annotations struct {
	Title       string `json:"title"`
	ReadOnly    bool   `json:"readOnlyHint"`
	Destructive bool   `json:"destructiveHint"`
	Idempotent  bool   `json:"idempotentHint"`
	OpenWorld   bool   `json:"openWorldHint"`
}

type listingMeta struct {
	Slow   bool `json:"comstar/slow,omitempty"`
	Urgent bool `json:"comstar/urgent,omitempty"`
}

func (l Listing) MarshalJSON() ([]byte, error) { return l.JSON(), nil }

// JSON is the listing with its parts as they came.
func (l Listing) JSON() json.RawMessage {
	parts := map[string]json.RawMessage{}
	maps.Copy(parts, l.parts)
	parts["name"] = marshal(l.Name)
	return rpc.Object(parts)
}

// Size is about the length of the listing's JSON.
func (l Listing) Size() (size int) {
	for name, part := range l.parts {
		size += len(name) + len(part)
	}
	return size
}

// ListResult is the result of tools/list, from each listing's JSON.
func ListResult(entries []json.RawMessage) json.RawMessage {
	size := len(`{"tools":[]}`)
	for _, entry := range entries {
		size += len(entry) + len(",")
	}
	list := append(make([]byte, 0, size), `{"tools":[`...)
	for i, entry := range entries {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, entry...)
	}
	return append(list, "]}"...)
}

// UnmarshalJSON refuses a tool for which clients would refuse the whole list.
func (l *Listing) UnmarshalJSON(data []byte) error {
	var known struct {
		Name        string      `json:"name"`
		Description string      `json:"description"`
		Title       string      `json:"title"`
		Annotations annotations `json:"annotations"`
		Icons       []struct {
			Source string   `json:"src"`
			Kind   string   `json:"mimeType"`
			Sizes  []string `json:"sizes"`
			Theme  string   `json:"theme"`
		} `json:"icons"`
		Execution struct {
			Tasks string `json:"taskSupport"`
		} `json:"execution"`
		Meta   listingMeta `json:"_meta"`
		Input  objectShape `json:"inputSchema"`
		Output objectShape `json:"outputSchema"`
	}
	if err := cmp.Or(json.Unmarshal(data, &known), json.Unmarshal(data, &l.parts)); err != nil {
		return fmt.Errorf("tool %.80q: %w", known.Name, err)
	}
	if known.Name == "" || !isObjectSchema(l.parts["inputSchema"]) {
		return fmt.Errorf("tool %q needs a name and an inputSchema of type object", known.Name)
	}
	maps.DeleteFunc(l.parts, func(_ string, part json.RawMessage) bool { return string(part) == "null" })
	if !isObjectSchema(l.parts["outputSchema"]) {
		delete(l.parts, "outputSchema")
	}
	l.Name = known.Name
	l.Traits = Traits{
		ReadOnly: known.Annotations.ReadOnly, Idempotent: known.Annotations.Idempotent,
		Slow: known.Meta.Slow, Urgent: known.Meta.Urgent,
	}
	return nil
}

// isObjectSchema minds letter case, as clients do and a Go struct does not.
func isObjectSchema(schema json.RawMessage) bool {
	var members map[string]json.RawMessage
	return json.Unmarshal(schema, &members) == nil && string(members["type"]) == `"object"`
}

// ReadListings keeps the usable tools of a list, repaired if need be, so that one bad tool does not fail the rest.
// The error tells of those left out.
func ReadListings(list []json.RawMessage) (listings []Listing, skipped error) {
	seen := map[string]bool{}
	for _, data := range list {
		if l, err := readListing(data); err != nil {
			skipped = errors.Join(skipped, err)
		} else if !seen[l.Name] {
			seen[l.Name], listings = true, append(listings, l)
		}
	}
	return listings, skipped
}

// readListing repairs the input schema. It drops an output schema that is not valid, since a repaired one might refuse a real result.
func readListing(data json.RawMessage) (l Listing, _ error) {
	parts := rpc.Members(data)
	input, err := mendSchema(parts["inputSchema"])
	if err != nil {
		return l, fmt.Errorf("tool %.80q: its inputSchema is not valid: %w", rpc.StartOf(rpc.Span(parts["name"])), err)
	}
	parts["inputSchema"] = input
	if output, _ := mendSchema(parts["outputSchema"]); output == nil || !bytes.Equal(output, parts["outputSchema"]) {
		delete(parts, "outputSchema")
	}
	if err := l.UnmarshalJSON(rpc.Object(parts)); err != nil {
		return l, err
	}
	return l.AdmittingFaults(), nil
}

type objectShape struct {
	Properties map[string]json.RawMessage `json:"properties"`
	Required   []string                   `json:"required"`
}

// Description is the tool's own account of itself.
func (l Listing) Description() (text string) {
	_ = json.Unmarshal(l.parts["description"], &text)
	return text
}

// Input is the tool's input schema, as far as Schema can hold it.
func (l Listing) Input() (schema Schema) {
	_ = json.Unmarshal(l.parts["inputSchema"], &schema)
	return schema
}

// InputSchema is the whole of the tool's input schema.
func (l Listing) InputSchema() json.RawMessage { return l.parts["inputSchema"] }

// Secret reports whether an argument of one of comstar's own tools is a secret.
func (l Listing) Secret(name string) bool {
	field, _ := l.input.Find(name)
	return field.Secret
}

// Takes reports whether the tool declares this argument.
func (l Listing) Takes(name string) bool {
	return rpc.Members(rpc.Members(l.parts["inputSchema"])["properties"])[name] != nil
}

// HasOutputSchema reports whether clients will hold a success to a schema.
func (l Listing) HasOutputSchema() bool { return l.parts["outputSchema"] != nil }

// WithInput returns the listing with more optional arguments, after its own. One that it declares stays as it is.
func (l Listing) WithInput(fields ...Field) Listing {
	schema := rpc.Members(l.parts["inputSchema"])
	declared := rpc.Members(schema["properties"])
	properties := []byte("{")
	if len(declared) > 0 {
		properties = bytes.Clone(bytes.TrimSuffix(bytes.TrimSpace(schema["properties"]), []byte("}")))
	}
	added := Fields(fields).schema().Properties
	for _, f := range fields {
		if declared[f.Name] != nil {
			continue
		}
		if len(properties) > 1 {
			properties = append(properties, ',')
		}
		properties = fmt.Appendf(properties, "%s:%s", marshal(f.Name), marshal(added[f.Name]))
	}
	schema["properties"] = append(properties, '}')
	return l.with("inputSchema", marshal(schema))
}

// with sets one part. It changes nothing that l shares with its copies.
func (l Listing) with(name string, part json.RawMessage) Listing {
	parts := map[string]json.RawMessage{}
	maps.Copy(parts, l.parts)
	parts[name] = part
	l.parts = parts
	return l
}

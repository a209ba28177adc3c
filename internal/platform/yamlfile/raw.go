package yamlfile

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Raw is a section whose shape is known only once part of it has been read.
type Raw struct {
	at   At
	node *yaml.Node
	name string
}

// Given reports whether the section was written.
func (r Raw) Given() bool { return r.node != nil }

// Decode reads the section into the struct that into points to, as Report.Load would have.
func (r Raw) Decode(into any) bool {
	d := decoder{top: r.at}
	return d.decode(r.node, reflect.ValueOf(into).Elem(), r.name, 0)
}

// Equal reports whether two sections say the same, wherever they stand.
func (r Raw) Equal(other Raw) bool {
	var mine, theirs any
	if !r.Given() || !other.Given() {
		return r.Given() == other.Given()
	}
	return r.node.Decode(&mine) == nil && other.node.Decode(&theirs) == nil && reflect.DeepEqual(mine, theirs)
}

// Texts lists the values of the section's own keys that are plain text, sorted.
func (r Raw) Texts() (texts []string) {
	var section map[string]any
	_ = r.node.Decode(&section)
	for _, value := range section {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}

// Text returns a section that is a single value, as it was typed.
func (r Raw) Text() (text string, single bool) {
	if !r.Given() || r.node.Kind != yaml.ScalarNode {
		return "", false
	}
	return r.node.Value, true
}

// JSON returns the section with YAML's own types. It fails for one that JSON cannot hold, or that has a key with no value,
// which is what unquoted text in braces reads as.
func (r Raw) JSON() (_ json.RawMessage, ok bool) {
	var value any
	if !r.Given() || r.node.Decode(&value) != nil {
		return nil, false
	}
	if mapping, is := value.(map[string]any); is && slices.Contains(slices.Collect(maps.Values(mapping)), nil) {
		return nil, false
	}
	data, err := json.Marshal(value)
	return data, err == nil
}

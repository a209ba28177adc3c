package yamlfile

import (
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

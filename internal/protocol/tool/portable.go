package tool

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

// Portable returns a hosted tool's listing without the valid JSON Schema for which Anthropic's or OpenAI's API refuses a whole
// request. It may allow more than the tool does, whose server still checks. With an error, no such listing can be made.
func (l Listing) Portable() (Listing, error) {
	root, err := decodeSchema(l.parts["inputSchema"])
	if err != nil {
		return l, fmt.Errorf("tool %.80q: its inputSchema: %w", l.Name, err)
	}
	flattenRoot(root)
	properties := root["properties"].(node)
	required, _ := root["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case isPortableName(name):
		case slices.Contains(required, any(name)):
			return l, fmt.Errorf("tool %.80q: model APIs refuse an argument named %.80q", l.Name, name)
		default:
			delete(properties, name)
		}
	}
	err = eachSchema(root, "#", func(schema node) error {
		types, _ := schema["type"].([]any)
		if schema["items"] == nil && (schema["type"] == "array" || slices.Contains(types, "array")) {
			schema["items"] = node{}
		}
		return mendReference(root, schema)
	})
	if err != nil {
		return l, fmt.Errorf("tool %.80q: once its inputSchema is as model APIs want it, %w", l.Name, err)
	}
	if original, _ := decodeSchema(l.parts["inputSchema"]); reflect.DeepEqual(root, original) {
		return l, nil
	}
	return l.with("inputSchema", marshal(root)), nil
}

func isPortableName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// flattenRoot gathers the properties of the root's alternatives and parts. Only those of a part stay required.
func flattenRoot(root node) {
	original := maps.Clone(root)
	gathered := gathering{root: original, choices: map[string][]any{}, seen: map[string]bool{}}
	gathered.add(original, true)
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref"} {
		delete(root, keyword)
	}
	properties := node{}
	for name, choices := range gathered.choices {
		properties[name] = choices[0]
		if len(choices) > 1 {
			properties[name] = node{"anyOf": choices}
		}
	}
	own, _ := root["properties"].(node)
	maps.Copy(properties, own)
	root["properties"] = properties
	if gathered.required != nil {
		root["required"], _ = mendRequired(gathered.required)
	}
}

type gathering struct {
	root     node
	choices  map[string][]any // by property
	required []any
	seen     map[string]bool // references and choices
}

// isDefinition is true only of a whole one. They cannot overlap, so no part of a schema is gathered twice.
func isDefinition(reference string) bool {
	folder, _ := path.Split(reference)
	return (folder == "#/$defs/" || folder == "#/definitions/") && !strings.Contains(strings.ToLower(reference), "%2f")
}

func (g *gathering) add(value any, binding bool) {
	schema, _ := value.(node)
	properties, _ := schema["properties"].(node)
	for name, property := range properties {
		choice := string(marshal([]any{name, property}))
		if !g.seen[choice] {
			g.seen[choice], g.choices[name] = true, append(g.choices[name], property)
		}
	}
	if required, _ := schema["required"].([]any); binding {
		g.required = append(g.required, required...)
	}
	reference, _ := schema["$ref"].(string)
	if isDefinition(reference) && !g.seen[reference] {
		g.seen[reference] = true
		g.add(Follow(g.root, reference), binding)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		parts, _ := schema[keyword].([]any)
		for _, part := range parts {
			g.add(part, binding && (keyword == "allOf" || len(parts) == 1))
		}
	}
}

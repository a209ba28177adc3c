// Package toolform turns a tool's input schema into entry fields, and what a person enters into arguments.
// It settles each value's type. Bounds, patterns and conditions are left for the tool to check.
package toolform

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"comstar/internal/protocol/tool"
)

// Limits, since references can make a small schema endless.
const (
	maxShapes = 64 // of one value
	maxDepth  = 32
	// maxCost bounds a form. It counts about the bytes of its page.
	maxCost   = 1 << 20
	fieldCost = 500
	smallCost = 30 // of a choice, a shape, or reading one keyword
)

// A node is a JSON object, such as a schema.
type node = map[string]any

// A Schema is a tool's input schema.
type Schema struct {
	root    node
	listing tool.Listing
}

// Of reads a listing's input schema.
func Of(listing tool.Listing) Schema {
	root, _ := decode(listing.InputSchema()).(node)
	return Schema{root, listing}
}

// Offer turns an argument into a choice of these texts.
func (s Schema) Offer(name string, texts []string) {
	properties, _ := s.root["properties"].(node)
	if properties[name] == nil {
		return
	}
	values := make([]any, len(texts))
	for i, text := range texts {
		values[i] = text
	}
	properties[name] = both(properties[name], node{"enum": values})
}

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // nil stands for what is no JSON
	return value
}

func encode(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from decode
	return string(bytes.TrimSpace(out.Bytes()))
}

func both(a, b any) node { return node{"allOf": []any{a, b}} }

// A resolver takes schemas apart, within maxCost.
type resolver struct {
	root node
	cost int
}

func (r *resolver) spent() bool { return r.cost > maxCost }

// shapes lists the alternatives that a schema allows. None has a reference, a combinator or several types.
// One with neither a type nor an enum allows anything, which is also the answer where there are too many.
func (r *resolver) shapes(schema any, depth int) []node {
	own, isObject := schema.(node)
	r.cost += smallCost * (1 + len(own))
	switch {
	case schema == false:
		return nil
	case !isObject || depth > maxDepth || r.spent():
		return []node{{}}
	}
	shapes := []node{maps.Clone(own)}
	for _, keyword := range []string{"type", "const", "$ref", "allOf", "anyOf", "oneOf"} {
		delete(shapes[0], keyword)
	}
	if value, has := own["const"]; has {
		shapes = r.intersect(shapes, []node{{"enum": []any{value}}})
	}
	if names := listOf(own["type"]); names != nil {
		var types []node
		for _, name := range names {
			types = append(types, node{"type": name})
		}
		shapes = r.intersect(shapes, types)
	}
	if reference, has := own["$ref"].(string); has {
		shapes = r.intersect(shapes, r.shapes(tool.Follow(r.root, reference), depth+1))
	}
	for _, part := range listOf(own["allOf"]) {
		shapes = r.intersect(shapes, r.shapes(part, depth+1))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var either []node
		for _, part := range listOf(own[keyword]) {
			either = append(either, r.shapes(part, depth+1)...)
		}
		if own[keyword] != nil {
			shapes = r.intersect(shapes, either)
		}
	}
	return shapes
}

func listOf(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func (r *resolver) intersect(as, bs []node) (shapes []node) {
	for _, a := range as {
		for _, b := range bs {
			if r.spent() {
				return []node{{}}
			}
			if shape := r.merge(a, b); shape != nil {
				shapes = append(shapes, shape)
			}
		}
	}
	return shapes
}

// merge returns the shape of what fits both, or nil if nothing does. Where they disagree on words or bounds, a wins.
func (r *resolver) merge(a, b node) node {
	shape := maps.Clone(a)
	r.cost += smallCost + len(a)
	for keyword, theirs := range b {
		r.cost++
		ours, has := a[keyword]
		switch {
		case !has:
			shape[keyword] = theirs
		case keyword == "type" && isNumeric(ours) && isNumeric(theirs) && ours != theirs:
			shape[keyword] = "integer"
		case keyword == "type" && encode(ours) != encode(theirs):
			return nil
		case keyword == "enum":
			shape[keyword] = r.common(listOf(ours), listOf(theirs))
		case keyword == "required":
			shape[keyword] = slices.Concat(listOf(ours), listOf(theirs))
			r.cost += len(listOf(shape[keyword]))
		case keyword == "items" || keyword == "additionalProperties":
			shape[keyword] = both(ours, theirs)
		case keyword == "properties":
			shape[keyword] = r.mergeProperties(ours, theirs)
		}
	}
	if values, has := shape["enum"].([]any); has {
		r.cost += len(values)
		values = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return !hasType(value, shape["type"]) })
		if len(values) == 0 {
			return nil
		}
		shape["enum"] = values
	}
	return shape
}

func (r *resolver) common(as, bs []any) []any {
	theirs := map[string]bool{}
	for _, b := range bs {
		theirs[r.encode(b)] = true
	}
	return slices.DeleteFunc(slices.Clone(as), func(a any) bool { return !theirs[r.encode(a)] })
}

func (r *resolver) encode(value any) string {
	text := encode(value)
	r.cost += len(text)
	return text
}

func (r *resolver) mergeProperties(a, b any) node {
	merged := node{}
	for _, side := range []any{a, b} {
		properties, _ := side.(node)
		r.cost += len(properties)
		for name, schema := range properties {
			if earlier, has := merged[name]; has {
				schema = both(earlier, schema)
			}
			merged[name] = schema
		}
	}
	return merged
}

func isNumeric(name any) bool { return name == "number" || name == "integer" }

func hasType(value, name any) bool {
	if name == nil {
		return true
	}
	switch value := value.(type) {
	case string:
		return name == "string"
	case bool:
		return name == "boolean"
	case json.Number:
		_, whole := readInteger(string(value))
		return name == "number" || (name == "integer" && whole)
	case []any:
		return name == "array"
	case node:
		return name == "object"
	}
	return name == "null"
}

package connect

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An object is a JSON object, such as a schema.
type object = map[string]any

var jsonTypes = []any{"string", "number", "integer", "boolean", "null", "array", "object"}

// A simplifier rewrites a JSON Schema, in place, into the part of the language that Home Assistant can convert.
// The result may allow more than the original, which the tool's own server still enforces.
type simplifier struct {
	references []object // the schemas that have a $ref
}

func simplifySchema(root any) object {
	var s simplifier
	simple := s.simplify(root)
	for _, schema := range s.references {
		if !resolves(simple, schema["$ref"]) {
			delete(schema, "$ref")
			ensureType(schema)
		}
	}
	return simple
}

func (s *simplifier) simplify(value any) object {
	schema, ok := value.(object)
	if !ok {
		schema = object{}
	}
	flattenAllOf(schema)
	dropConstraints(schema)
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		named, _ := schema[keyword].(object)
		for name, inner := range named {
			named[name] = s.simplify(inner)
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		s.simplifyChoice(schema, keyword)
	}
	extra, ok := schema["additionalProperties"].(object)
	if ok && len(extra) == 0 {
		schema["additionalProperties"] = true
	} else if ok {
		s.simplify(extra)
	}
	if schema["$ref"] != nil {
		s.references = append(s.references, schema)
	}
	ensureType(schema)
	if slices.Contains(typesOf(schema), "array") {
		schema["items"] = s.simplify(schema["items"])
	}
	return schema
}

// simplifyChoice drops alternatives that only constrain the schema's own type, since they would be taken for all of it.
func (s *simplifier) simplifyChoice(schema object, keyword string) {
	choices, _ := schema[keyword].([]any)
	untyped := func(choice any) bool {
		inner, _ := choice.(object)
		return !hasType(inner)
	}
	if len(choices) == 0 || (schema["type"] != nil && slices.ContainsFunc(choices, untyped)) {
		delete(schema, keyword)
		return
	}
	for i, choice := range choices {
		choices[i] = s.simplify(choice)
	}
}

// flattenAllOf gathers the parts' properties. Of any other keyword, the first counts.
func flattenAllOf(schema object) {
	parts, _ := schema["allOf"].([]any)
	delete(schema, "allOf")
	for _, value := range parts {
		part, _ := value.(object)
		flattenAllOf(part)
		for keyword, theirs := range part {
			switch ours := schema[keyword].(type) {
			case nil:
				schema[keyword] = theirs
			case object:
				if more, ok := theirs.(object); ok && keyword == "properties" {
					maps.Copy(ours, more)
				}
			case []any:
				if more, ok := theirs.([]any); ok && keyword == "required" {
					schema[keyword] = append(ours, more...)
				}
			}
		}
	}
}

// dropConstraints leaves them in the description, for the model to read. Python cannot compile every pattern.
func dropConstraints(schema object) {
	for _, keyword := range []string{"multipleOf", "uniqueItems", "pattern"} {
		value, has := schema[keyword]
		if !has {
			continue
		}
		description, _ := schema["description"].(string)
		schema["description"] = strings.TrimSpace(fmt.Sprintf("%s (%s: %v)", description, keyword, value))
		delete(schema, keyword)
	}
	if _, isList := schema["required"].([]any); !isList {
		delete(schema, "required")
	}
}

func typesOf(schema object) []any {
	if list, ok := schema["type"].([]any); ok {
		return list
	}
	return []any{schema["type"]}
}

func hasType(schema object) bool {
	return schema["type"] != nil || schema["enum"] != nil || schema["anyOf"] != nil || schema["oneOf"] != nil || schema["$ref"] != nil
}

// ensureType spells out the type of a schema that leaves it open, or names one that JSON does not have.
func ensureType(schema object) {
	types := typesOf(schema)
	if len(types) == 0 || slices.ContainsFunc(types, func(name any) bool { return !slices.Contains(jsonTypes, name) }) {
		delete(schema, "type")
	}
	constant, isConstant := schema["const"]
	switch {
	case hasType(schema):
	case isConstant:
		schema["enum"] = []any{constant}
	case schema["properties"] != nil:
		schema["type"] = "object"
	default:
		scalars := []any{object{"type": "string"}, object{"type": "number"}, object{"type": "boolean"}}
		single := append(scalars, object{"type": "object", "additionalProperties": true})
		schema["anyOf"] = slices.Concat(single, []any{object{"type": "array", "items": object{"anyOf": single}}})
	}
}

// resolves reports whether a $ref leads to a schema within root.
func resolves(root object, reference any) bool {
	text, _ := reference.(string)
	steps := strings.Split(text, "/")
	var at any = root
	for _, step := range steps[1:] {
		switch parent := at.(type) {
		case object:
			at = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return false
			}
			at = parent[i]
		default:
			return false
		}
	}
	target, _ := at.(object)
	return steps[0] == "#" && hasType(target)
}

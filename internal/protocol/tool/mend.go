package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/protocol/rpc"
)

// Limits on a hosted tool's schema, which takes far more memory decoded than written.
const (
	maxSchemaValues = 50_000
	maxSchemaDepth  = 100
)

// A node is a JSON object, such as a schema.
type node = map[string]any

// The keywords whose value is a schema, a list of schemas, or schemas by name.
var (
	innerOne = []string{
		"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames",
		"unevaluatedItems", "unevaluatedProperties", "contentSchema",
	}
	innerList  = []string{"anyOf", "oneOf", "allOf", "prefixItems"}
	innerNamed = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)

func decodeSchema(schema json.RawMessage) (root node, _ error) {
	if shape := rpc.Measure(schema); shape.Values > maxSchemaValues || shape.Depth > maxSchemaDepth {
		return nil, errors.New("it has over 50,000 values, or is nested over 100 deep")
	}
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		return nil, errors.New("it is missing, or is no JSON object")
	}
	return root, nil
}

// mendSchema makes valid JSON Schema 2020-12, of type object, out of what has only one reading. A valid one keeps its bytes.
func mendSchema(schema json.RawMessage) (json.RawMessage, error) {
	root, err := decodeSchema(schema)
	if err != nil {
		return nil, err
	}
	if err := eachSchema(root, "#", mendKeywords); err != nil {
		return nil, err
	}
	if types, isList := root["type"].([]any); root["type"] == nil || (isList && slices.Contains(types, "object")) {
		root["type"] = "object"
	}
	if root["type"] != "object" {
		return nil, errors.New("its type is not object")
	}
	if err := eachSchema(root, "#", func(schema node) error { return mendReference(root, schema) }); err != nil {
		return nil, err
	}
	if original, _ := decodeSchema(schema); reflect.DeepEqual(root, original) {
		return schema, nil
	}
	delete(root, "$schema") // which may name a draft that reads the repairs otherwise
	return marshal(root), nil
}

// eachSchema visits a schema, and then those within it. An error says where it arose.
func eachSchema(value any, at string, visit func(node) error) error {
	schema, isObject := value.(node)
	if !isObject {
		return nil
	}
	if err := visit(schema); err != nil {
		return fmt.Errorf("at %.200q, %w", at, err)
	}
	inner := node{}
	for keyword, value := range schema {
		list, _ := value.([]any)
		named, _ := value.(node)
		switch {
		case slices.Contains(innerOne, keyword):
			inner[keyword] = value
		case slices.Contains(innerList, keyword):
			for i, item := range list {
				inner[keyword+"/"+strconv.Itoa(i)] = item
			}
		case slices.Contains(innerNamed, keyword):
			for name, item := range named {
				inner[keyword+"/"+name] = item
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(inner)) {
		if err := eachSchema(inner[path], fmt.Sprintf("%.200s/%.200s", at, path), visit); err != nil {
			return err
		}
	}
	return nil
}

// mendReference refuses a $ref that leads to no schema within root. One into a tuple follows it to prefixItems.
func mendReference(root, schema node) error {
	reference, has := schema["$ref"].(string)
	if !has || Follow(root, reference) != nil {
		return nil
	}
	steps := strings.Split(reference, "/")
	for i := 1; i < len(steps); i++ {
		if _, err := strconv.Atoi(steps[i]); err == nil && steps[i-1] == "items" {
			steps[i-1] = "prefixItems"
		}
	}
	schema["$ref"] = strings.Join(steps, "/")
	if Follow(root, strings.Join(steps, "/")) == nil {
		return fmt.Errorf("the $ref %.80q leads to nothing within the schema", reference)
	}
	return nil
}

// Follow returns the schema that a JSON pointer leads to, or nil.
func Follow(root map[string]any, reference string) (at any) {
	pointer, _ := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if steps[0] != "#" {
		return nil
	}
	at = root
	for _, step := range steps[1:] {
		list, _ := at.([]any)
		named, _ := at.(node)
		at = named[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
		}
	}
	switch at.(type) {
	case node, bool:
		return at
	}
	return nil
}

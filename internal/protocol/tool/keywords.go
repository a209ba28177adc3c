package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// typeNames are what programming languages call JSON's types. Those that mean any value give no name.
var typeNames = map[string]string{
	"string": "string", "str": "string", "text": "string",
	"integer": "integer", "int": "integer", "int32": "integer", "int64": "integer", "long": "integer",
	"number": "number", "float": "number", "float32": "number", "float64": "number", "double": "number", "decimal": "number",
	"boolean": "boolean", "bool": "boolean",
	"array": "array", "list": "array", "tuple": "array",
	"object": "object", "dict": "object", "map": "object",
	"null": "null", "none": "null",
	"any": "", "": "",
}

// The keywords whose value is not a schema, by its kind.
var (
	textKeywords   = []string{"title", "description", "pattern", "format", "$comment", "$schema", "contentEncoding", "contentMediaType"}
	flagKeywords   = []string{"uniqueItems", "readOnly", "writeOnly", "deprecated"}
	numberKeywords = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
	countKeywords  = []string{
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains",
	}
)

// mendKeywords repairs one schema, but not those within it.
func mendKeywords(schema node) error {
	mendOldDrafts(schema)
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		mended, readable := mendKeyword(keyword, schema[keyword])
		switch {
		case !readable:
			return fmt.Errorf("%s cannot be %.60s", keyword, marshal(schema[keyword]))
		case mended == omit{}:
			delete(schema, keyword)
		default:
			schema[keyword] = mended
		}
	}
	liftRequired(schema)
	return nil
}

// mendOldDrafts rewrites tuples and exclusive bounds.
func mendOldDrafts(schema node) {
	if tuple, isList := schema["items"].([]any); isList {
		schema["prefixItems"], schema["items"] = tuple, schema["additionalItems"]
		delete(schema, "additionalItems")
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		switch schema[exclusive] {
		case true:
			schema[exclusive] = schema[bound]
			delete(schema, bound)
		case false:
			delete(schema, exclusive)
		}
	}
}

// liftRequired moves a property's `required: true` to the object's list.
func liftRequired(schema node) {
	properties, _ := schema["properties"].(node)
	required, _ := schema["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(node)
		if flagOf(property["required"]) == true && !slices.Contains(required, any(name)) {
			required = append(required, name)
			schema["required"] = required
		}
	}
}

// omit stands for a keyword that is better left out.
type omit struct{}

func mendKeyword(keyword string, value any) (mended any, readable bool) {
	text, isText := value.(string)
	list, isList := value.([]any)
	mended, readable = value, true
	switch {
	case keyword == "type":
		mended, readable = mendType(value)
	case keyword == "required":
		mended, readable = mendRequired(value)
	case keyword == "enum":
		readable = isList && len(list) > 0
	case keyword == "$ref":
		readable = isText
	case keyword == "examples" && !isList:
		mended = []any{value}
	case keyword == "$id" && (!isText || strings.Contains(strings.TrimSuffix(text, "#"), "#")),
		slices.Contains(textKeywords, keyword) && !isText:
		mended = omit{}
	case slices.Contains(flagKeywords, keyword):
		mended = flagOf(value)
	case slices.Contains(numberKeywords, keyword), slices.Contains(countKeywords, keyword):
		mended, readable = mendNumber(keyword, value)
	case slices.Contains(innerOne, keyword):
		mended, readable = asSchema(value)
	case slices.Contains(innerList, keyword):
		mended, readable = mendList(value)
	case slices.Contains(innerNamed, keyword):
		mended, readable = mendNamed(value)
	default:
		return value, true
	}
	if value == nil {
		return omit{}, true
	}
	return mended, readable
}

func flagOf(value any) any {
	switch value {
	case true, "true":
		return true
	case false, "false":
		return false
	}
	return omit{}
}

func mendType(value any) (mended any, readable bool) {
	written, isList := value.([]any)
	if !isList {
		written = []any{value}
	}
	var names []any
	for _, each := range written {
		text, isText := each.(string)
		if each == nil {
			text, isText = "null", true
		}
		name, known := typeNames[strings.ToLower(strings.TrimSpace(text))]
		if !isText || !known {
			return nil, false
		}
		if !slices.Contains(names, any(name)) {
			names = append(names, name)
		}
	}
	switch {
	case len(names) == 0 || slices.Contains(names, ""):
		return omit{}, true
	case isList:
		return names, true
	}
	return names[0], true
}

// mendRequired drops a flag, which the schema's parent has read by now.
func mendRequired(value any) (mended any, readable bool) {
	if flagOf(value) != (omit{}) {
		return omit{}, true
	}
	written, isList := value.([]any)
	if !isList {
		written = []any{value}
	}
	names, seen := []any{}, map[string]bool{}
	for _, each := range written {
		name, isText := each.(string)
		if !isText {
			return nil, false
		}
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names, true
}

func mendNumber(keyword string, value any) (mended any, readable bool) {
	text := strings.TrimSpace(fmt.Sprint(value))
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !json.Valid([]byte(text)) || (keyword == "multipleOf" && number <= 0) {
		return nil, false
	}
	isCount := number >= 0 && number == math.Trunc(number)
	return json.Number(text), isCount || !slices.Contains(countKeywords, keyword)
}

// asSchema takes a bare type's name for a schema of that type.
func asSchema(value any) (schema any, readable bool) {
	switch value := value.(type) {
	case node, bool:
		return value, true
	case nil:
		return node{}, true
	case string:
		if flag := flagOf(value); flag != (omit{}) {
			return flag, true
		}
		return node{"type": value}, true
	case []any:
		return node{}, len(value) == 0 // as PHP writes an empty object
	}
	return nil, false
}

func mendList(value any) (mended any, readable bool) {
	written, readable := value.([]any)
	if len(written) == 0 {
		return omit{}, readable
	}
	list := make([]any, len(written))
	for i, item := range written {
		list[i], readable = asSchema(item)
		if !readable {
			return nil, false
		}
	}
	return list, true
}

func mendNamed(value any) (mended any, readable bool) {
	if list, isList := value.([]any); isList {
		return node{}, len(list) == 0
	}
	written, readable := value.(node)
	named := node{}
	for name, item := range written {
		named[name], readable = asSchema(item)
		if !readable {
			return nil, false
		}
	}
	return named, readable
}

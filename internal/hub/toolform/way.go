package toolform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Kind says how a value is entered.
type Kind string

// The kinds.
const (
	Text    Kind = "text"
	Number  Kind = "number"
	Integer Kind = "integer"
	Choice  Kind = "choice"
	List    Kind = "list"
	Object  Kind = "object"
	JSON    Kind = "json"
	Fixed   Kind = "fixed" // there is nothing to enter: the way itself says null, empty or left out
)

// A Way is one way of giving a value, such as "text" or "null".
type Way struct {
	Label   string
	Kind    Kind
	Choices []Option

	shape node
	fixed string // the JSON of a Fixed way, or nothing
}

// An Option is one value of a choice.
type Option struct{ Label, JSON string }

// ways lists how a value of these shapes can be given. The first is the one that a new form shows.
func (r *resolver) ways(shapes []node, required bool) (ways []Way) {
	var choices []Option
	for _, shape := range shapes {
		if values := valuesOf(shape); values != nil {
			choices = append(choices, r.options(shape, values)...)
		} else {
			ways = append(ways, r.waysOf(shape, required)...)
		}
	}
	switch {
	case len(ways) > maxShapes:
		return []Way{asJSON}
	case len(ways) > 0 && len(choices) == 1 && choices[0].JSON == "null":
		ways = append(ways, Way{Label: "null", Kind: Fixed, fixed: "null"})
	case len(choices) > 0:
		ways = slices.Insert(ways, 0, Way{Label: "a choice", Kind: Choice, Choices: tellApart(choices)})
	}
	if len(ways) == 1 && ways[0].Kind == Object {
		ways[0].Label = "fields" // there is nothing to tell it from
	}
	numberAlike(ways)
	return ways
}

var asJSON = Way{Label: "JSON", Kind: JSON}

// valuesOf is nil unless the shape has few enough values to list.
func valuesOf(shape node) []any {
	switch {
	case shape["enum"] != nil:
		return listOf(shape["enum"])
	case shape["type"] == "boolean":
		return []any{true, false}
	case shape["type"] == "null":
		return []any{nil}
	}
	return nil
}

func (r *resolver) options(shape node, values []any) (options []Option) {
	for _, value := range values {
		r.cost += smallCost
		option := Option{Label: r.encode(value), JSON: r.encode(value)}
		if text, _ := value.(string); isPlain(text) {
			option.Label = text
		}
		if title := textOf(shape["title"]); title != "" && len(values) == 1 && value != nil {
			option.Label += ": " + title
		}
		options = append(options, option)
	}
	return options
}

// isPlain is false of a text that a menu would hide or change.
func isPlain(text string) bool { return text != "" && text == strings.Join(strings.Fields(text), " ") }

// tellApart drops repeats, and quotes a text that reads like another value.
func tellApart(all []Option) (options []Option) {
	offered := map[string]bool{}
	for _, option := range all {
		if !offered[option.JSON] {
			offered[option.JSON], options = true, append(options, option)
		}
	}
	for i, option := range options {
		if offered[option.Label] {
			options[i].Label = option.JSON
		}
	}
	return options
}

func (r *resolver) waysOf(shape node, required bool) []Way {
	properties, _ := shape["properties"].(node)
	hasFields := len(properties)+len(listOf(shape["required"])) > 0 || shape["additionalProperties"] == false || namedValues(shape) != nil
	switch kind := shape["type"]; {
	case kind == "integer":
		return []Way{{Label: "a whole number", Kind: Integer, shape: shape}}
	case kind == "number":
		return []Way{{Label: "a number", Kind: Number, shape: shape}}
	case kind == "array" || (kind == nil && shape["items"] != nil):
		list := Way{Label: "a list", Kind: List, shape: shape}
		if required || count(shape["minItems"]) > 0 {
			return []Way{list}
		}
		return []Way{list, {Label: "an empty list", Kind: Fixed, fixed: "[]"}}
	case hasFields && (kind == "object" || kind == nil):
		return []Way{{Label: r.objectLabel(shape), Kind: Object, shape: shape}}
	case kind == "object":
		return []Way{{Label: "a JSON object", Kind: JSON, shape: shape}}
	}
	ways := []Way{{Label: cmp.Or(textOf(shape["format"]), "text"), Kind: Text, shape: shape}}
	if count(shape["minLength"]) == 0 && shape["format"] == nil {
		ways = append(ways, Way{Label: "empty text", Kind: Fixed, fixed: `""`})
	}
	if shape["type"] == nil {
		ways = append(ways, asJSON)
	}
	return ways
}

// namedValues returns the schema of an object's values whose names a person chooses, or nil.
func namedValues(shape node) any {
	if schema, _ := shape["additionalProperties"].(node); len(schema) > 0 {
		return schema
	}
	return nil
}

// objectLabel names an object by what tells it from its alternatives.
func (r *resolver) objectLabel(shape node) string {
	properties, _ := shape["properties"].(node)
	r.cost += len(properties)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(node)
		if values := listOf(cmp.Or(property["const"], property["enum"])); len(values) == 1 {
			return name + " " + r.encode(values[0])
		}
	}
	var names []string
	for _, name := range listOf(shape["required"]) {
		names = append(names, textOf(name))
	}
	if len(names) == 0 || len(names) > 3 {
		return cmp.Or(textOf(shape["title"]), "fields")
	}
	return cmp.Or(textOf(shape["title"]), "fields with "+strings.Join(names, ", "))
}

// numberAlike gives each way a label of its own, by which a form names it.
func numberAlike(ways []Way) {
	taken := map[string]bool{leftOut.Label: true, unchosen.Label: true}
	for i := range ways {
		label := strings.Join(strings.Fields(fmt.Sprintf("%.60s", ways[i].Label)), " ")
		ways[i].Label = label
		for n := 2; taken[ways[i].Label]; n++ {
			ways[i].Label = fmt.Sprintf("%s (%d)", label, n)
		}
		taken[ways[i].Label] = true
	}
}

// These come before an object's fields where those are shown only on demand, so that a schema which holds itself ends.
var (
	leftOut  = Way{Label: "left out", Kind: Fixed}
	unchosen = Way{Label: "choose…", Kind: Fixed}
)

func textOf(value any) string {
	text, _ := value.(string)
	return text
}

func count(value any) (n int) {
	_, _ = fmt.Sscan(fmt.Sprint(value), &n) // 0 where there is none
	return n
}

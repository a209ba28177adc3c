package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/protocol/rpc"
)

// Limits on an object that is checked against fields.
const (
	// maxEscaped bounds its length as json.Marshal writes it.
	maxEscaped = 5 << 20
	maxObjects = 1 + 20_000 // itself, and its lists' items
	maxTexts   = 64 << 10   // bytes of one list of strings
)

// A Type is the kind of value that a field holds.
type Type string

// The types of field.
const (
	String Type = "string"
	Int    Type = "int"
	Float  Type = "float"
	Bool   Type = "bool"
	Enum   Type = "enum"
	List   Type = "list"  // of objects with the fields in Items
	Texts  Type = "texts" // a list of strings
)

// A Field is one argument of a tool, or one part of its answer.
type Field struct {
	Name        string
	Description string
	Type        Type
	Required    bool
	Nullable    bool
	Secret      bool // never stored or logged
	Default     any
	Range       *[2]float64
	Values      []string
	Items       Fields
}

// Fields describe a JSON object.
type Fields []Field

// Values are checked fields: string, int64, float64, bool, []string or []Values.
type Values map[string]any

// Names lists the fields' names.
func (fs Fields) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Name
	}
	return names
}

// Find returns the field with this name.
func (fs Fields) Find(name string) (Field, bool) {
	if i := slices.IndexFunc(fs, func(f Field) bool { return f.Name == name }); i >= 0 {
		return fs[i], true
	}
	return Field{}, false
}

// Check reads a JSON object of these fields and no others, and fills in the defaults.
func (fs Fields) Check(object json.RawMessage) (Values, error) {
	if err := checkShape(object); err != nil {
		return nil, err
	}
	return fs.check(object)
}

// checkShape refuses what would take too much memory as Values, or written out again.
func checkShape(object json.RawMessage) error {
	switch shape := rpc.Measure(object); {
	case shape.Objects > maxObjects:
		return errors.New("the lists hold over 20,000 items in all; send fewer at a time")
	case shape.Escaped > maxEscaped:
		return errors.New("the text is over 5 MiB, with each <, > and & counted as six bytes; send less at a time")
	}
	return nil
}

func (fs Fields) check(object []byte) (Values, error) {
	var given map[string]rpc.Span
	if len(object) > 0 && json.Unmarshal(object, &given) != nil {
		return nil, fmt.Errorf("expected a JSON object with %s", fs.summary())
	}
	values := make(Values, len(fs))
	for _, f := range fs {
		raw, present := given[f.Name]
		delete(given, f.Name)
		switch {
		case present && !bytes.Equal(raw, []byte("null")):
			value, err := f.Check(json.RawMessage(raw))
			if err != nil {
				return nil, err
			}
			values[f.Name] = value
		case f.Default != nil:
			values[f.Name] = f.Default
		case f.Required && !f.Nullable:
			return nil, fmt.Errorf("%s is required: it takes %s", f.Name, f.Takes())
		}
	}
	if len(given) > 0 {
		return nil, fmt.Errorf("there is no field %.64q: expected %s", slices.Min(slices.Collect(maps.Keys(given))), fs.summary())
	}
	return values, nil
}

func (fs Fields) summary() string {
	if len(fs) == 0 {
		return "no fields"
	}
	return strings.Join(fs.Names(), ", ")
}

// Check reads one JSON value. Its error never quotes the value, which may be a secret.
func (f Field) Check(raw json.RawMessage) (any, error) {
	var text string
	var number float64
	var flag bool
	var items []rpc.Span
	switch f.Type {
	case String, Enum:
		if json.Unmarshal(raw, &text) == nil && (f.Type == String || slices.Contains(f.Values, text)) {
			return text, nil
		}
	case Int, Float:
		if json.Unmarshal(raw, &number) != nil || (f.Range != nil && (number < f.Range[0] || number > f.Range[1])) {
			break
		}
		if f.Type == Float {
			return number, nil
		}
		if exact, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			return exact, nil
		}
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number), nil
		}
	case Bool:
		if json.Unmarshal(raw, &flag) == nil {
			return flag, nil
		}
	case List:
		if json.Unmarshal(raw, &items) == nil {
			return f.checkItems(items)
		}
	case Texts:
		var texts []string
		if len(raw) <= maxTexts && json.Unmarshal(raw, &texts) == nil {
			return texts, nil
		}
	}
	return nil, fmt.Errorf("%s takes %s", f.Name, f.Takes())
}

// Parse converts text as a person would type it.
func (f Field) Parse(text string) (any, error) {
	word := strings.TrimSpace(text)
	switch f.Type {
	case String:
		return text, nil
	case Enum:
		i := slices.IndexFunc(f.Values, func(value string) bool { return strings.EqualFold(value, word) })
		if i >= 0 && !slices.Contains(f.Values, word) {
			word = f.Values[i]
		}
		return f.Check(marshal(word))
	case Bool:
		if i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(word)); i >= 0 {
			return i%2 == 1, nil
		}
	case Int, Float:
		if number, err := strconv.ParseFloat(word, 64); err == nil && !json.Valid([]byte(word)) {
			word = strconv.FormatFloat(number, 'f', -1, 64) // such as +5 or 007
		}
	}
	if word == "null" {
		word = ""
	}
	return f.Check(json.RawMessage(word))
}

func (f Field) checkItems(items []rpc.Span) (list []Values, err error) {
	list = make([]Values, len(items))
	for i, item := range items {
		list[i], err = f.Items.check(item)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", f.Name, i, err)
		}
	}
	return list, nil
}

// Takes says in words what the field accepts.
func (f Field) Takes() string {
	words := map[Type]string{
		String: "text", Int: "a whole number", Float: "a number", Bool: "true or false",
		Enum: "one of " + strings.Join(f.Values, ", "), List: "a list", Texts: `a short list of texts, such as ["yes","no"]`,
	}[f.Type]
	if f.Range != nil {
		words += fmt.Sprintf(" from %s to %s", strconv.FormatFloat(f.Range[0], 'f', -1, 64), strconv.FormatFloat(f.Range[1], 'f', -1, 64))
	}
	return words
}

package toolform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"comstar/internal/protocol/rpc"
)

// Value is the JSON of what was entered, or nil if that is nothing. An error never quotes it, since it may be a secret.
func (f *Field) Value() (json.RawMessage, error) {
	text, err := f.read()
	switch {
	case err != nil:
		return nil, err
	case text != "":
		return json.RawMessage(text), nil
	case f.Required:
		return nil, fmt.Errorf("fill in %s", f.Where)
	}
	return nil, nil
}

func (f *Field) read() (string, error) {
	word := strings.TrimSpace(f.Entered)
	switch {
	case f.Kind == Fixed:
		return f.fixed, nil
	case f.Kind == List:
		return f.readList()
	case f.Kind == Object:
		return f.readObject()
	case f.Kind == Text && f.Entered != "":
		return encode(f.Entered), nil
	case word == "":
		return "", nil
	}
	var text string
	var ok bool
	switch f.Kind {
	case Number:
		text, ok = readNumber(word)
	case Integer:
		text, ok = readInteger(word)
	case Choice:
		text, ok = word, slices.ContainsFunc(f.Choices, func(option Option) bool { return option.JSON == word })
	default:
		text, ok = word, json.Valid([]byte(word))
		if f.Path == "" || f.shape["type"] == "object" {
			if !ok || word[0] != '{' {
				return "", fmt.Errorf(`write %s as a JSON object, such as {"name": "value"}`, f.Where)
			}
		}
	}
	if !ok {
		return "", fmt.Errorf("%s takes %s", f.Where, f.Label)
	}
	return text, nil
}

func (f *Field) readList() (string, error) {
	if len(f.Entries) == 0 && !f.Required {
		return "", nil
	}
	var items []string
	for _, entry := range f.Entries {
		value, err := entry.Value()
		if err != nil {
			return "", err
		}
		items = append(items, string(value))
	}
	return "[" + strings.Join(items, ",") + "]", nil
}

func (f *Field) readObject() (string, error) {
	members, taken := map[string]json.RawMessage{}, map[string]bool{}
	for _, member := range slices.Concat(f.Fields, f.Entries) {
		name := cmp.Or(member.Name, member.Key)
		if taken[name] {
			return "", fmt.Errorf("give %s a name that no other field has", member.Where)
		}
		taken[name] = true
		value, err := member.Value()
		if err != nil {
			return "", err
		}
		if value != nil {
			members[name] = value
		}
	}
	return string(rpc.Object(members)), nil
}

var numeral = sync.OnceValue(func() *regexp.Regexp { // too large to compile at every start
	return regexp.MustCompile(`^(?:\+|(-))?(\d{0,400})(?:\.(\d{0,400}))?([eE][-+]?\d{1,3})?$`)
})

// readNumber writes a number such as ".5" or "+05" as JSON, with every digit.
func readNumber(word string) (string, bool) {
	parts := numeral().FindStringSubmatch(word)
	if parts == nil || parts[2]+parts[3] == "" {
		return "", false
	}
	sign, whole, fraction, exponent := parts[1], cmp.Or(strings.TrimLeft(parts[2], "0"), "0"), parts[3], parts[4]
	return sign + strings.TrimSuffix(whole+"."+fraction, ".") + exponent, true
}

func readInteger(word string) (string, bool) {
	text, _ := readNumber(word)
	number, ok := new(big.Rat).SetString(text)
	if !ok || !number.IsInt() {
		return "", false
	}
	return number.Num().String(), true
}

// Arguments reads one text for each argument, as a command line gives them. A text stays text where the schema takes
// nothing else but null. What fits no other type of the schema's is JSON if it reads as JSON, for the tool to judge.
func (s Schema) Arguments(texts map[string]string) json.RawMessage {
	members := map[string]json.RawMessage{}
	for name, text := range texts {
		members[name] = json.RawMessage(guess(s.shapesOf(name), text))
	}
	return rpc.Object(members)
}

// shapesOf lists what an argument may be. It looks behind the root's references and combinators only if the root does not name it.
func (s Schema) shapesOf(name string) (shapes []node) {
	r := resolver{root: s.root}
	if properties, _ := s.root["properties"].(node); properties[name] != nil {
		return r.shapes(properties[name], 0)
	}
	for _, object := range r.shapes(s.root, 0) {
		properties, _ := object["properties"].(node)
		if schema := cmp.Or(properties[name], namedValues(object)); schema != nil {
			shapes = append(shapes, r.shapes(schema, 0)...)
		}
	}
	return shapes
}

func guess(shapes []node, text string) string {
	allows := func(value any) bool {
		return slices.ContainsFunc(shapes, func(shape node) bool {
			listed := func(other any) bool { return encode(other) == encode(value) }
			return hasType(value, shape["type"]) && (shape["enum"] == nil || slices.ContainsFunc(listOf(shape["enum"]), listed))
		})
	}
	word := strings.TrimSpace(text)
	isJSON := json.Valid([]byte(word))
	takesText := allows(text) || slices.ContainsFunc(shapes, func(shape node) bool { return shape["type"] == "string" })
	number, isNumber := readNumber(word)
	switch lower := strings.ToLower(word); {
	case isJSON && word[0] != '"' && allows(decode([]byte(word))):
		return word
	case isJSON && !slices.ContainsFunc(shapes, func(shape node) bool { return shape["type"] != nil || shape["enum"] != nil }):
		return word
	case takesText:
		return encode(text)
	case isNumber:
		return number
	case lower == "true" || lower == "false":
		return lower
	case isJSON:
		return word
	}
	return encode(text)
}

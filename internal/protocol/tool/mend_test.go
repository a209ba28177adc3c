package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// portableInput is a tool's input schema as /mcp lists it.
func portableInput(schema string) (string, error) {
	listing, err := readListing([]byte(`{"name":"t","inputSchema":` + schema + `}`))
	if err == nil {
		listing, err = listing.Portable()
	}
	return string(listing.parts["inputSchema"]), err
}

func withProperty(schema string) string { return `{"properties":{"a":` + schema + `},"type":"object"}` }

func TestWhatHasOneReadingIsRepaired(t *testing.T) {
	const valid = `{"type":"object","$schema":"http://json-schema.org/draft-07/schema#", "properties":{"z":{"anyOf":[{"$ref":"#/$defs/a%20b"}]},` +
		`"type":{"default":null,"const":{"type":"int"},"maximum":1e30},"required":true},"$defs":{"a b":{"x-kind":null}}}`
	for given, want := range map[string]string{
		valid:                            valid,
		`{}`:                             `{"properties":{},"type":"object"}`,
		withProperty(`{"type":"int"}`):   withProperty(`{"type":"integer"}`),
		withProperty(`"Bool"`):           withProperty(`{"type":"boolean"}`),
		withProperty(`{"type":"any"}`):   withProperty(`{}`),
		withProperty(`{"type":"array"}`): withProperty(`{"items":{},"type":"array"}`),

		`{"type":"object","properties":[],"required":null}`:             `{"properties":{},"type":"object"}`,
		`{"properties":{"a":{"required":true},"b":{"required":false}}}`: `{"properties":{"a":{},"b":{}},"required":["a"],"type":"object"}`,
		`{"properties":{"a":{},"page[size]":{}}}`:                       withProperty(`{}`),
		withProperty(`{"type":["str",null],"description":null}`):        withProperty(`{"type":["string","null"]}`),
		withProperty(`{"minimum":"0","exclusiveMinimum":true}`):         withProperty(`{"exclusiveMinimum":0}`),

		withProperty(`{"items":[{},{"$ref":"#/properties/a/items/0"}]}`): withProperty(
			`{"prefixItems":[{},{"$ref":"#/properties/a/prefixItems/0"}]}`),
		`{"oneOf":[{"properties":{"a":{"const":1}},"required":["a"]},{"properties":{"a":{"const":2}}}]}`: withProperty(
			`{"anyOf":[{"const":1},{"const":2}]}`),
		`{"allOf":[{"$ref":"#/$defs/x"}],"$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`: `{"$defs":{"x":{"properties":{"a":{}},` +
			`"required":["a"]}},"properties":{"a":{}},"required":["a"],"type":"object"}`,
	} {
		if got, err := portableInput(given); err != nil || got != want {
			t.Errorf("%s\nbecame %s, %v\nwant   %s", given, got, err, want)
		}
	}
}

func TestTheRestIsLeftOutWithItsReason(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat(`{"not":`, depth-1) + `{}` + strings.Repeat(`}`, depth-1)
	}
	wide := func(values int) string {
		return `{"type":"object","properties":{},"x":[0` + strings.Repeat(",0", values-6) + `]}`
	}
	for given, want := range map[string]string{
		`null`:                                  "missing",
		`{"type":"array"}`:                      "not object",
		withProperty(`{"type":"money"}`):        `at "#/properties/a", type cannot be "money"`,
		withProperty(`{"enum":"a,b"}`):          "enum cannot be",
		withProperty(`{"minLength":-1}`):        "minLength cannot be",
		withProperty(`{"$ref":"#/$defs/gone"}`): "leads to nothing",
		withProperty(`{"$ref":"other.json"}`):   "leads to nothing",
		nested(maxSchemaDepth):                  "<nil>",
		nested(maxSchemaDepth + 1):              "100 deep",
		wide(maxSchemaValues):                   "<nil>",
		wide(maxSchemaValues + 1):               "50,000 values",

		`{"properties":{"$top":{}},"required":["$top"]}`: `an argument named "$top"`,
	} {
		if _, err := portableInput(given); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s gave %v, want %s", given, err, want)
		}
	}
}

func TestAnInvalidOutputSchemaCostsOnlyItself(t *testing.T) {
	for _, schema := range []string{withProperty(`{"type":"int"}`), `{"type":"object","required":true}`, withProperty(`{"$ref":"#/x"}`), `7`} {
		listing, err := readListing([]byte(`{"name":"t","inputSchema":{},"outputSchema":` + schema + `}`))
		if err != nil || listing.HasOutputSchema() {
			t.Errorf("%s gave %s and %v", schema, marshal(listing), err)
		}
	}
}

func sloppySchema(t *rapid.T, depth int) any {
	values := []any{
		nil, true, false, "true", "int", "String", "array", "a", "#", "#/properties/a", "5", 0, 2, -1, 1.5,
		[]any{}, []any{"a", "a"}, []any{"list", nil}, node{},
	}
	keywords := slices.Concat(innerOne, innerList, innerNamed, textKeywords, flagKeywords, numberKeywords, countKeywords,
		slices.Repeat([]string{"type", "required", "properties", "items", "enum", "examples", "$ref"}, 3))
	keywords = slices.DeleteFunc(keywords, func(keyword string) bool { return keyword == "$schema" }) // which the validator would fetch
	schema := node{}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom(keywords), 0, 3).Draw(t, "keywords") {
		schema[keyword] = rapid.SampledFrom(values).Draw(t, "value")
		switch deeper := depth > 0 && rapid.Bool().Draw(t, "deeper"); {
		case deeper && slices.Contains(innerNamed, keyword):
			schema[keyword] = node{"a": sloppySchema(t, depth-1)}
		case deeper && (slices.Contains(innerList, keyword) || keyword == "items"):
			schema[keyword] = []any{sloppySchema(t, depth-1), sloppySchema(t, depth-1)}
		case deeper && slices.Contains(innerOne, keyword):
			schema[keyword] = sloppySchema(t, depth-1)
		}
	}
	return schema
}

func TestWhateverIsListedIsValidAndNeedsNoMoreRepair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got, err := portableInput(string(marshal(sloppySchema(t, 2))))
		if err != nil {
			return
		}
		if _, err := compile([]byte(got)); err != nil {
			t.Fatalf("%s: %v", got, err)
		}
		var root node
		_ = json.Unmarshal([]byte(got), &root)
		for keyword := range maps.Keys(root) {
			if slices.Contains([]string{"anyOf", "oneOf", "allOf", "enum", "not"}, keyword) {
				t.Fatalf("%s has %s at its root", got, keyword)
			}
		}
		if again, err := portableInput(got); err != nil || again != got {
			t.Fatalf("%s became %s and %v", got, again, err)
		}
	})
}

func FuzzMend(f *testing.F) {
	f.Add(`{"properties":{"a":{"type":"int","required":true,"items":[null,"str"]}},"anyOf":[{"$ref":"#"},{"$ref":"#/properties/a"}]}`)
	f.Add(`{"type":[{}],"required":[[]],"exclusiveMinimum":[],"uniqueItems":{}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if got, err := portableInput(schema); err == nil && !isObjectSchema([]byte(got)) {
			t.Fatalf("it became %s", got)
		}
	})
}

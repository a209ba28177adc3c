package tool

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// compile also holds the schema to its draft, which is 2020-12 unless it names another.
func compile(schema json.RawMessage) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:tool", document); err != nil {
		return nil, err
	}
	return compiler.Compile("urn:tool")
}

func TestAnOutputSchemaAdmitsAFaultAndStillHoldsASuccess(t *testing.T) {
	hosted := func(schema string) Listing {
		listings, err := ReadListings([]json.RawMessage{[]byte(`{"name":"t","inputSchema":{"type":"object"},"outputSchema":` + schema + `}`)})
		if err != nil {
			t.Fatal(err)
		}
		return listings[0]
	}
	own := func(fields ...Field) Listing { return Spec{Output: fields}.Listing() }
	fault := marshal(Fault{Code: Unknown, Message: "m", Hint: "h", Effect: UnknownEffect, Key: "k", Operation: "o"})
	for _, c := range []struct {
		listing   Listing
		good, bad string
	}{
		{own(Field{Name: "ok", Type: Bool, Required: true}, Field{Name: "n", Type: Int, Required: true}), `{"ok":true,"n":1}`, `{"ok":true}`},
		{own(Field{Name: "n", Type: Int}), `{}`, `{"n":"x"}`},
		{own(Field{Name: "code", Type: Int}), `{"code":1}`, `{"code":"x"}`},
		{own(Field{Name: "effect", Type: Enum, Values: []string{"fade"}}), `{"effect":"fade"}`, `{"effect":"x"}`},
		{hosted(`{"type":"object","additionalProperties":false,"properties":{"a":{"type":"integer"},"b":{"$ref": "#/properties/a"}}}`),
			`{"b":1}`, `{"b":"x"}`},
		{hosted(`{"type":"object","anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"required":["a"]}}}`), `{"a":1}`, `{}`},
		{hosted(`{"type":"object","additionalProperties":{"type":"integer"}}`), `{"a":1}`, `{"a":"x"}`},
	} {
		written := c.listing.parts["outputSchema"]
		schema, err := compile(written)
		if err != nil || !isObjectSchema(written) {
			t.Fatalf("%s: %v", written, err)
		}
		for text, fits := range map[string]bool{string(fault): true, c.good: true, c.bad: false} {
			value, _ := jsonschema.UnmarshalJSON(bytes.NewReader([]byte(text)))
			if err := schema.Validate(value); (err == nil) != fits {
				t.Errorf("%s against %s: %v", text, written, err)
			}
		}
		if again := c.listing.AdmittingFaults().parts["outputSchema"]; !bytes.Equal(again, written) {
			t.Errorf("%s was widened again, to %s", written, again)
		}
	}
}

package connect

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSchemasAreSimplifiedForHomeAssistant(t *testing.T) {
	const single = `{"type":"string"},{"type":"number"},{"type":"boolean"},{"additionalProperties":true,"type":"object"}`
	const anything = `{"anyOf":[` + single + `,{"items":{"anyOf":[` + single + `]},"type":"array"}]}`
	for schema, want := range map[string]string{
		`{"maximum":9,"type":"integer"}`:                                                            "",
		`{"anyOf":[{"enum":["a"]},{"type":"null"}]}`:                                                "",
		`{"$defs":{"a":{"type":"string"}},"properties":{"a":{"$ref":"#/$defs/a"}},"type":"object"}`: "",
		`{}`:                           anything,
		`true`:                         anything,
		`{"type":"any"}`:               anything,
		`{"$ref":"https://a.example"}`: anything,
		`{"$ref":"#/$defs/missing"}`:   anything,
		`{"const":"a"}`:                `{"const":"a","enum":["a"]}`,
		`{"type":["array","null"]}`:    `{"items":` + anything + `,"type":["array","null"]}`,
		`{"type":"number","multipleOf":5,"description":"Grams."}`: `{"description":"Grams. (multipleOf: 5)","type":"number"}`,
		`{"type":"string","pattern":"\\p{L}"}`:                    `{"description":"(pattern: \\p{L})","type":"string"}`,
		`{"type":"object","additionalProperties":{}}`:             `{"additionalProperties":true,"type":"object"}`,
		`{"type":"object","oneOf":[{"required":["a"]}]}`:          `{"type":"object"}`,
		`{"allOf":[{"properties":{"a":{"type":"null"}},"required":["a"]},{"properties":{"b":{"type":"null"}},"required":["b"]}]}`: "" +
			`{"properties":{"a":{"type":"null"},"b":{"type":"null"}},"required":["a","b"],"type":"object"}`,
	} {
		if want == "" {
			want = schema
		}
		got := simplifyList([]byte(`{"id":1,"result":{"tools":[{"inputSchema":` + schema + `,"name":"t"}]}}`))
		if string(got) != `{"id":1,"result":{"tools":[{"inputSchema":`+want+`,"name":"t"}]}}` {
			t.Errorf("%s became %s", schema, got)
		}
	}
}

func FuzzSimplifySchema(f *testing.F) {
	f.Add(`{"type":[{}],"allOf":[1,{"allOf":[]}],"anyOf":[[]],"items":[],"$ref":"#/anyOf/0","properties":{"a":{"$ref":{}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var schema any
		if json.NewDecoder(strings.NewReader(text)).Decode(&schema) == nil && !hasType(simplifySchema(schema)) {
			t.Errorf("%s has no type", text)
		}
	})
}

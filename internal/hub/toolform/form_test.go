package toolform

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"comstar/internal/protocol/tool"
)

func schemaOf(text string) Schema {
	root, _ := decode([]byte(text)).(node)
	return Schema{root: root}
}

// taking is the schema of a tool whose one argument is the optional v.
func taking(property string) Schema {
	return schemaOf(`{"type":"object","properties":{"v":` + property + `},"$defs":{
		"colour":{"enum":["red","green"]},"loop":{"$ref":"#/$defs/loop"},
		"tree":{"type":"object","properties":{"n":{"type":"integer"},"left":{"$ref":"#/$defs/tree"}}}}}`)
}

func submit(s Schema, posted url.Values) (string, error) {
	root, err := s.Form(posted)
	if err != nil {
		return "", err
	}
	value, err := root.Value()
	return string(value), err
}

func TestWhatIsEnteredIsSent(t *testing.T) {
	const nullable = `{"anyOf":[{"type":"string"},{"type":"null"}]}`
	for _, c := range []struct{ property, posted, want string }{
		{`{"type":"number"}`, "arg.v=.5", `0.5`},
		{`{"type":"number"}`, "arg.v=-05.", `-5`},
		{`{"type":"number"}`, "arg.v=1,5", `error: v takes a number`},
		{`{"type":"integer"}`, "arg.v=05", `5`},
		{`{"type":"integer"}`, "arg.v=1e3", `1000`},
		{`{"type":"integer"}`, "arg.v=123456789012345678901234567890", `123456789012345678901234567890`},
		{`{"type":"integer"}`, "arg.v=1.5", `error: v takes a whole number`},
		{`{"type":"integer"}`, "arg.v=1e999999999", `error: v takes a whole number`},
		{`{"type":"string"}`, "arg.v=%0D%0A+a%0D%0A", `"\n a\n"`},
		{`{"type":"string","default":"x"}`, "arg.v=", ``},
		{`{"type":"string"}`, "as.v=empty+text", `""`},
		{`{"type":"boolean","default":true}`, "arg.v=", ``},
		{`{"type":"boolean"}`, "arg.v=false", `false`},
		{nullable, "arg.v=90210", `"90210"`},
		{nullable, "arg.v=null", `"null"`},
		{nullable, "as.v=null&arg.v=x", `null`},
		{`{"type":["string","integer"]}`, "as.v=a+whole+number&arg.v=7", `7`},
		{`{"$ref":"#/$defs/colour"}`, `arg.v="red"`, `"red"`},
		{`{"$ref":"#/$defs/colour"}`, `arg.v="blue"`, `error: v takes a choice`},
		{`{"$ref":"#/$defs/loop"}`, "as.v=JSON&json.v=[1]", `[1]`},
		{`{"$ref":"#/$defs/tree"}`, "", ``},
		{`{"$ref":"#/$defs/tree"}`, "as.v=fields&as.v/left=fields&arg.v/left/n=2", `{"left":{"n":2}}`},
		{`{"type":"array"}`, "as.v=an+empty+list", `[]`},
		{`{"type":"array","items":{"type":"integer"}}`, "has.v=1&has.v=3&arg.v/%231=4", `error: fill in v › entry 2`},
		{`{"type":"array","prefixItems":[{"type":"integer"},{"type":"string"}]}`, "has.v=1&has.v=2&arg.v/%231=4&arg.v/%232=4", `[4,"4"]`},
		{`{"additionalProperties":{"type":"integer"}}`, "as.v=fields&has.v=1&key.v/%231=a&arg.v/%231=4", `{"a":4}`},
		{
			`{"additionalProperties":{"type":"integer"}}`, "as.v=fields&has.v=1&has.v=2&key.v/%231=a&key.v/%232=a&arg.v/%231=4",
			`error: give v › entry 2 a name that no other field has`,
		},
		{`{"type":"object"}`, "json.v=[]", `error: write v as a JSON object, such as {"name": "value"}`},
		{`{"type":"object","properties":{}}`, `json.v={"any":1}`, `{"any":1}`},
		{`false`, `as.=JSON&json.={"v":1}`, `1`},
	} {
		posted, _ := url.ParseQuery(c.posted)
		got, err := submit(taking(c.property), posted)
		if got = strings.TrimPrefix(strings.TrimSuffix(strings.TrimPrefix(got, "{"), "}"), `"v":`); err != nil {
			got = "error: " + err.Error()
		}
		if got != c.want {
			t.Errorf("%s given %s: got %s, want %s", c.property, c.posted, got, c.want)
		}
	}
}

func TestAToolWithNoArgumentsNeedsNothingEntered(t *testing.T) {
	for _, text := range []string{`{"type":"object"}`, `{"type":"object","properties":{},"additionalProperties":false}`} {
		if got, err := submit(schemaOf(text), nil); got != "{}" {
			t.Errorf("%s sent %s: %v", text, got, err)
		}
	}
}

func TestChoicesReadDifferently(t *testing.T) {
	root, _ := taking(`{"oneOf":[{"enum":[1,"1","a",""," a",null]},{"const":2,"title":"Two"},{"enum":["a"]}]}`).Form(nil)
	var labels []string
	for _, option := range root.Fields[0].Choices {
		labels = append(labels, option.Label)
	}
	if got, want := strings.Join(labels, "|"), `1|"1"|a|""|" a"|null|2: Two`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSecretsAreKnown(t *testing.T) {
	own := tool.Spec{Input: tool.Fields{{Name: "code", Type: tool.Int, Secret: true}, {Name: "zone", Type: tool.String}}}.Listing()
	hosted := schemaOf(`{"properties":{"a":{"type":"string","writeOnly":true},"apiKey":{"type":"string"},
		"b":{"type":"string","format":"password"},"max_tokens":{"type":"integer"},"page_token":{"type":"string"}}}`)
	var secrets []string
	for _, s := range []Schema{Of(own), hosted} {
		root, _ := s.Form(nil)
		for _, f := range root.Fields {
			if f.Secret {
				secrets = append(secrets, f.Name)
			}
		}
	}
	if got := strings.Join(secrets, " "); got != "code a apiKey b" {
		t.Errorf("the secrets are %s", got)
	}
}

func TestAnEndlessFormTakesJSON(t *testing.T) {
	for _, text := range []string{
		`{"type":"object","properties":{"a":{"$ref":"#"},"b":{"$ref":"#"}},"required":["a","b"]}`,
		`{"type":"object","anyOf":[{"$ref":"#"},{"$ref":"#"}]}`,
		`{"type":"object","properties":{"a":{"type":"array","minItems":1000000000}},"required":["a"]}`,
		`{"type":"object","properties":{"a":{"allOf":[` + strings.Repeat(`{"anyOf":[{},{}]},`, 17) + `{}]}}}`,
	} {
		if root, err := schemaOf(text).Form(nil); !errors.Is(err, ErrTooLarge) || root.Kind != JSON {
			t.Errorf("%s is a form of kind %s: %v", text, root.Kind, err)
		}
		if got, err := submit(schemaOf(text), url.Values{"as.": {"JSON"}, "json.": {`{"a":1}`}}); got != `{"a":1}` {
			t.Errorf("%s sent %s: %v", text, got, err)
		}
	}
}

func TestAListHoldsAThousandEntries(t *testing.T) {
	for entries, want := range map[int]error{1000: nil, 2100: ErrTooLarge} {
		posted := url.Values{}
		for id := range entries {
			posted.Add("has.v", fmt.Sprint(id+1))
		}
		if _, err := taking(`{"type":"array","items":{"type":"integer"}}`).Form(posted); !errors.Is(err, want) {
			t.Errorf("%d entries: %v", entries, err)
		}
	}
}

func TestTextsOfACommandLine(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":"string"}`, "12", `"12"`},
		{`{"type":"string"}`, `"a"`, `"\"a\""`},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, "90210", `"90210"`},
		{`{"type":["string","null"]}`, "null", `null`},
		{`{"type":["string","integer"]}`, "12", `12`},
		{`{"enum":["1",2]}`, "1", `"1"`},
		{`{"type":"number"}`, ".5", `0.5`},
		{`{"type":"integer"}`, "05", `5`},
		{`{"type":"integer"}`, "many", `"many"`},
		{`{"type":"boolean"}`, "True", `true`},
		{`{"type":"array"}`, "[1]", `[1]`},
		{`{}`, `"12"`, `"12"`},
		{`{}`, "05", `"05"`},
	} {
		got := taking(c[0]).Arguments(map[string]string{"v": c[1]})
		if !reflect.DeepEqual(decode(got), decode([]byte(`{"v":`+c[2]+`}`))) {
			t.Errorf("%s given %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestACommandLineIsTypedWhereverTheSchemaSaysIt(t *testing.T) {
	for _, text := range []string{
		`{"type":"object","$ref":"#/$defs/a","$defs":{"a":{"properties":{"v":{"type":"string"}}}}}`,
		`{"type":"object","oneOf":[{"properties":{"w":{}}},{"properties":{"v":{"type":"string"}}}]}`,
		`{"type":"object","additionalProperties":{"type":"string"}}`,
		`{"type":"object","properties":{"v":{"type":"string"}},"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`,
	} {
		if got := schemaOf(text).Arguments(map[string]string{"v": "90210"}); string(got) != `{"v":"90210"}` {
			t.Errorf("%s sends %s", text, got)
		}
	}
}

func FuzzForm(f *testing.F) {
	f.Add(`{"properties":{"v":{"type":["array","null"],"items":{"anyOf":[{"$ref":"#"},{"const":1}]}}}}`, "has.v=1&arg.v/%231=1&add=v")
	f.Fuzz(func(t *testing.T, schema, query string) {
		posted, _ := url.ParseQuery(query)
		if got, err := submit(schemaOf(schema), posted); err == nil && !json.Valid([]byte(got)) {
			t.Errorf("it sent %q", got)
		}
	})
}

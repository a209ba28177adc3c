package toolform

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

var (
	anyName   = rapid.SampledFrom([]string{"a", "b", "", "a/b", "#1", "%", "x y", "line\nbreak", "é"})
	anyText   = rapid.SampledFrom([]any{"", "90210", "null", "true", " a ", "\ntwo\nlines\n", `"<&>"`})
	anyWhole  = rapid.SampledFrom([]any{json.Number("0"), json.Number("-7"), json.Number("18446744073709551617")})
	anyScalar = rapid.OneOf(anyText, anyWhole, rapid.SampledFrom([]any{true, false, nil, json.Number("0.25")}))
)

// An example draws a schema together with a value that it allows.
type example struct {
	t    *rapid.T
	defs node
}

func (e example) draw(depth int) (schema node, value any) {
	switch rapid.IntRange(0, 5+7*min(1, depth)).Draw(e.t, "kind") {
	case 0:
		return node{"type": "string"}, anyText.Draw(e.t, "text")
	case 1:
		return node{"type": "integer"}, anyWhole.Draw(e.t, "whole")
	case 2:
		return node{"type": []any{"string", "number", "boolean", "null"}}, anyScalar.Draw(e.t, "scalar")
	case 3:
		values := rapid.SliceOfNDistinct(anyScalar, 1, 4, encode).Draw(e.t, "enum")
		return node{"enum": values}, values[len(values)-1]
	case 4:
		value = anyScalar.Draw(e.t, "const")
		return node{"const": value}, value
	case 5:
		return node{"$ref": "#/$defs/chain"}, node{"next": node{"next": nil, "more": []any{node{"next": nil}}}}
	case 6:
		schema, value = e.draw(depth - 1)
		return node{"type": "array", "items": schema}, slices.Repeat([]any{value}, rapid.IntRange(0, 2).Draw(e.t, "length"))
	case 7:
		schema, value = e.draw(depth - 1)
		other, _ := e.draw(depth - 1)
		return node{"anyOf": rapid.Permutation([]any{schema, other, node{"type": "null"}}).Draw(e.t, "order")}, value
	case 8:
		schema, value = e.draw(depth - 1)
		name := fmt.Sprint("d", len(e.defs))
		e.defs[name] = schema
		return node{"allOf": []any{node{"$ref": "#/$defs/" + name}}, "description": "wrapped"}, value
	case 9:
		schema, value = e.draw(depth - 1)
		return node{"type": "object", "additionalProperties": schema}, node{"some name": value}
	case 10:
		schema, value = e.object(depth - 1)
		tagged := func(tag string) node {
			return node{"properties": node{"tag": node{"const": tag}}, "required": []any{"tag"}}
		}
		delete(schema, "additionalProperties")
		schema["oneOf"], value.(node)["tag"] = []any{tagged("one"), tagged("two")}, "two"
		return schema, value
	}
	return e.object(depth - 1)
}

func (e example) object(depth int) (node, any) {
	properties, required, object := node{}, []any{}, node{}
	for _, name := range rapid.SliceOfNDistinct(anyName, 0, 3, rapid.ID).Draw(e.t, "names") {
		properties[name], object[name] = e.draw(depth)
		switch rapid.IntRange(0, 2).Draw(e.t, "need") {
		case 0:
			required = append(required, name)
		case 1:
			delete(object, name)
		}
	}
	return node{"type": "object", "properties": properties, "required": required, "additionalProperties": false}, object
}

func drawExample(t *rapid.T) (Schema, any, *jsonschema.Schema) {
	chain := node{"$ref": "#/$defs/chain"}
	e := example{t, node{"chain": node{"type": "object", "required": []any{"next"}, "properties": node{
		"next": node{"anyOf": []any{chain, node{"type": "null"}}}, "more": node{"type": "array", "items": chain},
	}}}}
	root, value := e.object(2)
	root["$defs"] = e.defs
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:example", root); err != nil {
		t.Fatal(err)
	}
	return Schema{root: root}, value, compiler.MustCompile("urn:example")
}

// A person can use only the controls that the form shows.
type person struct {
	schema Schema
	posted url.Values
}

func (p person) sees(path string) *Field {
	root, _ := p.schema.Form(p.posted)
	for fields := []*Field{root}; ; fields = slices.Concat(fields[1:], fields[0].Fields, fields[0].Entries) {
		if fields[0].Path == path {
			return fields[0]
		}
	}
}

func (p person) setEntries(path string, n int) {
	p.posted["has."+path] = []string{""}
	for id := range n {
		p.posted.Add("has."+path, fmt.Sprint(id+1))
	}
}

// enters tries each way but JSON, until the field holds the value.
func (p person) enters(path string, value any) bool {
	for _, way := range p.sees(path).Ways {
		maps.DeleteFunc(p.posted, func(name string, _ []string) bool {
			prefix, rest, _ := strings.Cut(name, ".")
			return path == "" || strings.HasPrefix(rest, path+"/") || (rest == path && prefix != "key")
		})
		p.posted.Set("as."+path, way.Label)
		p.types(p.sees(path), value)
		if got, _ := p.sees(path).Value(); got != nil && way.Kind != JSON && reflect.DeepEqual(decode(got), value) {
			return true
		}
	}
	return false
}

func (p person) types(f *Field, value any) {
	switch object, _ := value.(node); f.Kind {
	case Text:
		p.posted.Set(f.Control(), strings.ReplaceAll(textOf(value), "\n", "\r\n"))
	case List:
		items, _ := value.([]any)
		p.setEntries(f.Path, len(items))
		for i, entry := range p.sees(f.Path).Entries {
			p.enters(entry.Path, items[i])
		}
	case Object:
		for _, member := range f.Fields {
			if given, has := object[member.Name]; has {
				p.enters(member.Path, given)
			}
		}
		if given, has := object["some name"]; has && f.Grows {
			p.setEntries(f.Path, 1)
			entry := p.sees(f.Path).Entries[0]
			p.posted.Set("key."+entry.Path, "some name")
			p.enters(entry.Path, given)
		}
	default:
		p.posted.Set(f.Control(), encode(value))
	}
}

func TestWhateverTheSchemaAllowsCanBeEnteredWithoutJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, value, validator := drawExample(t)
		if err := validator.Validate(value); err != nil {
			t.Fatalf("the example is wrong: %v", err)
		}
		if !(person{schema, url.Values{}}).enters("", decode([]byte(encode(value)))) {
			t.Fatalf("%s cannot be entered in the form of %s", encode(value), encode(schema.root))
		}
	})
}

func (p person) fillsAnyhow(t *rapid.T, path string) {
	ways := slices.DeleteFunc(p.sees(path).Ways, func(w Way) bool { return w.Kind == JSON || w.Label == unchosen.Label })
	if strings.Count(path, "/") > 2 {
		ways = ways[len(ways)-1:]
	}
	p.posted.Set("as."+path, rapid.SampledFrom(ways).Draw(t, "way").Label)
	if p.sees(path).Grows && strings.Count(path, "/") <= 2 {
		p.setEntries(path, rapid.IntRange(0, 2).Draw(t, "entries"))
	}
	f := p.sees(path)
	p.posted.Set("key."+path, path)
	p.posted.Set(f.Control(), rapid.SampledFrom([]string{"05", "+1e2", "-3.0"}).Draw(t, "typed"))
	if f.Kind == Choice {
		p.posted.Set(f.Control(), rapid.SampledFrom(f.Choices).Draw(t, "choice").JSON)
	}
	for _, member := range slices.Concat(f.Fields, f.Entries) {
		if member.Required || (strings.Count(path, "/") < 2 && rapid.Bool().Draw(t, "given")) {
			p.fillsAnyhow(t, member.Path)
		}
	}
}

func TestWhateverIsEnteredFitsTheSchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema, _, validator := drawExample(t)
		p := person{schema, url.Values{}}
		p.fillsAnyhow(t, "")
		sent, err := submit(schema, p.posted)
		if err == nil {
			err = validator.Validate(decode([]byte(sent)))
		}
		if err != nil {
			t.Fatalf("the form of %s sent %s: %v", encode(schema.root), sent, err)
		}
	})
}

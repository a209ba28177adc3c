package tool

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"comstar/internal/protocol/rpc"
)

// faultSchema is the last alternative of an output schema that had to be widened.
const faultSchema = `{"type":"object","required":["ok","code","message"]}`

var (
	faultTypes = map[string]string{
		"ok": `"boolean"`, "code": `"string"`, "message": `"string"`, "hint": `"string"`,
		"effect": `"string"`, "key": `"string"`, "operation": `"string"`,
	}
	// rootKeywords constrain no object, and stay at a schema's root.
	rootKeywords = []string{"type", "title", "description", "$schema", "$id", "$defs", "definitions"}
)

// AdmittingFaults returns the listing with an output schema that a [Fault] fits as well as a success,
// since some clients hold an error's JSON to it. Doing it again changes nothing.
func (l Listing) AdmittingFaults() Listing {
	if !l.HasOutputSchema() {
		return l
	}
	root := rpc.Members(marshal(l.parts["outputSchema"]))
	if bytes.HasSuffix(root["anyOf"], []byte(faultSchema+"]")) {
		return l
	}
	success := maps.Clone(root)
	maps.DeleteFunc(success, func(keyword string, _ json.RawMessage) bool { return slices.Contains(rootKeywords, keyword) })
	if onlyRequires(success) {
		delete(success, "properties") // they stay at the root, where more clients read them
	}
	if len(success) == 0 {
		return l
	}
	maps.DeleteFunc(root, func(keyword string, _ json.RawMessage) bool { return success[keyword] != nil })
	root["anyOf"] = slices.Concat([]byte("["), rpc.With(rpc.Object(success), "type", "object"), []byte(","+faultSchema+"]"))
	schema := rpc.Object(root)
	for keyword := range success {
		schema = bytes.ReplaceAll(schema, []byte(`"$ref":"#/`+keyword+"/"), []byte(`"$ref":"#/anyOf/0/`+keyword+"/"))
	}
	return l.with("outputSchema", schema)
}

// onlyRequires reports whether nothing in these keywords but "required" could refuse a fault.
func onlyRequires(keywords map[string]json.RawMessage) bool {
	for keyword := range keywords {
		if keyword != "properties" && keyword != "required" {
			return false
		}
	}
	for name, schema := range rpc.Members(keywords["properties"]) {
		if faultTypes[name] == "" {
			continue
		}
		property := rpc.Members(schema)
		delete(property, "description")
		if len(property) != 1 || string(property["type"]) != faultTypes[name] {
			return false
		}
	}
	return true
}

// WithoutStructure returns the result with its blocks alone. A client that
// prefers structuredContent would show its model that, and not the picture.
func (r Result) WithoutStructure() Result {
	return Result(rpc.With(json.RawMessage(r), "structuredContent", nil))
}

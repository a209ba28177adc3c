package tool

import (
	"encoding/json"
	"reflect"
	"strings"
)

var fieldTypes = map[reflect.Kind]Type{
	reflect.String: String, reflect.Bool: Bool, reflect.Int: Int, reflect.Int64: Int, reflect.Float64: Float, reflect.Slice: List,
}

// FieldsOf describes a struct by its tags:
//
//	Percent int    `json:"percent" range:"0,100" default:"50" help:"What a client is told."`
//	Mode    string `json:"mode,omitempty" enum:"clock,blank"`
//
// A field is required unless it has omitempty or a default, and a pointer may be null.
// It panics at a type or tag that it cannot describe, which is a bug.
func FieldsOf(object reflect.Type) (fields Fields) {
	for _, member := range reflect.VisibleFields(object) {
		if member.Anonymous || !member.IsExported() {
			continue
		}
		name, option, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := Field{Name: name, Description: member.Tag.Get("help"), Required: option == ""}
		goType := member.Type
		if goType.Kind() == reflect.Pointer {
			f.Nullable, goType = true, goType.Elem()
		}
		f.Type = fieldTypes[goType.Kind()]
		if f.Type == List {
			f.Items = FieldsOf(goType.Elem())
		}
		if values, ok := member.Tag.Lookup("enum"); ok {
			f.Type, f.Values = Enum, strings.Split(values, ",")
		}
		var rangeErr, defaultErr error
		if limits, ok := member.Tag.Lookup("range"); ok {
			rangeErr = json.Unmarshal([]byte("["+limits+"]"), &f.Range)
		}
		if text, ok := member.Tag.Lookup("default"); ok {
			f.Required = false
			f.Default, defaultErr = f.Parse(text)
		}
		if f.Name == "" || f.Type == "" || rangeErr != nil || defaultErr != nil {
			panic("tool: check the type and tags of the field " + member.Name)
		}
		fields = append(fields, f)
	}
	return fields
}

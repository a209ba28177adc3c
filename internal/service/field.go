package service

import (
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

type fieldFile struct {
	At          yamlfile.At
	Type        string                      `yaml:"type"`
	Description string                      `yaml:"description"`
	Required    bool                        `yaml:"required"`
	Default     *string                     `yaml:"default"`
	Range       []float64                   `yaml:"range"`
	Values      []string                    `yaml:"values"`
	Secret      bool                        `yaml:"secret"`
	Items       yamlfile.Entries[fieldFile] `yaml:"items"`
}

func checkFields(entries yamlfile.Entries[fieldFile], input bool) (fields tool.Fields) {
	for _, entry := range entries {
		if !memberPattern().MatchString(entry.Key) {
			entry.At.Errorf("", "the name %q is not valid; use up to 64 letters, digits, - and _", entry.Key)
		} else if input && (entry.Key == operation.KeyArgument || entry.Key == operation.RepeatArgument) {
			entry.At.Errorf("", "comstar adds %s by itself; remove it here", entry.Key)
		}
		fields = append(fields, entry.Value.check(entry.Key))
	}
	return fields
}

func (f fieldFile) check(name string) tool.Field {
	field := tool.Field{
		Name: name, Type: tool.Type(strings.ToLower(strings.TrimSpace(f.Type))), Description: f.Description,
		Required: f.Required, Secret: f.Secret, Values: f.Values, Items: checkFields(f.Items, false),
	}
	if !slices.Contains([]tool.Type{tool.String, tool.Int, tool.Float, tool.Bool, tool.Enum, tool.List}, field.Type) {
		f.At.Errorf("type", "the type of %s takes string, int, float, bool, enum or list", name)
		return field
	}
	if (field.Type == tool.Enum) != (len(f.Values) > 0) {
		f.At.Errorf("values", "an enum needs values, such as [on, off], and no other type takes them")
	}
	if (field.Type == tool.List) != (len(f.Items) > 0) {
		f.At.Errorf("items", "a list needs items, the fields of each entry, and no other type takes them")
	}
	if slices.ContainsFunc(field.Items, func(item tool.Field) bool { return item.Secret }) {
		f.At.Errorf("items", "mark the whole list secret, not one of its items")
	}
	if f.Range != nil {
		if len(f.Range) != 2 || f.Range[0] > f.Range[1] || (field.Type != tool.Int && field.Type != tool.Float) {
			f.At.Errorf("range", "range takes [least, most], on an int or a float")
		} else {
			field.Range = (*[2]float64)(f.Range)
		}
	}
	if f.Default != nil {
		var err error
		field.Default, err = field.Parse(*f.Default)
		if err != nil {
			f.At.Errorf("default", "the default does not fit: %s", err)
		} else if f.Secret {
			f.At.Errorf("default", "a secret cannot have a default, which every client would see")
		}
	}
	return field
}

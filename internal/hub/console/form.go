package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// argumentPrefix keeps a tool's arguments apart from a form's own fields.
const argumentPrefix = "arg."

// A form is made from a tool's input schema.
type form struct {
	Tool, Description string
	ReadOnly          bool
	Fields            []field
}

type field struct {
	Name, Description string
	Kind              string // text, number, choice or json
	Required          bool
	Choices           []string
	Default           string
	Min, Max, Step    string
}

func formOf(p *router.Provider, listing tool.Listing) form {
	f := form{Tool: listing.Name, Description: clip(listing.Description(), maxProblem), ReadOnly: listing.ReadOnly}
	schema := p.Shown(listing).Input()
	for name, property := range schema.Properties {
		made := fieldOf(name, property)
		made.Required = slices.Contains(schema.Required, name)
		if name == "room" && p.Rooms != nil {
			made.Kind, made.Choices = "choice", slices.Sorted(slices.Values(p.Rooms.Keys()))
			if slices.Contains(p.AllRooms, listing.Name) {
				made.Choices = append(made.Choices, caller.AllRooms)
			}
		}
		f.Fields = append(f.Fields, made)
	}
	slices.SortFunc(f.Fields, func(a, b field) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name)) })
	return f
}

// rank puts first what must be filled in, and last what the runtime adds to every side effect.
func (f field) rank() int {
	switch {
	case f.Required:
		return 0
	case f.Name == "idempotency_key" || f.Name == "repeat_of":
		return 2
	}
	return 1
}

func fieldOf(name string, property tool.Schema) field {
	f := field{Name: name, Description: clip(property.Description, maxProblem), Kind: "json"}
	if text, isText := property.Default.(string); isText {
		f.Default = text
	} else if property.Default != nil {
		value, _ := json.Marshal(property.Default)
		f.Default = string(value)
	}
	switch property.Type {
	case "string":
		f.Kind, f.Choices = "text", property.Enum
		if len(f.Choices) > 0 {
			f.Kind = "choice"
		}
	case "boolean":
		f.Kind, f.Choices = "choice", []string{"true", "false"}
	case "integer":
		f.Kind, f.Step, f.Min, f.Max = "number", "1", bound(property.Minimum), bound(property.Maximum)
	case "number":
		f.Kind, f.Step, f.Min, f.Max = "number", "any", bound(property.Minimum), bound(property.Maximum)
	}
	return f
}

func bound(limit *float64) string {
	if limit == nil {
		return ""
	}
	return strconv.FormatFloat(*limit, 'f', -1, 64)
}

// argumentTexts leaves out the fields that were left empty.
func argumentTexts(r *http.Request) map[string]string {
	texts := map[string]string{}
	for key, values := range r.PostForm {
		if name, ok := strings.CutPrefix(key, argumentPrefix); ok && values[0] != "" {
			texts[name] = strings.ReplaceAll(values[0], "\r\n", "\n") // as browsers send a line break
		}
	}
	return texts
}

package wyoming

import (
	"fmt"
	"strings"
)

const maxShown = 12 // names in a message

// Programs are a server's of one kind, as its answer to describe lists them.
type Programs []Program

// A Program has voices if it speaks, and otherwise models.
type Program struct {
	Name   string  `json:"name"`
	Models []Model `json:"models,omitempty"`
	Voices []Model `json:"voices,omitempty"`
}

// A Model may be a voice.
type Model struct {
	Name      string   `json:"name"`
	Languages []string `json:"languages,omitempty"`
}

// Describe asks the server for its info, and skips any other event.
func (c *Conn) Describe() (Data, error) {
	if err := c.Write(Event{Type: "describe"}); err != nil {
		return Data{}, err
	}
	for {
		event, err := c.Read()
		if err != nil || event.Type == "info" {
			return event.Data, err
		}
	}
}

// Models include voices.
func (p Programs) Models() (all []Model) {
	for _, program := range p {
		all = append(append(all, program.Models...), program.Voices...)
	}
	return all
}

// Names are those of the Models.
func (p Programs) Names() (names []string) {
	for _, model := range p.Models() {
		names = append(names, model.Name)
	}
	return names
}

// Some quotes the first of a server's names, for a message. Piper lists hundreds.
func Some(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxShown)] {
		shown = append(shown, fmt.Sprintf("%.60q", name))
	}
	if len(names) > maxShown {
		shown = append(shown, fmt.Sprintf("or %d more", len(names)-maxShown))
	}
	return strings.Join(shown, ", ")
}

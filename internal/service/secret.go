package service

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/protocol/tool"
)

const masked = "(secret)"

// shownArguments are as the journal may hold them.
func (in intent) shownArguments() json.RawMessage {
	shown := maps.Clone(in.arguments)
	for _, f := range in.method.Input {
		if _, given := shown[f.Name]; given && f.Secret {
			shown[f.Name] = masked
		}
	}
	data, _ := json.Marshal(shown)
	return data
}

// secrets lists the texts in the secret arguments, as they are and as JSON writes them.
func (in intent) secrets() (texts []string) {
	for _, f := range in.method.Input {
		if value, given := in.arguments[f.Name]; given && f.Secret {
			texts = appendTexts(texts, value)
		}
	}
	return texts
}

func appendTexts(texts []string, value any) []string {
	if items, isList := value.([]tool.Values); isList {
		for _, item := range items {
			for _, member := range item {
				texts = appendTexts(texts, member)
			}
		}
		return texts
	}
	if value == "" {
		return texts
	}
	encoded, _ := json.Marshal(value)
	return append(texts, fmt.Sprint(value), strings.Trim(string(encoded), `"`))
}

// mask hides the secret arguments in what a device said.
func (in intent) mask(text string) string {
	for _, secret := range in.secrets() {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// A storable says whether a member of a device's output may reach the journal. Its field is nil if it is not declared.
type storable func(field *tool.Field, value json.RawMessage) bool

// freeOfSecrets leaves out what holds a secret argument, and what is not declared, since it may hold one in any encoding.
func (in intent) freeOfSecrets(field *tool.Field, value json.RawMessage) bool {
	secrets := in.secrets()
	echoes := func(secret string) bool { return bytes.Contains(value, []byte(secret)) }
	return len(secrets) == 0 || (field != nil && (closedSet(field) || !slices.ContainsFunc(secrets, echoes)))
}

// secretsUnknown is for an output that comes when the arguments are no longer at hand.
func (m Method) secretsUnknown(field *tool.Field, _ json.RawMessage) bool {
	takesSecrets := slices.ContainsFunc(m.Input, func(f tool.Field) bool { return f.Secret })
	return !takesSecrets || (field != nil && closedSet(field))
}

func closedSet(field *tool.Field) bool { return field.Type == tool.Bool || field.Type == tool.Enum }

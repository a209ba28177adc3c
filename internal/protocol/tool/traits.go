package tool

import (
	"encoding/json"
	"maps"
	"strings"
)

// AsReadOnly returns the listing marked read-only, in its traits and in its JSON.
func (l Listing) AsReadOnly() Listing {
	l.ReadOnly = true
	return l.withHint("readOnlyHint")
}

// AsIdempotent returns the listing marked idempotent, in its traits and in its JSON.
func (l Listing) AsIdempotent() Listing {
	l.Idempotent = true
	return l.withHint("idempotentHint")
}

// withHint sets one annotation and keeps the others.
func (l Listing) withHint(name string) Listing {
	hints := map[string]json.RawMessage{}
	_ = json.Unmarshal(l.parts["annotations"], &hints) // there may be none
	// Go reads a member in any letter case, so another spelling could undo this one.
	maps.DeleteFunc(hints, func(other string, _ json.RawMessage) bool { return strings.EqualFold(other, name) })
	hints[name] = json.RawMessage("true")
	return l.with("annotations", marshal(hints))
}

package access

import (
	"errors"
	"slices"
	"strings"

	"comstar/internal/protocol/caller"
)

// A Grant is what a token allows.
type Grant struct {
	User  string   `json:"user"`
	Guest bool     `json:"guest"`
	Agent string   `json:"agent,omitempty"`
	Rooms []string `json:"rooms,omitempty"`
	// Allow names providers that belong to no room, which a token with Rooms reaches all the same.
	Allow []string `json:"allow,omitempty"`
}

// Limited reports whether the grant withholds anything.
func (g Grant) Limited() bool { return g.Guest || g.Agent != "" || len(g.Rooms) > 0 }

// normalize checks a grant, and returns it as it is stored.
func (g Grant) normalize() (Grant, error) {
	user, err := caller.UserID(g.User)
	if err != nil {
		return Grant{}, err
	}
	if len(g.Allow) > 0 && len(g.Rooms) == 0 {
		return Grant{}, errors.New("only a token that is limited to rooms needs providers allowed; " +
			"name its rooms with --rooms, or leave --allow out")
	}
	normal := Grant{User: user, Guest: g.Guest || caller.Anonymous(user), Agent: g.Agent}
	for _, room := range g.Rooms {
		key, err := caller.CheckRoom(room)
		if err != nil {
			return Grant{}, err
		}
		normal.Rooms = append(normal.Rooms, key)
	}
	for _, name := range g.Allow {
		normal.Allow = append(normal.Allow, strings.ToLower(strings.TrimSpace(name)))
	}
	normal.Rooms = sortedSet(normal.Rooms)
	normal.Allow = sortedSet(normal.Allow)
	return normal, nil
}

// AnonymousNote tells whoever made a token for an anonymous user why it is a guest's.
func AnonymousNote(user string) string {
	return "The user " + user + " stands for anyone, so this is a guest's token. For more access, use a person's own user id."
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

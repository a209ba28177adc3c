// Package caller says who is making a call, and how users and rooms are named.
package caller

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Caller is whoever a call is made for.
type Caller struct {
	Token string   `json:"token,omitempty"` // the token's id, not its secret
	User  string   `json:"user"`
	Guest bool     `json:"guest,omitempty"`
	Agent string   `json:"agent,omitempty"` // limits the caller to that agent's providers
	Rooms []string `json:"rooms,omitempty"` // room keys; none means every room
	// Here is the key of the room in which a spoken turn is held, and empty for any other caller.
	Here string `json:"here,omitempty"`
	// Allow names providers that a spoken turn, or a caller with Rooms, could not otherwise reach.
	Allow []string `json:"allow,omitempty"`
}

// Operator is whoever can open the hub's socket.
func Operator() Caller { return Caller{Token: "operator", User: "operator"} }

// Reaches reports whether the caller may use what is in the room with this key.
func (c Caller) Reaches(room string) bool {
	return len(c.Rooms) == 0 || slices.Contains(c.Rooms, room)
}

// Header names the caller to a terminal. The hub alone sets it.
const Header = "Comstar-Caller"

// SetHeader names the caller in an MCP request to a terminal, whose body is the client's own.
func (c Caller) SetHeader(header http.Header) {
	header.Set(Header, url.Values{
		"token": {c.Token}, "user": {c.User}, "guest": {strconv.FormatBool(c.Guest)},
		"agent": {c.Agent}, "rooms": c.Rooms, "here": {c.Here}, "allow": c.Allow,
	}.Encode())
}

// FromHeader reverses SetHeader.
func FromHeader(header http.Header) Caller {
	v, _ := url.ParseQuery(header.Get(Header))
	return Caller{
		Token: v.Get("token"), User: v.Get("user"), Guest: v.Get("guest") == "true",
		Agent: v.Get("agent"), Rooms: v["rooms"], Here: v.Get("here"), Allow: v["allow"],
	}
}

var (
	userPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`) })
	roomPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_]*$`) })
)

// UserID lower-cases and checks a user id.
func UserID(text string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(text))
	if !userPattern().MatchString(id) {
		return "", fmt.Errorf("user id %q is not valid; use up to 64 of a-z, 0-9, dot, - and _, starting with a letter or digit", text)
	}
	return id, nil
}

// Anonymous reports whether a user id stands for nobody in particular.
func Anonymous(user string) bool { return user == "" || user == "guest" || user == "unknown" }

// AllRooms stands for every room, so no room may have it as its name.
const AllRooms = "all"

// RoomKey is the same for all spellings of a room: case does not count, and space, - and _ are alike.
func RoomKey(name string) string {
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(norm.NFC.String(name))), func(r rune) bool {
		return r == ' ' || r == '-' || r == '_'
	})
	return strings.Join(words, "_")
}

// CheckRoom returns the key of a name that a room may have.
func CheckRoom(name string) (string, error) {
	key := RoomKey(name)
	if key == AllRooms {
		return "", fmt.Errorf("the room name %q is reserved; choose another", name)
	}
	if !roomPattern().MatchString(key) || utf8.RuneCountInString(key) > 40 || len(name) > 200 {
		return "", fmt.Errorf("room name %q is not valid; use up to 40 letters, digits, spaces, - and _", name)
	}
	return key, nil
}

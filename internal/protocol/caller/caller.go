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
	Token string // the token's id, not its secret
	User  string
	Guest bool
	Agent string   // limits the caller to that agent's providers
	Rooms []string // room keys; none means every room

	// Here is the key of the room in which a spoken turn is held, and empty for any other caller.
	Here string
	// Allow names the guarded providers that a spoken turn may reach.
	Allow []string
}

// Operator is whoever can open the hub's socket.
func Operator() Caller { return Caller{Token: "operator", User: "operator"} }

// Reaches reports whether the caller may use what is in the room with this key.
func (c Caller) Reaches(room string) bool {
	return len(c.Rooms) == 0 || slices.Contains(c.Rooms, room)
}

// Header names the caller to a terminal. The hub alone sets it.
const Header = "Comstar-Caller"

// Sign names the caller in a request to a terminal.
func (c Caller) Sign(header http.Header) {
	header.Set(Header, url.Values{"token": {c.Token}, "user": {c.User}, "guest": {strconv.FormatBool(c.Guest)}}.Encode())
}

// FromHeader reverses Sign.
func FromHeader(header http.Header) Caller {
	values, _ := url.ParseQuery(header.Get(Header))
	return Caller{Token: values.Get("token"), User: values.Get("user"), Guest: values.Get("guest") == "true"}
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
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(norm.NFC.String(name))), func(r rune) bool { return r == ' ' || r == '-' || r == '_' })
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

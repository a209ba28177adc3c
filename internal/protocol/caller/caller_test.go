package caller

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRoomNames(t *testing.T) {
	for name, want := range map[string]string{
		"Living Room": "living_room", " living--ROOM_": "living_room", "Ku\u0308che": "küche", "台所": "台所",
		"": "", " - ": "", "All": "", "a/b": "", "..": "", "a\nb": "", strings.Repeat("a", 41): "",
	} {
		if got, err := CheckRoom(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestUserIDs(t *testing.T) {
	for text, want := range map[string]string{"Resident": "resident", "a.b-c_1": "a.b-c_1", "": "", ".resident": "", "a/b": "", "a b": "", strings.Repeat("a", 65): ""} {
		if got, err := UserID(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestACallerSurvivesItsHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := Caller{Token: rapid.String().Draw(t, "token"), User: rapid.String().Draw(t, "user"), Guest: rapid.Bool().Draw(t, "guest")}
		header := http.Header{}
		sent.SetHeader(header)
		if got := FromHeader(header); !reflect.DeepEqual(got, sent) || strings.ContainsAny(header.Get(Header), "\r\n") {
			t.Fatalf("%q reads as %+v", header.Get(Header), got)
		}
	})
}

// A key is shown to clients, which send it back as a name.
func FuzzRoomKeyIsItsOwnKey(f *testing.F) {
	for _, name := range []string{"Living Room", "Ku\u0308che", "İ", "J\u030c"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if key, err := CheckRoom(name); err == nil && RoomKey(key) != key {
			t.Fatalf("%+q has the key %+q, whose key is %+q", name, key, RoomKey(key))
		}
	})
}

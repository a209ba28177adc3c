package attention

import (
	"strings"
	"testing"
	"time"

	"comstar/internal/vision/recognizer"
)

func TestWhoIsPresent(t *testing.T) {
	for name, test := range map[string]struct{ frames, want string }{ // a frame a second
		"two frames are too few":          {"ada|ada", ""},
		"three name a person":             {"ada|ada|ada", "ada"},
		"they must be in a row":           {"ada|ada||ada|ada", ""},
		"one frame does not count thrice": {"ada ada ada", ""},
		"disagreement names nobody":       {"ada|bob|ada|bob", "unknown"},
		"one wrong frame changes nothing": {"ada|ada|ada|bob", "ada"},
		"a turned head is no stranger":    {"ada|ada|ada|unknown|unknown|unknown", "ada"},
		"a face too many is":              {"ada unknown|ada unknown|ada unknown", "ada unknown"},
		"looking away is not leaving":     {"ada|ada|ada||||", "ada"},
		"five seconds unseen is":          {"ada|ada|ada|||||", ""},
		"a stranger keeps no name alive":  {"ada|ada|ada|unknown|unknown|unknown|unknown|unknown", "unknown"},
		"one leaves and one stays":        {"ada bob|ada bob|ada bob|bob|bob|bob|bob|bob", "bob"},
	} {
		var room Room
		for i, frame := range strings.Split(test.frames, "|") {
			var faces []recognizer.Face
			for user := range strings.FieldsSeq(frame) {
				faces = append(faces, recognizer.Face{UserID: user})
			}
			room.See(faces, time.Unix(int64(i), 0))
		}
		if got := strings.Join(room.Present(), " "); got != test.want {
			t.Errorf("%s: present are %q, want %q", name, got, test.want)
		}
	}
}

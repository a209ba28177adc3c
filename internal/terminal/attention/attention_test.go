package attention

import (
	"strings"
	"testing"
	"time"

	"comstar/internal/platform/recognizer"
)

func TestWhoIsPresent(t *testing.T) {
	for name, test := range map[string]struct{ frames, want string }{ // a frame a second
		"two frames are too few":          {"resident|resident", ""},
		"three name a person":             {"resident|resident|resident", "resident"},
		"they must be in a row":           {"resident|resident||resident|resident", ""},
		"one frame does not count thrice": {"resident resident resident", ""},
		"disagreement names nobody":       {"resident|tenant|resident|tenant", "unknown"},
		"one wrong frame changes nothing": {"resident|resident|resident|tenant", "resident"},
		"a turned head is no stranger":    {"resident|resident|resident|unknown|unknown|unknown", "resident"},
		"a face too many is":              {"resident unknown|resident unknown|resident unknown", "resident unknown"},
		"looking away is not leaving":     {"resident|resident|resident||||", "resident"},
		"five seconds unseen is":          {"resident|resident|resident|||||", ""},
		"a stranger keeps no name alive":  {"resident|resident|resident|unknown|unknown|unknown|unknown|unknown", "unknown"},
		"one leaves and one stays":        {"resident tenant|resident tenant|resident tenant|tenant|tenant|tenant|tenant|tenant", "tenant"},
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

package hadiscovery

import (
	"strings"
	"testing"
)

func TestAnAnnouncementIsSpokenUnlessItIsAURL(t *testing.T) {
	longest := strings.Repeat("a", maxAnnouncement)
	for payload, want := range map[string]string{
		`See "http://a"`:    `speak {"text":"See \"http://a\""}`,
		" http://a/b.mp3\n": `media_play {"url":"http://a/b.mp3","announce":true}`,
		longest:             `speak {"text":"` + longest + `"}`,
	} {
		if call, err := callFor(announceKey, []byte(payload)); err != nil || call.Tool+" "+string(call.Arguments) != want {
			t.Errorf("%.40q gave %s %.80s, %v", payload, call.Tool, call.Arguments, err)
		}
	}
	if _, err := callFor(announceKey, []byte(longest+"a")); err == nil {
		t.Error("one over the limit was taken")
	}
}

package bridge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/protocol/health"
	"comstar/internal/terminal/link"
)

func folderWith(t *testing.T, name, text string) string {
	t.Helper()
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDamagedSettingsMuteTheMicrophoneAndSaySo(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"", "\x00\x00\x00", `{"version":1,"mic_mu`, "null", "{}", `{"version":1,"mic_muted":"yes"}`,
		`{"version":1,"volume":{"percent":900}}`, `{"version":1,"mode":"clnck"}`, `{"version":1,"brightness":7}`,
	} {
		data := folderWith(t, "settings.json", text)
		b := openVirtual(t, Options{Data: data}, "")
		if !b.Mic().Muted || b.audio.Status().Mic.OK || !strings.Contains(b.screen.Scene().Notice, "microphone is muted") {
			t.Errorf("%q: the microphone is %+v, and the notice %q", text, b.Mic(), b.screen.Scene().Notice)
		}
		wantPart(t, b.parts(), "settings", health.Warning, "damaged")
		if !openVirtual(t, Options{Data: data}, "").Mic().Muted {
			t.Errorf("%q: a second start unmuted the microphone", text)
		}
		b.MuteMic(false)
		if strings.Contains(b.screen.Scene().Notice, "microphone") || openVirtual(t, Options{Data: data}, "").Mic().Muted {
			t.Errorf("%q: unmuting did not end it", text)
		}
	}
}

func TestDamagedAlertsDoNotStopTheStart(t *testing.T) {
	for _, text := range []string{"", `{"version":1,"standing":[{"message":"Half"},7]}`} {
		if b := openVirtual(t, Options{Data: folderWith(t, "hub-alerts.json", text)}, ""); b.screen.Scene().Alert != "" {
			t.Errorf("%q shows the alert %q", text, b.screen.Scene().Alert)
		}
	}
}

func TestADamagedKeyStartsUnpaired(t *testing.T) {
	for _, text := range []string{"", `{"version":1,"seed":"AAAA"}`} {
		data := folderWith(t, link.IdentityFile, text)
		b := openVirtual(t, Options{Data: data}, "")
		if !strings.Contains(string(b.Status()), `"state":"unpaired"`) || !strings.Contains(b.screen.Scene().Notice, "damaged") {
			t.Errorf("%q: the status is %s", text, b.Status())
		}
		if kept, err := os.ReadFile(filepath.Join(data, link.IdentityFile+".damaged")); err != nil || string(kept) != text {
			t.Errorf("%q was not kept: %v", text, err)
		}
	}
}

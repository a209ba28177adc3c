package setup

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/dev/must"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/room"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// boot starts a terminal with no devices. Not calling Run afterwards is a crash.
func boot(t *testing.T, data string, file Values) *Keeper {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	k := &Keeper{Room: &room.Room{Data: data, Log: log, Draw: func() error { return nil }}, File: file, Backend: "off", Log: log}
	must.Succeed(t, k.Restore())
	var err error
	k.Audio, err = audio.Open(audio.Config{Backend: "off"})
	must.Succeed(t, err)
	k.Display, err = display.Open(display.Config{Device: "off"})
	must.Succeed(t, err)
	t.Cleanup(func() { _ = k.Audio.Close() })
	k.Listener = &listen.Listener{Room: k.Room, Audio: k.Audio, Log: log}
	return k
}

// runFor stops the terminal in order after a time.
func runFor(k *Keeper, length time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	k.Run(ctx)
}

func set(t *testing.T, k *Keeper, name, value string) {
	t.Helper()
	if changed, _ := k.Change(t.Context(), terminal.SettingsChange{Set: map[string]string{name: value}}); changed.Fault != nil {
		t.Fatalf("set %s=%s: %s", name, value, changed.Fault)
	}
}

func want(t *testing.T, k *Keeper, name, value, from string) {
	t.Helper()
	for _, s := range k.describe() {
		if s.Name == name && (s.Value != value || s.From != from) {
			t.Errorf("%s is %s from %s, want %s from %s", name, s.Value, s.From, value, from)
		}
	}
}

var typed = []struct{ name, text, want string }{
	{"Speaker", " AUTO ", "auto"}, {"mic", "USB Audio", "USB Audio"}, {"mic", "", ""}, {"mic", "a\nb", ""},
	{"mic", strings.Repeat("a", 256), strings.Repeat("a", 256)}, {"mic", strings.Repeat("a", 257), ""},
	{"wake-word", "Hey, Jarvis!", "hey jarvis"}, {"wake word", "OK Nabu", "okay nabu"}, {"wake_word", "Off", "off"},
	{"wake_word", "Good morning", "good morning"}, {"wake_word", "/data/x.tflite", ""}, {"wake_word", "x.json", ""}, {"wake_word", "!", ""},
	{"rotate", "90°", "90"}, {"rotation", "45", ""}, {"rotation", "-90", ""},
	{"brightness", "40", "40%"}, {"brightness", "0.4", "40%"}, {"brightness", "2 %", "2%"}, {"brightness", "1", "100%"},
	{"brightness", "1%", ""}, {"brightness", "101", ""}, {"brightness", "NaN", ""},
	{"quiet_hours", "22:00 – 7:00", "22:00-07:00"}, {"quiet_hours", "22:00 to 07:00", "22:00-07:00"}, {"quiet_hours", "OFF", "off"},
	{"quiet_hours", "22:00", ""}, {"quiet_hours", "7:00-07:00", ""}, {"quiet_hours", "22:00-24:30", ""},
	{"timezone", "America/New York", "America/New_York"}, {"time_zone", "Local", ""}, {"time_zone", "../UTC", ""},
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for _, c := range typed {
		s, err := named(c.name)
		must.Succeed(t, err)
		var v Values
		if err := s.take(&v, c.text); (err != nil) != (c.want == "") || err == nil && s.text(v) != c.want {
			t.Errorf("%s=%q gives %q, %v; want %q", c.name, c.text, s.text(v), err, c.want)
		}
	}
}

// What is stored is the text, so it must mean the same at the next start.
func FuzzAValueReadsBack(f *testing.F) {
	for _, c := range typed {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range settings {
			var first, second Values
			if s.take(&first, text) != nil {
				continue
			}
			if err := s.take(&second, s.text(first)); err != nil || s.text(second) != s.text(first) {
				t.Errorf("%s=%q is stored as %q, which reads back as %q, %v", s.name, text, s.text(first), s.text(second), err)
			}
		}
	})
}

func TestTheLaterOfTheHubAndTheFileWins(t *testing.T) {
	data := t.TempDir()
	k := boot(t, data, Values{Brightness: 1})
	set(t, k, "brightness", "40%")
	set(t, k, "time_zone", "Asia/Tokyo")
	runFor(k, 0)
	for _, file := range []struct {
		brightness float64
		want       string
	}{{0.7, "70%"}, {1, "100%"}} { // going back to the old line does not revive the hub's value
		k = boot(t, data, Values{Brightness: file.brightness})
		want(t, k, "brightness", file.want, terminal.FromFile)
		want(t, k, "time_zone", "Asia/Tokyo", terminal.FromHub)
	}
}

func TestTheLaterOfTheHubAndTheToolWins(t *testing.T) {
	k := boot(t, t.TempDir(), Values{Brightness: 1})
	must.Succeed(t, k.Room.Restore())
	must.Succeed(t, k.Room.Remember(func(s *room.Settings) { s.Brightness = 0.2 }))
	set(t, k, "quiet_hours", "22:00-07:00")
	want(t, k, "brightness", "20%", terminal.FromTool)
	set(t, k, "brightness", "40%")
	want(t, k, "brightness", "40%", terminal.FromHub)
}

func TestACrashLoopUndoesAChangeOnProbation(t *testing.T) {
	for name, c := range map[string]struct {
		ran          time.Duration // after the change, and before the crashes
		crashes      int
		orderly      bool
		want, warned string
	}{
		"three crashes":       {crashes: 3, want: "Asia/Tokyo", warned: "the change to time_zone was undone"},
		"two crashes":         {crashes: 2, want: "Europe/Berlin"},
		"restarts in order":   {crashes: 5, orderly: true, want: "Europe/Berlin"},
		"after the probation": {ran: probationTime + time.Second, crashes: 5, want: "Europe/Berlin"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				data := t.TempDir()
				k := boot(t, data, Values{})
				set(t, k, "time_zone", "Asia/Tokyo")
				runFor(k, probationTime+time.Second)
				set(t, k, "time_zone", "Europe/Paris")
				set(t, k, "time_zone", "Europe/Berlin")
				if c.ran > 0 {
					runFor(k, c.ran)
				}
				for range c.crashes {
					if c.orderly {
						runFor(k, 0)
					}
					k = boot(t, data, Values{})
				}
				want(t, k, "time_zone", c.want, terminal.FromHub)
				if (k.undone == "") != (c.warned == "") || !strings.Contains(k.undone, c.warned) {
					t.Errorf("it warns %q, want %q", k.undone, c.warned)
				}
				want(t, boot(t, data, Values{}), "time_zone", map[bool]string{true: "Asia/Tokyo", false: c.want}[c.crashes == 2], terminal.FromHub)
			})
		})
	}
}

func TestTheWarningOfAnUndoneChangeLastsUntilTheNextChange(t *testing.T) {
	data := t.TempDir()
	k := boot(t, data, Values{})
	set(t, k, "time_zone", "Asia/Tokyo")
	for range maxDeaths + 1 {
		k = boot(t, data, Values{})
	}
	if len(k.Findings()) != 1 {
		t.Errorf("after one more start, the findings are %v", k.Findings())
	}
	set(t, k, "time_zone", "auto")
	if found := boot(t, data, Values{}).Findings(); found != nil {
		t.Errorf("after a change and a start, the findings are %v", found)
	}
}

func TestAChangeThatCannotBeStoredIsNotMade(t *testing.T) {
	data := t.TempDir()
	k := boot(t, data, Values{})
	must.Succeed(t, os.Mkdir(filepath.Join(data, storeFile), 0o700))
	changed, _ := k.Change(t.Context(), terminal.SettingsChange{Set: map[string]string{"time_zone": "Asia/Tokyo"}})
	if changed.Fault == nil || k.Room.Snapshot().Zone != nil {
		t.Errorf("the answer is %+v, and the zone %v", changed, k.Room.Snapshot().Zone)
	}
}

func TestAPartThatIsMissingAnywayCanBeReset(t *testing.T) {
	data := t.TempDir()
	const text = `{"version":1,"chosen":{"speaker":{"value":"gone","over":"auto"},"rotation":{"value":"90","over":"0"}}}`
	must.Succeed(t, os.WriteFile(filepath.Join(data, storeFile), []byte(text), 0o600))
	k := boot(t, data, Values{})
	want(t, k, "speaker", "gone", terminal.FromHub)
	if changed, _ := k.Change(t.Context(), terminal.SettingsChange{ResetAll: true}); changed.Fault != nil {
		t.Fatal(changed.Fault)
	}
	want(t, k, "speaker", "auto", terminal.FromFile)
	want(t, k, "rotation", "0", terminal.FromFile)
}

func TestADamagedStoreLeavesTheFilesSettings(t *testing.T) {
	data := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(data, storeFile), []byte(`{"version":1,"chosen":{"rot`), 0o600))
	k := boot(t, data, Values{Rotate: 180})
	want(t, k, "rotation", "180", terminal.FromFile)
	if len(k.Findings()) != 1 {
		t.Errorf("the findings are %v", k.Findings())
	}
	set(t, k, "quiet_hours", "off")
	if len(k.Findings()) != 0 {
		t.Errorf("after a change, the findings are %v", k.Findings())
	}
}

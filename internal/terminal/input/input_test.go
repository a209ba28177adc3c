package input

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/platform/yamlfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// stream writes events as the kernel does. A script is words such as x=5, with ";" for the end of a report.
func stream(long int, script string) (data []byte) {
	names := map[string][2]uint16{
		";": {0, 0}, "mt": {0, 2}, "dropped": {0, 3}, "touch": {1, 330}, "x": {3, 0}, "y": {3, 1}, "pressure": {3, 24},
		"slot": {3, 47}, "mx": {3, 53}, "my": {3, 54}, "id": {3, 57}, "scan": {4, 4},
		"a": {1, 30}, "mute": {1, 113}, "down": {1, 114}, "up": {1, 115}, "play": {1, 164}, "mic": {1, 248},
	}
	for word := range strings.FieldsSeq(script) {
		name, number, _ := strings.Cut(word, "=")
		var value int32
		_, _ = fmt.Sscan(number, &value)
		data = append(data, bytes.Repeat([]byte{0xee}, 2*long)...)
		data, _ = binary.Append(data, binary.NativeEndian, names[name])
		data, _ = binary.Append(data, binary.NativeEndian, value)
	}
	return data
}

func gestures(config Config, long int, data []byte, state ...event) string {
	var seen []string
	note := func(what string) func(Point) {
		return func(p Point) { seen = append(seen, fmt.Sprintf("%s %.2f,%.2f", what, p.X, p.Y)) }
	}
	screen := &touchscreen{
		place:  func(x, y int32) Point { return config.place(x, y, []int32{0, 100}, []int32{0, 100}) },
		tapped: note("tap"), dragged: note("drag"), state: func() []event { return state },
	}
	_ = readEvents(bytes.NewReader(data), long, screen.take)
	return strings.Join(seen, "; ")
}

func TestGesturesInEveryProtocolAndLayout(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"single", "touch=1 x=10 y=20 pressure=9 ; x=11 ; touch=0 ;", "tap 0.10,0.20"},
		{"unchanged values are left out", "x=10 y=20 touch=1 ; touch=0 ; y=70 touch=1 ; touch=0 ;", "tap 0.10,0.20; tap 0.10,0.70"},
		{"hovering", "x=10 y=20 ; x=50 ;", ""},
		{"beyond the edges", "touch=1 x=-5 y=2000000000 ; touch=0 ;", "tap 0.00,1.00"},
		{"drag", "touch=1 x=50 y=80 ; y=78 ; y=60 ; pressure=3 ; y=59 ; touch=0 ;", "drag 0.00,-0.20; drag 0.00,-0.01"},
		{"slots, with their single-touch copy", "id=1 mx=30 my=40 touch=1 x=30 y=40 ; id=-1 touch=0 ;", "tap 0.30,0.40"},
		{"a later slot", "slot=3 id=9 mx=30 my=40 ; id=-1 ; id=10 mx=60 ; id=-1 ;", "tap 0.30,0.40; tap 0.60,0.40"},
		{"a palm", "id=1 mx=3 my=4 ; slot=1 id=2 mx=9 my=9 ; id=-1 ; slot=0 id=-1 ; id=3 ; id=-1 ;", "tap 0.03,0.04"},
		{"one finger for another", "id=1 mx=3 my=4 ; id=2 mx=90 ; id=-1 ;", ""},
		{"a slot too many", "slot=32 id=1 mx=3 my=4 ; id=-1 ;", ""},
		{"no slots", "mx=30 my=40 mt touch=1 ; mx=31 my=40 mt ; mt touch=0 ;", "tap 0.30,0.40"},
		{"no slots, and an empty report", "id=0 mx=30 my=40 mt ; ;", "tap 0.30,0.40"},
		{"no slots, two fingers", "mx=30 my=40 mt mx=60 my=60 mt ; mx=30 my=40 mt ; mt ;", ""},
		{"lost events", "touch=1 x=10 y=20 ; dropped x=90 touch=0 ; touch=1 y=5 ; touch=0 ; touch=1 x=7 ; touch=0 ;", "tap 0.07,0.05"},
	} {
		for _, long := range []int{4, 8} {
			if got := gestures(Config{}, long, stream(long, c.script)); got != c.want {
				t.Errorf("%s, %d-byte longs: got %q, want %q", c.name, long, got, c.want)
			}
		}
	}
}

func TestAfterLostEventsTheDeviceSaysWhereItsFingerIs(t *testing.T) {
	data := stream(8, "touch=1 x=10 y=20 ; dropped ; touch=0 ; touch=1 y=5 ; touch=0 ;")
	if got := gestures(Config{}, 8, data, event{evKey, btnTouch, 1}, event{evAbs, absX, 90}, event{evAbs, absY, 1}); got != "tap 0.90,0.05" {
		t.Error(got)
	}
}

func TestCalibration(t *testing.T) {
	for want, config := range map[Point]Config{
		{0.25, 0}: {}, {0, 0.25}: {SwapXY: true}, {0.75, 0}: {InvertX: true}, {0, 0.75}: {SwapXY: true, InvertY: true},
	} {
		if got := config.place(1200, 3900, []int32{200, 4200}, []int32{3900, 100}); got != want {
			t.Errorf("%+v gives %v, want %v", config, got, want)
		}
	}
}

func FuzzAnyStreamStaysOnThePanel(f *testing.F) {
	f.Add(stream(4, "slot=-1 id=1 slot=1 id=1 mx=3 my=4 ; id=-1 ; mt dropped ; touch=1 x=1 y=1 ; touch=0 ;"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := gestures(Config{}, 4, data); strings.Contains(got, "NaN") || strings.Contains(got, "tap -") {
			t.Error(got)
		}
	})
}

func TestOnlyKeysWithAJobArePressedAndOnlyVolumeRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pressed []Key
		pad := &keypad{pressed: func(key Key) { pressed = append(pressed, key) }}
		send := func(script string) { _ = readEvents(bytes.NewReader(stream(8, script)), 8, pad.take) }
		send("scan=115 a=1 ; a=0 ; mute=1 ; mute=0 ; play=1 ; mic=1 ; down=1 ; up=1 ; up=2 ;")
		time.Sleep(repeatEvery)
		send("mic=2 ; up=2 ; up=2 ; up=0 ;")
		if got := fmt.Sprint(pressed); got != "[speaker_mute play_pause mic_mute volume_down volume_up volume_up]" {
			t.Error(got)
		}
	})
}

func class(devices ...[4]string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, d := range devices {
		for j, name := range []string{"name", "properties", "capabilities/key", "capabilities/abs"} {
			files[fmt.Sprintf("event%d/device/%s", i, name)] = &fstest.MapFile{Data: []byte(d[j] + "\n")}
		}
	}
	return files
}

func TestDiscoveryLeavesOutKeyboardsAndPointers(t *testing.T) {
	want := map[device]string{{"/dev/input/event0", true}: "capacitive", {"/dev/input/event1", true}: "resistive"}
	narrow := class([4]string{"capacitive", "2", "0", "2608000 0"}, [4]string{"resistive", "0", "400 0 0 0 0 0 0 0 0 0 0", "1000003"})
	if got := discover(narrow, 4); !reflect.DeepEqual(got, want) {
		t.Errorf("with 32 bits: %v", got)
	}
	want[device{"/dev/input/event2", false}] = "speakerphone"
	wide := class(
		[4]string{"capacitive", "2", "400 0 0 0 0 0", "260800000000003"},
		[4]string{"resistive", "0", "400 0 0 0 0 0", "1000003"},
		[4]string{"speakerphone", "0", "100000000000000 0 e000000000000 0", "0"},
		[4]string{"keyboard", "0", "1000000000007 ff9f207ac14057ff febeffdfffefffff fffffffffffffffe", "0"},
		[4]string{"touchpad", "5", "e520 10000 0 0 0 0", "260800000000003"},
		[4]string{"pen", "2", "c01 0 0 0 0 0", "1000003"},
		[4]string{"power button", "0", "10000000000000 0", "0"},
		[4]string{"unplugged meanwhile", "", "", ""},
	)
	if got := discover(wide, 8); !reflect.DeepEqual(got, want) {
		t.Errorf("with 64 bits: %v", got)
	}
}

func TestOnlySoManyDevicesAreRead(t *testing.T) {
	wanted := map[device]string{}
	for i := range maxDevices + 1 {
		wanted[device{path: fmt.Sprint(i)}] = "keys"
	}
	d := &Devices{}
	if first, second := len(d.claim(wanted)), len(d.claim(wanted)); first != maxDevices || second != 0 {
		t.Errorf("it claimed %d, and then %d", first, second)
	}
}

func TestADeviceThatComesLaterIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "event")
		d := &Devices{Config: Config{Touch: Off, Keys: path}, Class: class(), Log: slog.New(slog.DiscardHandler)}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		pressed := make(chan Key)
		go d.Run(ctx, Handlers{Pressed: func(key Key) { pressed <- key }})
		synctest.Wait()
		if found := fmt.Sprint(d.Findings()); !strings.Contains(found, "no such file") || !strings.Contains(found, "plugged in") {
			t.Error(found)
		}
		if err := os.WriteFile(path, stream(longBytes, "mic=1 ;"), 0o600); err != nil {
			t.Fatal(err)
		}
		if key := <-pressed; key != MicMute {
			t.Error(key)
		}
	})
}

func TestMistakesInTheConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"{touch: ' OFF', keys: true, x_range: [3900, 200]}": "",
		"touch: event0":   "touch takes auto, off or",
		"x_range: [1]":    "x_range takes the readings",
		"y_range: [5, 5]": "y_range takes the readings",
	} {
		config := Defaults()
		var report yamlfile.Report
		if report.Decode("bridge.yaml", []byte(text), &config) {
			config.Check()
		}
		if err := report.Err(); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// Package ask puts questions to real terminals, and touches them through a pipe that carries evdev's records.
package ask

import (
	"encoding/binary"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

type kitchen struct {
	t           *testing.T
	hub         *rig.Hub
	terminal    *rig.Terminal
	client      *rig.Client
	touch, keys *os.File
}

func start(t *testing.T, width, height int) *kitchen {
	t.Parallel()
	agent := filepath.Join(rig.Files(t, map[string]string{"agent.yaml": "fetch: {allow: [127.0.0.1]}"}), "agent.yaml")
	k := &kitchen{t: t, hub: rig.StartHub(t, rig.Flags("--config", agent))}
	k.touch, k.keys = k.pipe(), k.pipe()
	dir := rig.Files(t, map[string]string{"bridge.yaml": fmt.Sprintf(`screen: {width: %d, height: %d}
input: {touch: %q, keys: %q, x_range: [0, %[1]d], y_range: [0, %[2]d]}`, width, height, k.touch.Name(), k.keys.Name())})
	k.terminal = k.hub.AddTerminal("kitchen", rig.FullScreen(), rig.Flags("--config", filepath.Join(dir, "bridge.yaml")))
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	return k
}

func (k *kitchen) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *kitchen) pipe() *os.File {
	path := filepath.Join(k.t.TempDir(), "event")
	k.check(syscall.Mkfifo(path, 0o600))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	k.check(err)
	k.t.Cleanup(func() { _ = file.Close() })
	return file
}

type event struct {
	Time       syscall.Timeval
	Type, Code uint16
	Value      int32
}

// stroke puts a finger down at the first place, and lifts it at the last.
func (k *kitchen) stroke(places ...image.Point) {
	var events []event
	for _, at := range places {
		events = append(events, []event{
			{Type: 3, Code: 0, Value: int32(at.X)}, {Type: 3, Code: 1, Value: int32(at.Y)}, {Type: 1, Code: 330, Value: 1}, {},
		}...)
	}
	k.check(binary.Write(k.touch, binary.NativeEndian, append(events, event{Type: 1, Code: 330}, event{})))
}

func (k *kitchen) tap(places ...image.Point) {
	for _, at := range places {
		k.stroke(at)
	}
}

func (k *kitchen) press(code uint16) {
	k.check(binary.Write(k.keys, binary.NativeEndian, []event{{Type: 1, Code: code, Value: 1}, {}, {Type: 1, Code: code}, {}}))
}

func (k *kitchen) await(name, want string) {
	k.t.Helper()
	wait.For(k.t, name+" to give "+want, func() bool { return k.client.Call(name, nil).OK().Has(want) })
}

// buttons looks for the lowest row that has just two wide stretches of one colour, and returns a place in each.
func (k *kitchen) buttons() (places []image.Point) {
	screen := k.terminal.Screen()
	size := screen.Bounds().Size()
	for y := size.Y - 1; y > size.Y/2; y-- {
		places = nil
		for from, x := 0, 1; x < size.X; x++ {
			if screen.At(x, y) == screen.At(from, y) {
				continue
			}
			if x-from > size.X/3 && screen.At(from, y) != screen.At(0, y) {
				places = append(places, image.Pt((from+x)/2, y-size.Y/20))
			}
			from = x
		}
		if len(places) == 2 {
			return places
		}
	}
	return nil
}

var teaOrCoffee = rig.Args{"question": "Tea or coffee?", "choices": []string{"Tea", "Coffee"}, "timeout_ms": 30000}

// ask returns once the buttons are up, and take touches.
func (k *kitchen) ask() (answer func() rig.Answer, buttons []image.Point) {
	answer = k.client.Go("ask", teaOrCoffee)
	wait.For(k.t, "two buttons", func() bool {
		buttons = k.buttons()
		return buttons != nil
	})
	time.Sleep(500 * time.Millisecond) // a touch in a question's first moments is ignored
	return answer, buttons
}

func TestATouchAnswers(t *testing.T) {
	k := start(t, 480, 320)
	answer, buttons := k.ask()
	k.tap(image.Pt(120, 40))
	k.tap(buttons[1])
	answer().Is(`{"outcome":"touched","choice":"Coffee"}`)
	wait.For(t, "the buttons to go", func() bool { return k.buttons() == nil })
}

func TestMuteAndSleepAreRespected(t *testing.T) {
	k := start(t, 320, 240)
	k.press(248)
	k.await("mic_status", `{"muted":true}`)
	if fault := k.client.Call("ask", rig.Args{"question": "What now?"}).Fails(tool.DeviceError); !strings.Contains(fault.Message, "muted") {
		t.Error(fault)
	}
	answer, buttons := k.ask()
	k.tap(buttons[0])
	answer().Is(`{"outcome":"touched","choice":"Tea"}`)
	wait.For(t, "the buttons to go", func() bool { return k.buttons() == nil })

	answer, _ = k.ask()
	k.client.Call("sleep_enter", nil).OK()
	if fault := answer().Fails(tool.DeviceError); !strings.Contains(fault.Message, "asleep") {
		t.Error(fault)
	}
	k.client.Call("ask", teaOrCoffee).Fails(tool.Unavailable)
	k.tap(buttons[0])
	k.await("sleep_status", `{"sleeping":false}`)
	if journal := k.hub.Run("operations").OK(); strings.Contains(journal, "Tea") {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

func TestARetryGetsTheAnswerAndDoesNotAskAgain(t *testing.T) {
	k := start(t, 320, 240)
	token := k.hub.Token("resident")
	lost := k.hub.Send("/mcp", token, "ask", teaOrCoffee)
	wait.For(t, "two buttons", func() bool { return k.buttons() != nil })
	lost.HangUp()
	k.hub.Run("rename", "kitchen", "galley").OK()
	wait.For(t, "a touch to answer", func() bool {
		buttons := k.buttons()
		if buttons != nil {
			k.tap(buttons[1])
		}
		return buttons == nil
	})
	k.client.Call("ask", teaOrCoffee).Is(`{"outcome":"touched","choice":"Coffee"}`)
	if journal := k.hub.Run("operations", "--json").OK(); strings.Count(journal, `"ask"`) != 1 || strings.Contains(journal, "offee") {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

func TestKeysAndATap(t *testing.T) {
	k := start(t, 240, 240)
	k.client.Call("volume_set", rig.Args{"percent": 50}).OK()
	var page struct {
		Cursor string
		Events []struct{ Type, Detail string }
	}
	k.client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	from := page.Cursor
	for _, code := range []uint16{30, 115, 115, 114, 113} {
		k.press(code)
	}
	k.await("volume_get", `{"percent":60,"muted":true}`)
	k.tap(image.Pt(100, 100))
	wait.For(t, "five events", func() bool {
		k.client.Call("wait_for_event", rig.Args{"after": from}).OK().Decode(&page)
		return len(page.Events) >= 5
	})
	const want = "[{button volume_up} {button volume_up} {button volume_down} {button speaker_mute} {button talk}]"
	if got := fmt.Sprint(page.Events); got != want {
		t.Error(got)
	}
	if report := k.hub.Run("doctor").Stdout; !strings.Contains(report, "last touched at x 100, y 100") {
		t.Error(report)
	}

	dir := t.TempDir()
	k.check(exec.CommandContext(t.Context(), "ffmpeg", "-f", "lavfi", "-i", "sine=r=8000:d=120", filepath.Join(dir, "tone.wav")).Run())
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	k.client.Call("media_play", rig.Args{"url": server.URL + "/tone.wav"}).OK()
	k.press(164)
	k.await("media_status", `{"state":"paused"}`)
	k.press(164)
	k.await("media_status", `{"state":"playing"}`)
	k.client.Call("media_stop", nil).OK()
}

func TestATapOrAKeyEndsTheRingingAndDoesNotListen(t *testing.T) {
	k := start(t, 240, 240)
	var page struct{ Cursor string }
	k.client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	ringing := func() bool { return strings.Contains(string(k.client.Call("timer_list", nil).OK().Body), `"ringing"`) }
	for i, end := range []func(){func() { k.tap(image.Pt(9, 9), image.Pt(9, 9)) }, func() { k.press(164) }} {
		k.client.Call("timer_set", rig.Args{"seconds": 1, "name": fmt.Sprint("egg ", i)}).OK()
		wait.For(t, "the timer to ring", ringing)
		end()
		wait.For(t, "the ringing to end", func() bool { return !ringing() })
	}
	if events := string(k.client.Call("wait_for_event", rig.Args{"after": page.Cursor}).OK().Body); strings.Contains(events, "button") {
		t.Error(events)
	}
}

func TestADragScrollsALongCard(t *testing.T) {
	k := start(t, 320, 240)
	k.client.Call("show", rig.Args{"text": strings.Repeat("a\n", 160) + strings.Repeat("WW ", 30), "seconds": 600}).OK()
	// Only the card's last lines are wide, and by itself it takes over a minute to reach them.
	atEnd := func() bool {
		screen := k.terminal.Screen()
		for y := 80; y < 160; y++ {
			if screen.At(230, y) != screen.At(0, y) {
				return true
			}
		}
		return false
	}
	if atEnd() {
		t.Fatal("it begins at its end")
	}
	for range 40 {
		k.stroke(image.Pt(100, 230), image.Pt(100, 10))
	}
	wait.For(t, "the card's end", atEnd)
}

// Package screen_test shows cards on a real bridge's virtual screen, through a real hub.
package screen_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

func hall(t *testing.T) (*rig.Hub, *rig.Terminal, *rig.Client) {
	dir := rig.Files(t, map[string]string{"c.yaml": "mcp: {services: [{builtin: iot.alert, backend: {type: terminals}}]}"})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "c.yaml")))
	return hub, hub.AddTerminal("hall"), hub.Connect("/mcp", hub.Token("resident"))
}

func asJPEG(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) }

// plain is a picture of one colour, in base64.
func plain(t *testing.T, encode func(io.Writer, image.Image) error, width, height int, c color.Color) string {
	var file bytes.Buffer
	if err := encode(&file, image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{c})); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

func wantMiddle(t *testing.T, client *rig.Client, want color.RGBA) {
	t.Helper()
	answer := client.Call("screenshot", nil).OK()
	answer.Is(`{"ok":true,"width":240,"height":240}`)
	block, ok := answer.Result.Content[len(answer.Result.Content)-1].(*mcp.ImageContent)
	if !ok || block.MIMEType != "image/png" {
		t.Fatalf("the content is %v", answer.Result.Content)
	}
	img, err := png.Decode(bytes.NewReader(block.Data))
	if err != nil {
		t.Fatal(err)
	}
	if got := img.At(120, 120); got != want {
		t.Errorf("the middle of the screen is %v, want %v", got, want)
	}
}

func TestACardComesAndGoesOnABlankScreen(t *testing.T) {
	t.Parallel()
	_, _, client := hall(t)
	green, white := color.RGBA{0, 255, 0, 255}, color.RGBA{255, 255, 255, 255}
	client.Call("screen_set", rig.Args{"brightness": 1}).OK()
	client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	client.Call("show", rig.Args{"image": plain(t, png.Encode, 8, 8, green), "seconds": 600}).Is(`{"ok":true,"seconds":600}`)
	client.Call("screen_state", nil).Is(`{"on":true,"brightness":1}`)
	wantMiddle(t, client, green)
	client.Call("show", rig.Args{"image": "data:image/jpeg;base64," + plain(t, asJPEG, 8, 8, white), "seconds": 600}).OK()
	wantMiddle(t, client, white)

	client.Call("iot_alert_trigger", rig.Args{"message": "Smoke"}).OK()
	client.Call("show", rig.Args{"text": "Unseen"}).Fails(tool.Unavailable)
	client.Call("iot_alert_clear", nil).OK()
	wantMiddle(t, client, white)
	client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	wantMiddle(t, client, color.RGBA{A: 255})

	client.Call("show", rig.Args{"title": "Tea", "seconds": 1}).OK()
	wait.For(t, "the card to go", func() bool { return client.Call("screen_state", nil).Has(`{"on":false}`) })
}

func TestABadCardIsRefusedWithItsReason(t *testing.T) {
	t.Parallel()
	_, _, client := hall(t)
	small := plain(t, png.Encode, 8, 8, color.White)
	for reason, args := range map[string]rig.Args{
		"needs a title":   {"text": " "},
		"120 characters":  {"title": strings.Repeat("é", 121)},
		"4000 characters": {"text": strings.Repeat("é", 4001)},
		"http(s) URL":     {"image": "/srv/photos/cat.jpg"},
		"text/plain":      {"image": "aGVsbG8="},
		"damaged":         {"image": small[:len(small)-24]},
	} {
		if fault := client.Call("show", args).Fails(tool.InvalidParams); !strings.Contains(fault.Message, reason) {
			t.Errorf("%q does not say %q", fault.Message, reason)
		}
	}
}

func TestBrightnessLastsAndNeedsAScreen(t *testing.T) {
	t.Parallel()
	_, term, client := hall(t)
	client.Call("screen_set", rig.Args{"brightness": 0}).Is(`{"ok":true,"on":true,"brightness":0.02}`)
	client.Call("sleep_enter", nil).OK()
	client.Call("screen_set", rig.Args{"brightness": 0.5}).Is(`{"ok":true,"on":true,"brightness":0.1}`)
	client.Call("sleep_exit", nil).Is(`{"ok":true,"state":"awake"}`)
	client.Call("sleep_status", nil).Is(`{"sleeping":false}`)
	term.Restart()
	wait.For(t, "the same brightness", func() bool { return client.Call("screen_state", nil).Has(`{"brightness":0.5}`) })

	term.Restart(rig.Flags("--display", "off"))
	wait.For(t, "the terminal", func() bool { return client.Call("sleep_status", nil).Succeeded() })
	client.Call("show", rig.Args{"text": "Hello"}).Fails(tool.DeviceError)
	client.Call("screen_set", rig.Args{"brightness": 1}).Fails(tool.DeviceError)
	client.Call("screenshot", nil).Fails(tool.DeviceError)
}

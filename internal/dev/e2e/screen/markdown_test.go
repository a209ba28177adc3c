package screen_test

import (
	"fmt"
	"image"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// greenAt is the top row that has the green of 🟩, or -1.
func greenAt(picture image.Image) int {
	for y := range picture.Bounds().Dy() {
		for x := 0; x < picture.Bounds().Dx(); x += 4 {
			if r, g, b, _ := picture.At(x, y).RGBA(); g>>8 > 150 && r>>8 < 140 && b>>8 < 100 {
				return y
			}
		}
	}
	return -1
}

func TestALongCardHasColourEmojiAndScrollsByItself(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	client := hub.Connect("/mcp", hub.Token("resident"))
	for _, size := range []image.Point{{480, 320}, {800, 480}, {1920, 1080}} {
		room := fmt.Sprint("wide", size.X)
		dir := rig.Files(t, map[string]string{"t.yaml": fmt.Sprintf("screen: {width: %d, height: %d}", size.X, size.Y)})
		term := hub.AddTerminal(room, rig.FullScreen(), rig.Flags("--config", filepath.Join(dir, "t.yaml")))
		client.Call("show", rig.Args{"room": room, "text": "# مرحبا\n- 你好\n- a\n- b\n- 🟩" + strings.Repeat("\nx", 20)}).
			Is(`{"ok":true,"seconds":19}`)
		picture := term.Screen()
		first := greenAt(picture)
		if picture.Bounds().Size() != size || first < 0 {
			t.Fatalf("the screen is %v, with green at row %d", picture.Bounds(), first)
		}
		if size.X == 480 { // one is enough to wait for
			defer wait.For(t, "the card to scroll", func() bool { return greenAt(term.Screen()) < first-20 })
		}
	}
}

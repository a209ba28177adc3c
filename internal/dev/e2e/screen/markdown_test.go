package screen_test

import (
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
	dir := rig.Files(t, map[string]string{"t.yaml": "screen: {width: 480, height: 320}"})
	term := hub.AddTerminal("hall", rig.Flags("--config", filepath.Join(dir, "t.yaml")))
	hub.Connect("/mcp", hub.Token("resident")).
		Call("show", rig.Args{"text": "# مرحبا\n- 你好\n- a\n- b\n- 🟩" + strings.Repeat("\nx", 20)}).Is(`{"ok":true,"seconds":19}`)
	first := greenAt(term.Screen())
	if first < 0 {
		t.Fatal("nothing on the screen is green")
	}
	wait.For(t, "the card to scroll", func() bool { return greenAt(term.Screen()) < first-20 })
}

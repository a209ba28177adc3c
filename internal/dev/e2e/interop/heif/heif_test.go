//go:build interop

package heif_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/peer"
	"comstar/internal/dev/phototest"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

// turned says the quarter turn twice, as an iPhone does: in EXIF, and in the irot box, which alone counts.
// An older heif-enc writes no such box, so that of the bit depths, which a decoder can do without, becomes one.
func turned(file []byte) []byte {
	if bytes.Contains(file, []byte("irot")) {
		return file
	}
	return bytes.Replace(file, []byte("pixi\x00"), []byte("irot\x03"), 1)
}

func TestAPortraitInHEICAndAVIFIsShownUpright(t *testing.T) {
	peer.Meet(t, "libheif", "the system's")
	if !rig.Isolated(t) {
		return
	}
	dir := rig.Files(t, map[string]string{"in.jpg": string(phototest.Portrait(t, 1200, 900))})
	hub := rig.StartHub(t)
	term, client := hub.AddTerminal("hall", rig.FullScreen()), hub.Connect("/mcp", hub.Token("resident"))
	client.Call("screen_set", rig.Args{"brightness": 1}).OK()
	for name, flags := range map[string][]string{"out.heic": nil, "out.avif": {"--avif"}} {
		encode := rig.Command(t, nil, "heif-enc", append(flags, "-o", filepath.Join(dir, name), filepath.Join(dir, "in.jpg"))...)
		if said, err := encode.CombinedOutput(); err != nil {
			t.Fatalf("heif-enc: %v: %s", err, said)
		}
		file, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		file = turned(file)
		client.Call("set_display", rig.Args{"mode": "blank"}).OK()
		client.Call("show", rig.Args{"image": base64.StdEncoding.EncodeToString(file), "seconds": 600}).OK()
		if !phototest.Upright(term.Screen(), image.Rect(340, 180, 460, 300)) {
			t.Errorf("%s is not upright on the screen", name)
		}
		cut := client.Call("show", rig.Args{"image": base64.StdEncoding.EncodeToString(file[:100])}).Fails(tool.InvalidParams)
		if !strings.Contains(cut.Message, "damaged") {
			t.Error(cut)
		}
	}
}

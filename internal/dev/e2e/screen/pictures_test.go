package screen_test

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/phototest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

// showsPhoto reports whether phototest's quarters lie upright about the middle of the screen.
func showsPhoto(term *rig.Terminal) bool {
	screen := term.Screen()
	size := screen.Bounds().Size()
	return phototest.Upright(screen, image.Rectangle{size.Div(2), size.Div(2)}.Inset(-size.Y/8))
}

func rewrite(t *testing.T, hub *rig.Hub, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	hub.Run("reload").OK()
}

func TestAPhotoFromALinkOrAFile(t *testing.T) {
	t.Parallel()
	photo := phototest.Portrait(t, 400, 300)
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path == "/photo" {
			_, _ = w.Write(photo)
		} else {
			_, _ = fmt.Fprint(w, "<!DOCTYPE html><title>Album</title>")
		}
	}))
	defer site.Close()
	dir := rig.Files(t, map[string]string{"c.yaml": "fetch: {allow: []}", "My photo.JPG": string(photo)})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "c.yaml")))
	term, client := hub.AddTerminal("hall"), hub.Connect("/mcp", hub.Token("resident"))
	client.Call("screen_set", rig.Args{"brightness": 1}).OK()
	link := rig.Args{"image": site.URL + "/photo?key=hunter2", "seconds": 600}

	if fault := client.Call("show", link).Fails(tool.PermissionDenied); !strings.Contains(fault.Hint, "fetch.allow") || requests.Load() != 0 {
		t.Errorf("after %d requests: %v", requests.Load(), fault)
	}
	rewrite(t, hub, filepath.Join(dir, "c.yaml"), "fetch: {allow: ["+site.URL+"]}")
	client.Call("show", link).Is(`{"ok":true,"seconds":600}`)
	if !showsPhoto(term) {
		t.Error("the linked photo is not upright on the screen")
	}
	if fault := client.Call("show", rig.Args{"image": site.URL}).Fails(tool.InvalidParams); !strings.Contains(fault.Message, "web page") {
		t.Error(fault)
	}
	if strings.Contains(hub.Log()+term.Log(), "hunter2") {
		t.Error("a log has the URL's query")
	}

	client.Call("show", rig.Args{"image": plain(t, png.Encode, 4100, 400, color.RGBA{0, 255, 0, 255})}).OK()
	wantMiddle(t, client, color.RGBA{0, 255, 0, 255})
	hub.Run("call", "show", "image=@"+filepath.Join(dir, "My photo.JPG"), "seconds=600").OK()
	if !showsPhoto(term) {
		t.Error("the file is not upright on the screen")
	}
	hub.Run("call", "show", "image=@"+filepath.Join(dir, "none.jpg")).Fails(1, "no such file")
	hub.Run("call", "show", "image=@"+filepath.Join(dir, "c.yaml")).Fails(1, "text/plain")
	hub.Run("call", "show", "text=@alice").OK()
}

func TestTheSlideshowFillsAnIdleScreenOfEachSize(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{
		"c.yaml": "slideshow: {folder: photos, seconds: 3600}", "photos/2026/IMG_1.JPG": string(phototest.Portrait(t, 480, 360)),
	})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "c.yaml")))
	terms := map[string]*rig.Terminal{}
	for _, size := range []string{"480x320", "800x480"} {
		width, height, _ := strings.Cut(size, "x")
		config := rig.Files(t, map[string]string{"t.yaml": fmt.Sprintf("screen: {width: %s, height: %s}", width, height)})
		terms[size] = hub.AddTerminal("room"+size, rig.Flags("--config", filepath.Join(config, "t.yaml")))
		hub.Run("call", "screen_set", "brightness=1", "room=room"+size).OK()
	}
	for size, term := range terms {
		wait.For(t, "the photo at "+size, func() bool { return showsPhoto(term) })
		if got := term.Screen().Bounds(); fmt.Sprintf("%dx%d", got.Dx(), got.Dy()) != size {
			t.Errorf("the screen is %v, not %s", got, size)
		}
	}
	hub.Run("call", "sleep_enter", "room=room480x320").OK()
	if showsPhoto(terms["480x320"]) {
		t.Error("a sleeping screen shows the photo")
	}
	rewrite(t, hub, filepath.Join(dir, "c.yaml"), "slow: []")
	wait.For(t, "the photo to go", func() bool { return !showsPhoto(terms["800x480"]) })
}

//go:build interop

package clients

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/must"
)

// The site's port is always free, since each test has a network of its own.
const (
	site     = "127.0.0.1:8000"
	photoURL = "http://" + site + "/photo.jpg"
	tuneURL  = "http://" + site + "/tune.mp3"
	hum      = 220 // the tune's one note, in hertz
)

// serveSite serves a photo that is all red, and a tune.
func serveSite(t *testing.T) {
	red := image.NewRGBA(image.Rect(0, 0, 2000, 1200))
	draw.Draw(red, red.Rect, image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	var photo bytes.Buffer
	must.Succeed(t, jpeg.Encode(&photo, red, nil))
	routes := http.NewServeMux()
	routes.Handle("/photo.jpg", mediatest.File("image/jpeg", photo.Bytes()))
	routes.Handle("/tune.mp3", mediatest.File("audio/mpeg", mediatest.Tone(t, "tune.mp3", hum, 180, "-ar", "8000", "-metadata", "title=Hum")))
	listener, err := net.Listen("tcp", site)
	must.Succeed(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: routes}}
	server.Start()
	t.Cleanup(server.Close)
}

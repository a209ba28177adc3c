package terminal

import (
	"encoding/base64"
	"errors"
	"strings"
)

// The largest PNG or JPEG that a terminal takes. The hub scales any other picture down.
const (
	MaxImageBytes  = 1 << 20
	MaxImageSide   = 4096
	MaxImagePixels = 1920 * 1080
)

// Show is the tool whose image the hub fetches and scales.
var Show = named("show")

// SlideRoute replaces the photo that a terminal shows while its room is idle.
var SlideRoute = Route[Slide, None]{Path: "/v1/slide"}

// A Slide with no image takes the last one down.
type Slide struct {
	Image   string `json:"image,omitempty"`   // as a Card's
	Seconds int    `json:"seconds,omitempty"` // after which it goes, should no other come
}

// Screen is the part of State that pictures need.
type Screen struct {
	Width  int  `json:"width"`
	Height int  `json:"height"`
	Idle   bool `json:"idle,omitempty"`  // a slide would be seen now
	Slide  bool `json:"slide,omitempty"` // it holds one

	Frame uint64 `json:"frame,omitempty"` // changes whenever the picture does
}

// ImageBytes reads base64, or a data: URL. Its error follows the word "image".
func ImageBytes(text string) ([]byte, error) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n "))
	if err != nil || len(data) == 0 {
		return nil, errors.New("is neither base64 nor a data: URL in base64")
	}
	return data, nil
}

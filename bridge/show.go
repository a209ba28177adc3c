package bridge

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // with PNG, the formats of a card's image
	"image/png"
	"runtime/debug"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"comstar/display"
	"comstar/internal/tool"
)

const (
	maxCardTitle, maxCardText = 120, 600 // characters
	maxImageBytes             = 1 << 20
	maxImageSide              = 4096
	maxImagePixels            = 1920 * 1080
)

// shown is the card's part of the state, guarded by the bridge's mu.
type shown struct {
	card   *display.Card
	expiry *time.Timer

	decoding sync.Mutex // taken without mu, so that only one image is ever at full size
}

func (s *shown) drop() {
	if s.card != nil {
		s.expiry.Stop()
		s.card = nil
	}
}

type showRequest struct {
	Title, Text, Image string
	Seconds            int
}

type showAnswer struct {
	OK      bool `json:"ok"`
	Seconds int  `json:"seconds"`
}

type lightAnswer struct {
	OK bool `json:"ok"`
	screenAnswer
}

type shotAnswer struct {
	OK     bool `json:"ok"`
	Width  int  `json:"width"`
	Height int  `json:"height"`
}

func (b *bridge) showCard(_ context.Context, _ tool.Call, in showRequest) (showAnswer, error) {
	card, err := b.makeCard(in)
	if err != nil {
		return showAnswer{}, err
	}
	hidden := false
	b.update(func() {
		if hidden = b.alerts.text() != ""; hidden {
			return
		}
		b.shown.drop()
		b.shown.card = card
		b.shown.expiry = time.AfterFunc(time.Duration(in.Seconds)*time.Second, func() {
			b.update(func() {
				if b.shown.card == card {
					b.shown.drop()
				}
			})
		})
	})
	if hidden {
		return showAnswer{}, tool.Faultf(tool.Unavailable, "an alert has the screen").WithHint("show the card once it is cleared")
	}
	return showAnswer{true, in.Seconds}, b.redraw()
}

func (b *bridge) makeCard(in showRequest) (*display.Card, error) {
	switch {
	case strings.TrimSpace(in.Title+in.Text) == "" && in.Image == "":
		return nil, tool.Faultf(tool.InvalidParams, "a card needs a title, text or an image")
	case utf8.RuneCountInString(in.Title) > maxCardTitle:
		return nil, tool.Faultf(tool.InvalidParams, "title takes up to %d characters", maxCardTitle)
	case utf8.RuneCountInString(in.Text) > maxCardText:
		return nil, tool.Faultf(tool.InvalidParams, "text takes up to %d characters", maxCardText)
	}
	card := &display.Card{Title: in.Title, Text: in.Text}
	if err := b.redraw(); err != nil || in.Image == "" {
		return card, err
	}
	if !b.shown.decoding.TryLock() {
		return nil, tool.Faultf(tool.Unavailable, "another card's image is being read").WithHint("call again")
	}
	defer b.shown.decoding.Unlock()
	defer debug.FreeOSMemory()
	img, err := decodeImage(in.Image)
	if err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "image %s", err)
	}
	screen := b.screen.Status()
	card.Image = display.Shrink(img, image.Pt(screen.Width, screen.Height))
	return card, nil
}

// decodeImage checks the bytes, then the dimensions, and only then reads pixels.
func decodeImage(text string) (image.Image, error) {
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	text = strings.TrimRight(text, "=\r\n ")
	if base64.RawStdEncoding.DecodedLen(len(text)-strings.Count(text, "\n")-strings.Count(text, "\r")) > maxImageBytes {
		return nil, errors.New("is over 1 MiB; scale it down, or send a JPEG")
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil || len(data) == 0 {
		return nil, errors.New("takes base64, or a data: URL in base64; other URLs are not fetched")
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("takes a PNG or a JPEG: %w", err)
	}
	if w, h := size.Width, size.Height; min(w, h) < 1 || max(w, h) > maxImageSide || w*h > maxImagePixels {
		return nil, fmt.Errorf("is %d×%d; keep it to the pixels of 1920×1080, and each side from 1 to %d", w, h, maxImageSide)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return img, nil
}

func (b *bridge) setBrightness(ctx context.Context, call tool.Call, in struct{ Brightness float64 }) (lightAnswer, error) {
	if err := b.redraw(); err != nil {
		return lightAnswer{}, err
	}
	b.remember(func(s *settings) { s.Brightness = max(in.Brightness, display.MinBrightness) })
	state, err := b.screenState(ctx, call, none{})
	return lightAnswer{true, state}, err
}

func (b *bridge) screenshot(context.Context, tool.Call, tool.Values) (tool.Result, error) {
	var file bytes.Buffer
	if err := b.WritePNG(&file); err != nil {
		return nil, tool.AsFault(err, tool.DeviceError)
	}
	size, err := png.DecodeConfig(bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, tool.AsFault(err, tool.DeviceError)
	}
	return tool.Success(shotAnswer{true, size.Width, size.Height}, tool.Block{Type: "image", Data: file.Bytes(), MIMEType: "image/png"}), nil
}

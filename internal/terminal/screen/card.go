package bridge

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"runtime/debug"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"comstar/display"
	"comstar/internal/protocol/tool"
)

const maxCardTitle, maxCardText = 120, 600 // characters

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
	screen := b.screen.Status()
	img, err := readImage(in.Image, image.Pt(screen.Width, screen.Height))
	if err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "image %s", err)
	}
	card.Image = img
	return card, nil
}

func (b *bridge) setBrightness(ctx context.Context, call tool.Call, in struct{ Brightness float64 }) (lightAnswer, error) {
	if err := b.redraw(); err != nil {
		return lightAnswer{}, err
	}
	err := b.remember(func(s *settings) { s.Brightness = max(in.Brightness, display.MinBrightness) })
	if err != nil {
		return lightAnswer{}, err
	}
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

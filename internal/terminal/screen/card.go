package screen

import (
	"cmp"
	"image"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
)

const (
	maxCardTitle, maxCardText = 120, display.MaxCardText // characters
	// usualCardTime is the least that a card stays if its caller does not say, and how long it stays after a finger has scrolled it.
	usualCardTime = 15 * time.Second
)

// ShowCard replaces any earlier card, and returns once this one is up.
func (s *Screen) ShowCard(in terminal.Card) (seconds int, _ error) {
	card, err := s.makeCard(in)
	if err != nil {
		return 0, err
	}
	seconds = cmp.Or(in.Seconds, int(math.Ceil(max(usualCardTime, card.ReadingTime()).Seconds())))
	return seconds, s.PutCard(card, time.Duration(seconds)*time.Second)
}

// PutCard replaces any earlier card for the given time, or longer while someone scrolls it, and returns once this one is up.
// While it is up, it is the room's State.Card.
func (s *Screen) PutCard(card *display.Card, limit time.Duration) (err error) {
	s.Room.Update(func(state *room.State) {
		if len(state.Alerts) > 0 {
			err = tool.Faultf(tool.Unavailable, "an alert has the screen").WithHint("show the card once it is cleared")
			return
		}
		s.dropCard(state)
		state.Card = card
		put := time.Now()
		s.expiry = time.AfterFunc(limit, func() { s.expire(card, put) })
	})
	return cmp.Or(err, s.Draw())
}

func (s *Screen) expire(card *display.Card, put time.Time) {
	dragged := s.Display.LastDrag()
	left := usualCardTime - time.Since(dragged)
	if dragged.Before(put) || left <= 0 {
		s.TakeDown(card)
		return
	}
	s.Room.Update(func(state *room.State) {
		if state.Card == card {
			s.expiry.Reset(left)
		}
	})
}

// TakeDown does nothing if the card has already gone.
func (s *Screen) TakeDown(card *display.Card) {
	s.Room.Update(func(state *room.State) {
		if state.Card == card {
			s.dropCard(state)
		}
	})
}

func (s *Screen) dropCard(state *room.State) {
	if state.Card != nil {
		s.expiry.Stop()
		state.Card = nil
	}
}

func (s *Screen) makeCard(in terminal.Card) (*display.Card, error) {
	switch {
	case strings.TrimSpace(in.Title+in.Text) == "" && in.Image == "":
		return nil, tool.Faultf(tool.InvalidParams, "a card needs a title, text or an image")
	case utf8.RuneCountInString(in.Title) > maxCardTitle:
		return nil, tool.Faultf(tool.InvalidParams, "title takes up to %d characters", maxCardTitle)
	case utf8.RuneCountInString(in.Text) > maxCardText:
		return nil, tool.Faultf(tool.InvalidParams, "text takes up to %d characters", maxCardText)
	}
	card := &display.Card{Title: in.Title, Text: in.Text}
	if err := s.Draw(); err != nil || in.Image == "" {
		return card, err
	}
	if !s.decoding.TryLock() {
		return nil, tool.Faultf(tool.Unavailable, "another card's image is being read").WithHint("call again")
	}
	defer s.decoding.Unlock()
	screen := s.Display.Status()
	img, err := readImage(in.Image, image.Pt(screen.Width, screen.Height))
	if err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "image %s", err)
	}
	card.Image = img
	return card, nil
}

package room

import (
	"fmt"
	"time"
)

const (
	captionLasts = 8 * time.Second // after the last word was heard or said
	maxCaption   = 600             // characters
)

// A Caption is the latest exchange, for the screen. It is kept nowhere else.
type Caption struct {
	Heard, Said string
}

// ShowHeard begins a new exchange. It does nothing if the terminal has been muted or put to sleep since.
func (r *Room) ShowHeard(text string) {
	caption := &Caption{Heard: fmt.Sprintf("%.*s", maxCaption, text)}
	r.Update(func(s *State) {
		if s.ListenBlocked() == nil {
			s.Caption = caption
		}
	})
	r.expire(caption)
}

// ShowSaid puts a sentence under what was heard, in place of the one before, until a while after done is called.
func (r *Room) ShowSaid(text string) (done func()) {
	if text == "" {
		return func() {}
	}
	caption := &Caption{Said: fmt.Sprintf("%.*s", maxCaption, text)}
	r.Update(func(s *State) {
		if s.Caption != nil {
			caption.Heard = s.Caption.Heard
		}
		s.Caption = caption
	})
	return func() { r.expire(caption) }
}

func (r *Room) expire(caption *Caption) {
	time.AfterFunc(captionLasts, func() {
		r.Update(func(s *State) {
			if s.Caption == caption {
				s.Caption = nil
			}
		})
	})
}

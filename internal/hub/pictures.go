package hub

import (
	"comstar/internal/hub/picture"
)

// openPictures joins the scaler to `show` and to the slideshow.
func (h *hub) openPictures() {
	scaler := picture.NewScaler(h.ScaleCommand, func() []string { return h.hosted.PrivatePaths() })
	h.cards = picture.Cards{Rooms: h.fleet, Fetch: &h.fetch, Scaler: scaler}
	h.slideshow = &picture.Slideshow{Rooms: h.fleet, Scale: scaler.Scale, Log: h.Log}
}

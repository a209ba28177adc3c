package display

import (
	"time"
	"unicode"
)

const (
	// letterTime is about 170 words a minute: a card is read from across a room.
	letterTime = 60 * time.Millisecond
	glideTime  = 500 * time.Millisecond
	// endPause is how long the end of a card stays after it has been read, before it starts again.
	endPause = 4 * time.Second
)

// ReadingTime is how long the card takes to read, and so to scroll through once.
func (c *Card) ReadingTime() time.Duration {
	letters := 0
	for _, r := range c.Title + c.Text {
		switch {
		case r == '\n':
			letters += 8
		case ideographic(r) || unicode.Is(unicode.Hangul, r):
			letters += 3
		default:
			letters++
		}
	}
	return time.Duration(letters)*letterTime + endPause
}

// scroll is how far a long card has moved up. It moves by itself until a finger takes over.
type scroll struct {
	height, view int // of the page, and of what shows
	reading      time.Duration
	began        time.Time
	offset       int
	byHand       bool
}

// advance returns when the offset next changes. Text moves a third of the view at a time and then rests,
// which is easier to read than a crawl, and spares the processor.
func (s *scroll) advance(now time.Time, dragged int) time.Time {
	hidden := s.height - s.view
	s.byHand = s.byHand || dragged != 0 && hidden > 0
	if s.byHand || hidden <= 0 {
		s.offset = max(0, min(s.offset-dragged, hidden))
		return now.Add(time.Hour)
	}
	step, elapsed := max(1, s.view/3), now.Sub(s.began)%s.reading
	perPixel := (s.reading - endPause) / time.Duration(s.height)
	glide := min(glideTime, perPixel*time.Duration(step))
	for s.offset = 0; s.offset < hidden; s.offset = min(s.offset+step, hidden) {
		since := elapsed - perPixel*time.Duration(s.offset+2*step)
		if since < 0 {
			return now.Add(-since)
		}
		if since < glide {
			s.offset += int(float64(min(step, hidden-s.offset)) * smooth(0, 1, float64(since)/float64(glide)))
			return now.Add(awakeFrame)
		}
	}
	return now.Add(s.reading - elapsed)
}

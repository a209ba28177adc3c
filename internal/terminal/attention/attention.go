// Package attention decides who is in a room, from the faces in successive frames.
package attention

import (
	"maps"
	"slices"
	"time"

	"comstar/internal/platform/recognizer"
)

const (
	agreeing   = 3               // frames in a row, before anyone has arrived
	leaveAfter = 5 * time.Second // unseen, before they have left: people look away
)

// A Room's zero value is empty.
type Room struct {
	recent   [agreeing][]recognizer.Face // newest first
	lastSeen map[string]time.Time        // of those present
}

// See takes the faces of one new frame.
func (r *Room) See(faces []recognizer.Face, now time.Time) {
	copy(r.recent[1:], r.recent[:])
	r.recent[0] = faces
	if r.lastSeen == nil {
		r.lastSeen = map[string]time.Time{}
	}
	for _, face := range faces {
		if _, present := r.lastSeen[face.UserID]; face.UserID != recognizer.Stranger && (present || r.agreeOn(face.UserID)) {
			r.lastSeen[face.UserID] = now
		}
	}
	maps.DeleteFunc(r.lastSeen, func(_ string, seen time.Time) bool { return now.Sub(seen) >= leaveAfter })

	// A resident in profile goes unrecognised, so only a face too many is a stranger.
	named, heads := len(r.lastSeen), len(faces)
	if _, present := r.lastSeen[recognizer.Stranger]; present {
		named--
	} else {
		for _, frame := range r.recent {
			heads = min(heads, len(frame))
		}
	}
	if heads > named {
		r.lastSeen[recognizer.Stranger] = now
	}
}

func (r *Room) agreeOn(user string) bool {
	for _, frame := range r.recent {
		if !slices.ContainsFunc(frame, func(face recognizer.Face) bool { return face.UserID == user }) {
			return false
		}
	}
	return true
}

// Present lists the user ids in order. All who have no name share recognizer.Stranger.
func (r *Room) Present() []string { return slices.Sorted(maps.Keys(r.lastSeen)) }

// Interval is the time from one look to the next.
func (r *Room) Interval() time.Duration {
	if len(r.recent[0]) > 0 || len(r.lastSeen) > 0 {
		return time.Second / 3
	}
	return time.Second
}

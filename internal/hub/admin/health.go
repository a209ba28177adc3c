package admin

import (
	"context"
	"time"

	"comstar/internal/hub/status"
	"comstar/internal/protocol/health"
)

// RoomHealth is what is known of the room with this key.
func (s *Service) RoomHealth(room string) status.Room {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	state, trip, err := s.hub.Fleet.State(ctx, room)
	if err != nil {
		return status.Room{Parts: status.Report{health.Blame("link", err, "check its power and network")}}
	}
	return status.Room{Parts: append(status.Report{health.Good("link", "it answers")}, state.Parts...), Terminal: &state, Read: time.Now(), Trip: trip}
}

// HealthChanged returns a channel that closes when a room or a provider may have changed. Take it before reading them.
func (s *Service) HealthChanged() <-chan struct{} {
	changed := make(chan struct{})
	time.AfterFunc(time.Second, func() { close(changed) })
	return changed
}

package vision

import (
	"context"
	"maps"
	"slices"

	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
)

// Checks ask the server, and take a picture with each camera that the hub opens itself.
func (s *Service) Checks() []health.Check {
	if s.server == nil {
		return nil
	}
	checks := []health.Check{doctor.VisionServer(s.server)}
	for _, room := range slices.Sorted(maps.Keys(s.rooms.listed)) {
		source, part := s.rooms.listed[room], "camera "+room
		terminals := source.camera == nil && source.broken == nil
		if terminals && s.rooms.terminals.HasCamera(room) {
			continue // its terminal checks it
		}
		checks = append(checks, health.One(part, func(ctx context.Context) health.Finding {
			if terminals {
				return health.Fail(part, "no terminal in that room has a camera", "set vision.camera in that terminal's configuration")
			}
			frame, err := s.rooms.frame(ctx, room)
			if err != nil {
				return health.Blame(part, err, "check the camera's power and network, and its line under vision.cameras")
			}
			return health.Good(part, "took a live picture of %d bytes", len(frame.JPEG))
		}))
	}
	return checks
}

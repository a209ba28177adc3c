package vision

import (
	"context"
	"maps"
	"slices"

	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
)

// The names of findings. A camera's is followed by its room's key.
const (
	ServerPart = doctor.VisionPart
	CameraPart = "camera "
)

const cameraFix = "check the camera's power and network, and its line under vision.cameras"

// Known reports on each camera that the hub opens itself, from its last use. One that has had none has no finding.
func (s *Service) Known() (found []health.Finding) {
	if s.server == nil {
		return nil
	}
	for _, room := range slices.Sorted(maps.Keys(s.rooms.listed)) {
		if last := s.rooms.listed[room].last.Load(); last != nil {
			found = append(found, *last)
		}
	}
	return found
}

// note keeps the outcome of a picture, for Known.
func (r *rooms) note(room string, err error) {
	found := health.Good(CameraPart+room, "its last picture was good")
	if err != nil {
		found = health.Blame(found.Part, err, cameraFix)
	}
	if old := r.listed[room].last.Swap(&found); r.onChange != nil && (old == nil || *old != found) {
		r.onChange()
	}
}

// OnChange has the function, which must not block, told when Known changes. Use it before the first call.
func (s *Service) OnChange(tell func()) {
	if s.server != nil {
		s.rooms.onChange = tell
	}
}

// Checks ask the server, and take a picture with each camera that the hub opens itself.
func (s *Service) Checks() []health.Check {
	if s.server == nil {
		return nil
	}
	checks := []health.Check{doctor.VisionServer(s.server).Routinely()}
	for _, room := range slices.Sorted(maps.Keys(s.rooms.listed)) {
		source, part := s.rooms.listed[room], CameraPart+room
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
				return health.Blame(part, err, cameraFix)
			}
			return health.Good(part, "took a live picture of %d bytes", len(frame.JPEG))
		}))
	}
	return checks
}

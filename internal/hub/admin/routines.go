package admin

import (
	"context"

	"comstar/internal/hub/routine"
)

// Routines lists each routine with its next and latest firings.
func (s *Service) Routines() []routine.Status { return s.hub.Routines.List() }

// RunRoutine fires a routine now, with its own user's access, and waits for its outcome.
func (s *Service) RunRoutine(ctx context.Context, trial routine.Trial) (routine.Firing, error) {
	return s.hub.Routines.Try(ctx, trial)
}

package ctl

import (
	"fmt"
	"time"

	"comstar/internal/hub/operator"
	"comstar/internal/hub/routine"
	"comstar/internal/platform/cli"
)

func (h Hub) ListRoutines(format cli.Listing) error {
	return list(h, format, operator.Routines, "ROUTINE\tWHEN\tROOM\tUSER\tDOES\tNEXT\tLAST\tOUTCOME", func(s routine.Status) []string {
		var last routine.Firing
		if len(s.Firings) > 0 {
			last = s.Firings[0]
		}
		outcome := last.String()
		if s.Obstacle != "" {
			outcome = "cannot run: " + s.Obstacle
		}
		return []string{s.Name, s.Trigger, s.Room, s.User, s.Action, inRoom(s.Next), inRoom(last.At), outcome}
	})
}

// inRoom keeps the room's offset, since a routine's times are written in it.
func inRoom(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2006-01-02 15:04 -07:00")
}

func (h Hub) RunRoutine(trial routine.Trial) error {
	h.Hintf("Running %s…", trial.Name)
	firing, err := operator.RunRoutine.Send(h.Ctx, h.Data, trial)
	if err != nil {
		return err
	}
	if firing.Outcome.Failed() {
		return fmt.Errorf("%s failed with %s", trial.Name, cli.Printable(firing.String()))
	}
	_, err = fmt.Fprintln(h.Out, firing)
	return err
}

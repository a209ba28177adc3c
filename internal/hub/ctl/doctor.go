package ctl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
)

// answerLimit is how long a hub has to show that it is not stuck.
const answerLimit = 5 * time.Second

// Doctor prints the running hub's checks, or those that need no hub. The configuration file is optional.
func (h Hub) Doctor(file string, format cli.Listing) error {
	return doctor.Report(h.Env, format, func() []health.Finding { return h.runChecks(file) })
}

func (h Hub) runChecks(file string) []health.Finding {
	// The clock is read here, since the hub's sandbox may forbid asking whether it is set.
	local := []health.Finding{doctor.Clock(time.Now(), doctor.ClockSynced())}
	loaded, mistakes := h.loadConfig(file)
	if file != "" {
		local = append(local, doctor.Config(file, loaded.Warnings, mistakes)...)
	}
	found, err := h.askHub()
	if err == nil {
		local = slices.DeleteFunc(local, func(f health.Finding) bool {
			return slices.ContainsFunc(found, func(same health.Finding) bool {
				same.Since = f.Since
				return same == f
			})
		})
		return slices.Insert(found, min(1, len(found)), local...)
	}
	down := health.Blame("hub", err, "restart it, as with `systemctl restart comstar`")
	if errors.Is(err, context.DeadlineExceeded) {
		down = health.Fail("hub", "it is running, but does not answer", "restart it, as with `systemctl restart comstar`")
	}
	checks := append(hosted.NodeChecks(loaded.Hosted), doctor.HubFolder(h.Data))
	return slices.Concat([]health.Finding{down}, local, health.Run(h.Ctx, admin.CheckLimit, checks))
}

func (h Hub) askHub() ([]health.Finding, error) {
	soon, cancel := context.WithTimeout(h.Ctx, answerLimit)
	defer cancel()
	terminals, err := operator.Terminals.Send(soon, h.Data, operator.None{})
	if err != nil {
		return nil, err
	}
	rounds := time.Duration(len(terminals)/health.AtOnce + 2)
	ctx, cancel := context.WithTimeout(h.Ctx, rounds*(admin.CheckLimit+health.Grace))
	defer cancel()
	return operator.Doctor.Send(ctx, h.Data, operator.None{})
}

func (h Hub) Logs(in admin.RoomLog) error {
	ctx, cancel := context.WithTimeout(h.Ctx, admin.CheckLimit+answerLimit)
	defer cancel()
	log, err := operator.Logs.Send(ctx, h.Data, in)
	if err != nil {
		return printable(err)
	}
	for _, line := range log.Lines {
		if _, err := fmt.Fprintln(h.Out, cli.Printable(line)); err != nil {
			return err
		}
	}
	return nil
}

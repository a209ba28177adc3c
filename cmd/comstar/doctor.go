package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/config"
	"comstar/internal/hub/operator"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
)

// hubAnswers is how long a hub has to show that it is not stuck.
const hubAnswers = 5 * time.Second

type doctorCommand struct {
	dataFlag
	Config string `help:"An agent.yaml to check; a running hub checks its own." type:"path" placeholder:"FILE"`
	cli.Listing
}

func (c *doctorCommand) Run(env *cli.Env) error {
	return doctor.Report(env, c.Listing, func() []health.Finding { return c.examine(env.Ctx) })
}

func (c *doctorCommand) examine(ctx context.Context) []health.Finding {
	// The clock is read here, since the hub's sandbox may forbid asking whether it is set.
	local := []health.Finding{doctor.Clock(time.Now(), doctor.ClockSynced())}
	loaded, mistakes := config.Load(c.Config)
	if c.Config != "" {
		local = append(local, doctor.Config(c.Config, loaded.Warnings, mistakes)...)
	}
	found, err := c.askHub(ctx)
	if err == nil {
		local = slices.DeleteFunc(local, func(f health.Finding) bool { return slices.Contains(found, f) })
		return slices.Insert(found, min(1, len(found)), local...)
	}
	down := health.Blame("hub", err, "restart it, as with `systemctl restart comstar`")
	if errors.Is(err, context.DeadlineExceeded) {
		down = health.Fail("hub", "it is running, but does not answer", "restart it, as with `systemctl restart comstar`")
	}
	checks := append(hosted.NodeChecks(loaded.Hosted), doctor.HubFolder(c.Data))
	return slices.Concat([]health.Finding{down}, local, health.Run(ctx, admin.CheckLimit, checks))
}

func (c *doctorCommand) askHub(ctx context.Context) ([]health.Finding, error) {
	soon, cancel := context.WithTimeout(ctx, hubAnswers)
	defer cancel()
	terminals, err := operator.Terminals.Send(soon, c.Data, operator.None{})
	if err != nil {
		return nil, err
	}
	rounds := time.Duration(len(terminals)/health.AtOnce + 2)
	ctx, cancel = context.WithTimeout(ctx, rounds*(admin.CheckLimit+health.Grace))
	defer cancel()
	return operator.Doctor.Send(ctx, c.Data, operator.None{})
}

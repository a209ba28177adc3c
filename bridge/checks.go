package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"comstar/internal/build"
	"comstar/internal/mcp/hosted"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

const (
	maxExaminations = 4 // at once
	maxSkew         = 5 * time.Second
)

// examine serves terminal.DoctorRoute.
func (b *bridge) examine(ctx context.Context, _ none) (terminal.DoctorReport, error) {
	defer b.examinations.Add(-1)
	if b.examinations.Add(1) > maxExaminations {
		return terminal.DoctorReport{}, errors.New("four doctors are checking it already; try again shortly")
	}
	checks := slices.Concat([]health.Check{
		health.One("link", b.checkLink),
		{Part: "config", Run: func(context.Context) []health.Finding { return checkConfigFile(b.configFile) }},
		doctor.Folder(b.data, identityFile, ticketFile),
		health.One("clock", b.checkClock),
		{Part: "update", Run: b.updates.Findings},
	}, b.partChecks(), b.services.DeviceChecks())
	return terminal.DoctorReport{Version: build.Version, Parts: health.Run(ctx, terminal.CheckLimit, checks)}, nil
}

// Examine serves /control/doctor.
func (b *bridge) Examine(ctx context.Context) (json.RawMessage, error) {
	exam, err := b.examine(ctx, none{})
	if err != nil {
		return nil, err
	}
	return json.Marshal(exam)
}

// partChecks are those that are the same whether the bridge is running or only opened.
func (b *bridge) partChecks() []health.Check {
	checks := []health.Check{
		health.One("speaker", b.checkSpeaker), health.One("microphone", b.checkMic), health.One("screen", b.checkScreen),
		health.One("wake word", b.checkWord),
		{Part: "settings", Run: func(context.Context) []health.Finding { return b.settingsPart() }},
		{Part: "power", Run: func(context.Context) []health.Finding {
			b.power.look()
			return append(b.pinsPart(), b.power.part()...)
		}},
	}
	if b.config.Vision.Camera != "" {
		checks = append(checks, health.One("camera", b.checkCamera))
	}
	if b.config.Vision.URL != "" {
		checks = append(checks, health.Check{Part: "vision server", Run: func(ctx context.Context) []health.Finding {
			server := recognizer.New(b.config.Vision.Config)
			defer server.Close()
			return doctor.VisionServer(server).Run(ctx)
		}})
	}
	return slices.Concat(checks, hosted.NodeChecks(b.config.Hosted), b.providers.hosted.Checks())
}

func checkConfigFile(path string) []health.Finding {
	_, report := readConfig(path)
	return doctor.Config(path, report.Warnings, report.Err())
}

// checkLink sends nothing, since the tunnel drops a link that has been silent for five seconds.
func (b *bridge) checkLink(context.Context) health.Finding {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.link.online && b.identity.Pairing != nil:
		return health.Good("link", "online as %s", b.identity.Pairing.Room)
	case b.identity.Pairing == nil && b.link.ticket.problem == "":
		return notPaired()
	}
	return linkDown(cmp.Or(b.link.problem, b.link.ticket.problem, "still dialling"))
}

func notPaired() health.Finding {
	return health.Fail("link", "not paired", "run `comstar invite ROOM` on the hub, then `comstar-bridge pair TICKET` here")
}

func linkDown(problem string) health.Finding {
	return health.Explain("link", problem, "check the network, and that `comstar serve` is running")
}

func (b *bridge) checkClock(context.Context) health.Finding {
	var clock hubClock
	b.locked(func() { clock = b.clock })
	offset, _, _ := clock.read(nil)
	switch {
	case clock.at.IsZero():
		return doctor.Clock(time.Now(), doctor.ClockSynced())
	case offset.Abs() > maxSkew:
		return health.Warn("clock", fmt.Sprintf("%s off the hub's, which the screen follows; the log and certificate checks do not", offset.Abs()), doctor.ClockFix)
	}
	return health.Good("clock", "within %s of the hub's", maxSkew)
}

package bridge

import (
	"context"
	"net/http"
	"sync"

	"comstar/internal/build"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/media"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/screen"
	"comstar/internal/terminal/speaker"
	"comstar/internal/terminal/timer"
)

// hubRoutes is all that the hub can reach through the tunnel. The routes that carry a client's
// own bytes are charged to the budget; alerts, speech and the hub's own questions never wait for it.
func (b *bridge) hubRoutes() http.Handler {
	mux := http.NewServeMux()
	b.toolRoutes(mux)
	terminal.HelloRoute.Handle(mux, func(_ context.Context, hello terminal.Hello) (terminal.Welcome, error) {
		b.room.Show(func(s *room.State) {
			s.Clock.Set(hello.Time)
			s.Clock.ExpectChange(hello.OffsetChange)
		})
		capabilities := terminal.Capabilities{Camera: b.config.Vision.Camera != "", Providers: b.providers.describe()}
		if b.services != nil {
			b.services.Describe(&capabilities)
		}
		b.link.Rename(hello.Room)
		b.updates.Reconnected()
		return terminal.Welcome{
			Room: hello.Room, Version: build.Version, Capabilities: capabilities, Alerting: len(b.alerts.FromHub()) > 0,
			TimeZone: b.setup.Values().ZoneName(), CallStreams: true,
		}, nil
	})
	b.serviceRoutes(mux)
	terminal.StateRoute.Handle(mux, b.state)
	terminal.DoctorRoute.Handle(mux, b.doctor)
	terminal.SettingsRoute.Handle(mux, b.setup.Describe)
	terminal.ChangeSettingsRoute.Handle(mux, b.setup.Change)
	terminal.MicLevelRoute.Handle(mux, b.listener.Level)
	terminal.RecheckRoute.Handle(mux, b.recheck)
	terminal.LogRoute.Handle(mux, b.recent.tail)
	terminal.AlertsRoute.Handle(mux, b.alerts.Replace)
	terminal.UpdateRoute.Handle(mux, b.updates.Step)
	terminal.SpeakRoute.Handle(mux, b.speaker.Speak)
	terminal.MediaRoute.Handle(mux, b.player.Take)
	terminal.ListenRoute.Handle(mux, b.listener.Listen)
	terminal.PauseRoute.Handle(mux, b.listener.Pause)
	terminal.CaptionRoute.Handle(mux, b.screen.Caption)
	terminal.PoseRoute.Handle(mux, b.questions.Pose)
	terminal.ChoiceRoute.Handle(mux, b.questions.Choice)
	terminal.TakeDownRoute.Handle(mux, b.questions.Withdraw)
	terminal.SlideRoute.Handle(mux, b.screen.ShowSlide)
	terminal.FrameRoute.Handle(mux, b.camera.Frame)
	mux.HandleFunc("GET "+terminal.EventsPath, b.serveEvents)
	mux.Handle(terminal.MCPPath+"{alias}", b.providers.handler(true))
	mux.Handle(terminal.CallPath+"{alias}", b.providers.handler(false))
	account := b.providers.budget
	routes := http.NewServeMux()
	routes.Handle("/", mux)
	routes.Handle(terminal.MCPPath, charged(account, mux))
	routes.Handle(terminal.CallPath, charged(account, mux))
	routes.Handle(terminal.RunRoute.Path, charged(account, readInBudget(runCopies, mux)))
	return routes
}

// tools is client.terminal. Together, these parts are a terminal.Room.
func (b *bridge) tools() tool.Set {
	return recoverTools(b.log, terminal.Tools(struct {
		*room.Room
		*listen.Listener
		*speaker.Speaker
		*screen.Screen
		*timer.Keeper
		*media.Player
	}{b.room, b.listener, b.speaker, b.screen, b.timers, b.player}))
}

func (b *bridge) serveEvents(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has(terminal.Changed) {
		ctx, cancel := context.WithCancel(r.Context())
		var watching sync.WaitGroup
		defer watching.Wait()
		defer cancel()
		watching.Go(func() { b.noteChanges(ctx) })
		watching.Go(func() { b.screen.NoteFrames(ctx) })
	}
	b.room.Events.Serve(w, r, func() <-chan struct{} {
		_, changed := b.providers.router.Providers()
		return changed
	})
}

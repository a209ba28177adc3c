// Package bridge starts, wires and stops the parts of a terminal, which are under
// internal/terminal and share a room.Room. [Pair] once, then [Run].
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	device "comstar/internal/platform/camera"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/doctor"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/origin"
	"comstar/internal/platform/panics"
	"comstar/internal/platform/pins"
	"comstar/internal/platform/recognizer"
	"comstar/internal/platform/watchdog"
	"comstar/internal/service"
	"comstar/internal/terminal/alert"
	"comstar/internal/terminal/buttons"
	"comstar/internal/terminal/camera"
	"comstar/internal/terminal/checks"
	"comstar/internal/terminal/input"
	"comstar/internal/terminal/link"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/media"
	"comstar/internal/terminal/question"
	"comstar/internal/terminal/restart"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/screen"
	"comstar/internal/terminal/setup"
	"comstar/internal/terminal/speaker"
	"comstar/internal/terminal/timer"
	"comstar/internal/terminal/update"
	"comstar/tunnel"
)

// Options are the flags of `comstar-bridge run`. The devices' names are those
// of audio.Config and display.Config.
type Options struct {
	Data    string // the data folder
	Config  string // a YAML file; optional
	Control string // a loopback HOST:PORT
	Audio   string
	Speaker string
	Mic     string
	Display string
	Log     *slog.Logger
	// Updates is set by comstar-bridge. Any other program leaves it nil, and is never replaced.
	Updates *update.Receiver
	// Restarts is likewise, since it takes the process's crash output.
	Restarts *restart.Keeper
}

const lockFile = "bridge.lock"

type bridge struct {
	data, configFile string
	config           config
	log              *slog.Logger
	recent           *recentLog
	updates          *update.Receiver
	restarts         *restart.Keeper
	doctors          atomic.Int32 // checks under way

	audio     *audio.System
	display   *display.Screen
	vision    *recognizer.Client // nil with no vision server
	providers providers
	services  *service.Runtime // nil with no services

	room     *room.Room
	setup    *setup.Keeper
	screen   *screen.Screen
	speaker  *speaker.Speaker
	player   *media.Player
	listener *listen.Listener
	camera   *camera.Camera
	alerts   *alert.Alerts
	timers   *timer.Keeper
	link     *link.Link
	panel    *buttons.Panel
	devices  checks.Devices
	power    *checks.Power

	input     *input.Devices
	questions *question.Board
	lastTap   atomic.Pointer[time.Time]
}

// Pair redeems a ticket, stores the keys in the data folder, and returns the room's name.
// A running bridge notices by itself. After a failure it may be called again with the same ticket.
func Pair(ctx context.Context, dir, ticketText string) (room string, _ error) {
	return link.Pair(ctx, dir, ticketText)
}

// Run runs the terminal, paired or not, until ctx ends.
func Run(ctx context.Context, options Options) error {
	recent := &recentLog{}
	options.Log = recent.beside(cmp.Or(options.Log, slog.Default()))
	config, err := loadConfig(options.Config, options.Log)
	if err != nil {
		return err
	}
	lock, err := datadir.Lock(options.Data, lockFile)
	if errors.Is(err, datadir.ErrLocked) {
		return fmt.Errorf("another bridge is already running on %s; stop it, or give this one its own --data", options.Data)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	listener, err := listenControl(options.Control)
	if err != nil {
		return err
	}
	defer listener.Close()
	b, err := open(options, config)
	if err != nil {
		return err
	}
	defer b.close()
	b.recent = recent
	if err := b.allowCode(options); err != nil {
		return err
	}

	routes := b.hubRoutes()
	b.link.Serve = func(hub *tunnel.Link) { serve(hub.Context(), hub, routes, b.log) }
	var parts sync.WaitGroup
	parts.Go(func() { b.link.Run(ctx) })
	parts.Go(func() { b.reciteCode(ctx) })
	parts.Go(func() { b.screen.Run(ctx) })
	parts.Go(func() { b.alerts.Run(ctx) })
	parts.Go(func() { b.timers.Run(ctx) })
	parts.Go(func() { b.setup.Run(ctx) })
	parts.Go(func() { b.listener.Run(ctx) })
	parts.Go(func() { b.player.Run(ctx) })
	parts.Go(func() { b.camera.Run(ctx) })
	parts.Go(func() { b.power.Run(ctx, b.log) })
	parts.Go(func() { b.restarts.Run(ctx, b.trueTime) })
	parts.Go(func() { b.panel.Run(ctx) })
	parts.Go(func() { b.runInput(ctx) })
	parts.Go(func() { serve(ctx, listener, control.Handler(b), b.log) })
	url := "http://" + listener.Addr().String()
	// The status takes the state's lock, and answers 200 whatever device or hub is missing.
	health := func(ctx context.Context) error { return watchdog.Answers(ctx, url+"/control/status") }
	parts.Go(func() { watchdog.Feed(ctx, b.log, health) })
	b.log.Info("bridge ready", "control", url, "data", options.Data)
	parts.Wait()
	return nil
}

func newBridge(options Options, config config) *bridge {
	r := &room.Room{Data: options.Data, Log: options.Log}
	root := os.DirFS("/")
	if options.Restarts != nil {
		root = options.Restarts.Root
	}
	return &bridge{
		data: options.Data, config: config, configFile: options.Config, log: options.Log, updates: options.Updates,
		room: r, link: &link.Link{Room: r, Log: options.Log}, alerts: &alert.Alerts{Room: r, Log: options.Log},
		power: &checks.Power{Sys: os.DirFS("/sys")}, restarts: options.Restarts, providers: providers{private: options.Restarts.Private()},
		setup: &setup.Keeper{
			Room: r, File: config.values(options), Backend: cmp.Or(options.Audio, config.Audio.Backend, "auto"), Log: options.Log,
		},
		timers: &timer.Keeper{Room: r, Root: root, Synced: doctor.ClockSynced, Log: options.Log},
	}
}

func open(options Options, config config) (*bridge, error) {
	b := newBridge(options, config)
	for _, restore := range []func() error{b.room.Restore, b.link.Restore, b.alerts.Restore, b.timers.Restore, b.setup.Restore} {
		if err := restore(); err != nil {
			return nil, err
		}
	}
	return b, b.openParts(options)
}

// openParts leaves nothing open if it fails.
func (b *bridge) openParts(options Options) (err error) {
	config := &b.config
	settings, values := b.room.Snapshot().Settings, b.setup.Values()
	b.display, err = display.Open(display.Config{
		Device: cmp.Or(options.Display, config.Screen.Device, "auto"), Rotate: values.Rotate,
		Width: config.Screen.Width, Height: config.Screen.Height, Log: b.log,
	})
	if err != nil {
		return err
	}
	b.audio, err = audio.Open(audio.Config{
		Backend: b.setup.Backend, Speaker: values.Speaker, Mic: values.Mic,
		Volume: (*audio.Volume)(settings.Volume), MicMuted: settings.MicMuted, Log: b.log,
	})
	if err != nil {
		return errors.Join(err, b.display.Close())
	}
	if err := b.openProviders(); err != nil {
		return errors.Join(err, b.audio.Close(), b.display.Close())
	}
	b.wire()
	b.wireInput(cmp.Or(options.Display, config.Screen.Device), cmp.Or(options.Audio, config.Audio.Backend))
	if err := b.openServices(); err != nil {
		b.close()
		return err
	}
	return nil
}

// wire gives the parts their devices, which are open by now.
func (b *bridge) wire() {
	c := &b.config
	b.listener = &listen.Listener{Room: b.room, Audio: b.audio, Wake: b.setup.Values().Wake, Log: b.log}
	b.screen = &screen.Screen{
		Room: b.room, Display: b.display, Hour12: c.Screen.Hour12,
		NoticeFile: c.NoticeFile, Captions: c.Screen.Captions, WakeWord: b.listener.WakeWord,
	}
	b.room.Draw, b.room.MuteMic, b.alerts.Audio = b.screen.Draw, b.audio.SetMicMuted, b.audio
	b.timers.Audio = b.audio
	b.setup.Audio, b.setup.Display, b.setup.Listener = b.audio, b.display, b.listener
	b.display.KeepSignal(b.audio.NeedsHDMI)
	b.speaker = &speaker.Speaker{Room: b.room, Audio: b.audio, Display: b.display}
	b.player = &media.Player{Room: b.room, Audio: b.audio}
	b.panel = &buttons.Panel{Config: c.Pins, Find: pins.ByName, Room: b.room, Speaker: b.speaker, Listener: b.listener, Log: b.log}
	b.devices = checks.Devices{Audio: b.audio, Screen: b.screen, Listener: b.listener}
	b.camera = &camera.Camera{Room: b.room, Log: b.log}
	if c.Vision.Camera != "" {
		b.camera.Source, _ = device.Open(c.Vision.Camera, b.log) // checked with the configuration
	}
	if c.Vision.URL != "" {
		b.vision = recognizer.New(c.Vision.Config)
		b.camera.Recognize = b.vision.Faces
	}
}

func (b *bridge) close() {
	if b.services != nil {
		b.services.Close()
	}
	b.providers.hosted.Close()
	if b.camera.Source != nil {
		b.camera.Source.Close()
	}
	if b.vision != nil {
		b.vision.Close()
	}
	if err := errors.Join(b.audio.Close(), b.display.Close()); err != nil {
		b.log.Warn("a device did not close cleanly", "why", err)
	}
}

func listenControl(address string) (net.Listener, error) {
	if err := checkControl(address); err != nil {
		return nil, err
	}
	listener, err := machine.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen for /control: %w; choose another --control", err)
	}
	return listener, nil
}

// serve returns once ctx or the listener has ended, and every handler has returned.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) {
	ctx, cancel := context.WithCancel(ctx)
	var conns sync.WaitGroup
	handler = panics.Handler(handler, log)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conns.Add(1) // for a handler that takes its connection over
			defer conns.Done()
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				conns.Add(1)
			case http.StateClosed, http.StateHijacked:
				conns.Done()
			}
		},
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener)
	cancel()
	conns.Wait()
}

func checkControl(address string) error {
	if host, _, _ := net.SplitHostPort(address); !origin.Loopback(host) {
		return hint.Add(fmt.Errorf("--control %q is not a loopback address, and the routes have no login", address),
			"use one such as 127.0.0.1:8776")
	}
	return nil
}

// Package bridge is the terminal: one state, changed by the hub's tools, the
// /control routes and the buttons, and shown on the screen and the LED.
// [Pair] once, then [Run].
package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/origin"
	"comstar/internal/platform/pins"
	"comstar/internal/platform/watchdog"
	"comstar/internal/terminal/update"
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

	var parts sync.WaitGroup
	parts.Go(func() { b.stayLinked(ctx) })
	parts.Go(func() { b.keepScreenCurrent(ctx) })
	parts.Go(func() { b.soundAlerts(ctx) })
	parts.Go(func() { b.awaitWakeWord(ctx) })
	parts.Go(func() { b.watchRoom(ctx) })
	parts.Go(func() { b.power.watch(ctx, b.log) })
	parts.Go(func() { b.runPins(ctx, pins.ByName) })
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
	return &bridge{
		data: options.Data, config: config, configFile: options.Config, log: options.Log, updates: options.Updates,
		power: &powerWatch{sys: os.DirFS("/sys")}, events: eventQueue{run: rand.Text()},
	}
}

func open(options Options, config config) (b *bridge, err error) {
	b = newBridge(options, config)
	if err = b.restoreSettings(); err != nil {
		return nil, err
	}
	if err = b.restoreIdentity(); err != nil {
		return nil, err
	}
	if err = b.restoreAlerts(); err != nil {
		return nil, err
	}
	if err = b.openParts(options); err != nil {
		return nil, err
	}
	return b, nil
}

// openParts leaves nothing open if it fails.
func (b *bridge) openParts(options Options) (err error) {
	config := &b.config
	device := cmp.Or(options.Display, config.Screen.Device, "auto")
	b.screenOff = device == "off"
	b.screen, err = display.Open(display.Config{
		Device: device, Rotate: config.Screen.Rotate,
		Width: config.Screen.Width, Height: config.Screen.Height, Log: b.log,
	})
	if err != nil {
		return err
	}
	b.audio, err = audio.Open(audio.Config{
		Backend: cmp.Or(options.Audio, config.Audio.Backend, "auto"),
		Speaker: cmp.Or(options.Speaker, config.Audio.Speaker), Mic: cmp.Or(options.Mic, config.Audio.Mic),
		Volume: (*audio.Volume)(b.settings.Volume), MicMuted: b.settings.MicMuted, Log: b.log,
	})
	if err != nil {
		return errors.Join(err, b.screen.Close())
	}
	if err := b.openProviders(); err != nil {
		return errors.Join(err, b.audio.Close(), b.screen.Close())
	}
	if err = b.openServices(); err != nil {
		b.close()
	}
	return err
}

func (b *bridge) close() {
	if b.services != nil {
		b.services.Close()
	}
	b.providers.close()
	if err := errors.Join(b.audio.Close(), b.screen.Close()); err != nil {
		b.log.Warn("a device did not close cleanly", "why", err)
	}
}

func listenControl(address string) (net.Listener, error) {
	if err := checkControl(address); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen for /control: %w; choose another --control", err)
	}
	return listener, nil
}

// serve returns once ctx or the listener has ended, and every handler has returned.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) {
	ctx, cancel := context.WithCancel(ctx)
	var conns sync.WaitGroup
	server := &http.Server{
		Handler:           recoverHandler(handler, log),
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
		return fmt.Errorf("--control %q is not a loopback address, and the routes have no login; use one such as 127.0.0.1:8776", address)
	}
	return nil
}

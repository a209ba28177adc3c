package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"comstar/audio"
	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/link"
	"comstar/internal/terminal/room"
)

const restartFix = "restart it, as with `systemctl restart comstar-bridge`"

// Doctor checks each part for `comstar-bridge doctor`. It asks the bridge at options.Control,
// and if none is running, opens the devices itself. It leaves the data folder as it was.
func Doctor(ctx context.Context, options Options) []health.Finding {
	if err := checkControl(options.Control); err != nil {
		return []health.Finding{health.Blame("bridge", err, "")}
	}
	found, running := askBridge(ctx, options.Control)
	if !running {
		return checkStopped(ctx, options)
	}
	if options.Config != "" {
		reported := func(f health.Finding) bool { return slices.Contains(found, f) }
		found = append(found, slices.DeleteFunc(checkConfigFile(options.Config), reported)...)
	}
	return found
}

func askBridge(ctx context.Context, address string) (_ []health.Finding, running bool) {
	ctx, cancel := context.WithTimeout(ctx, terminal.CheckLimit+5*time.Second)
	defer cancel()
	failed := func(detail, fix string) ([]health.Finding, bool) {
		return []health.Finding{health.Fail("bridge", detail, fix)}, true
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/control/doctor", nil)
	if err != nil {
		return failed(err.Error(), "give `--control` as HOST:PORT")
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return nil, false
	} else if err != nil {
		return failed(fmt.Sprintf("no answer at %s: %s", address, err), restartFix)
	}
	defer response.Body.Close()
	var report terminal.DoctorReport
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&report)
	switch {
	case response.StatusCode == http.StatusServiceUnavailable:
		return failed("other doctors are checking it", "try again shortly")
	case response.StatusCode != http.StatusOK || err != nil || len(report.Parts) == 0:
		return failed("what listens at "+address+" is an older bridge, or another program",
			"name the bridge's address with `--control`, or upgrade and "+restartFix)
	}
	return append([]health.Finding{health.Good("bridge", "%s is running at %s", report.Version, address)}, report.Parts...), true
}

// checkStopped holds the folder's lock, so no bridge has or takes the link that it tries.
func checkStopped(ctx context.Context, options Options) []health.Finding {
	// Read-only, since root must not make a lock file that the service cannot open.
	lock := flock.New(filepath.Join(options.Data, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	switch locked, err := lock.TryLock(); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return []health.Finding{health.Fail("data folder", err.Error(), "run this as the bridge's user, or name its folder with `--data`")}
	case !locked:
		detail := fmt.Sprintf("one is running on %s, but not at %s", options.Data, options.Control)
		return []health.Finding{health.Fail("bridge", detail, "give this the same `--control` as that bridge")}
	}
	config, report := readConfig(options.Config)
	found := append([]health.Finding{
		health.Warn("bridge", "none is running, so this opened the devices itself",
			"start it with `comstar-bridge run` or `systemctl start comstar-bridge`"),
		doctor.Clock(time.Now(), doctor.ClockSynced()),
	}, doctor.Config(options.Config, report.Warnings, report.Err())...)
	checks := []health.Check{
		doctor.Folder(options.Data, link.IdentityFile, link.TicketFile, link.CodeFile),
		health.One("link", func(ctx context.Context) health.Finding { return link.Try(ctx, options.Data) }),
	}
	if report.Err() != nil {
		found[0].Detail = "none is running, and the devices wait for a usable configuration"
	} else if b, release, err := borrowDevices(ctx, options, config); err != nil {
		found = append(found, health.Blame("devices", err, "fix that, since the bridge will not start either"))
	} else {
		defer release()
		checks = append(checks, b.partChecks()...)
	}
	found = append(found, health.Run(ctx, terminal.CheckLimit, checks)...)
	if len(config.MCP.Services) > 0 {
		found = append(found, health.Warn("services", "not checked, since starting one may move its device",
			"start the bridge, and run this again"))
	}
	return found
}

// borrowDevices opens a bridge with no link and no services, on a folder of its own.
func borrowDevices(ctx context.Context, options Options, config config) (_ *bridge, release func(), _ error) {
	saved, damaged, err := room.LoadSettings(options.Data)
	if err != nil {
		return nil, nil, err // so the microphone may be muted
	}
	data := options.Data
	options.Data, err = os.MkdirTemp("", "comstar-doctor-")
	if err != nil {
		return nil, nil, err
	}
	options.Log, config.MCP.Services = slog.New(slog.DiscardHandler), nil
	b := newBridge(options, config)
	b.providers.private = []string{data}
	b.room.Update(func(s *room.State) { s.MicMuted, s.SettingsDamaged = saved.MicMuted, damaged })
	if err = b.setup.Load(data); err == nil {
		err = b.openParts(options)
	}
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(b.data))
	}
	if saved.Volume != nil && b.audio.Status().Speaker.Backend != "pulse" { // a server's sink has its own, which is left alone
		_ = b.audio.SetVolume(audio.Volume(*saved.Volume)) // the speaker's check reports a missing one
	}
	b.panel.Probe()
	ctx, cancel := context.WithCancel(ctx)
	var spotting sync.WaitGroup
	spotting.Go(func() { b.listener.Spot(ctx, func(int64) {}) })
	return b, func() {
		cancel()
		spotting.Wait()
		b.close()
		_ = os.RemoveAll(b.data)
	}, nil
}

// Package watchdog tells systemd that a program is ready, and that it stays well.
package watchdog

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"

	"comstar/internal/platform/machine"
	"comstar/internal/platform/wakeup"

	"github.com/coreos/go-systemd/v22/daemon"
)

// Feed reports readiness, then feeds the watchdog each time check passes, until
// ctx ends. Where there is no watchdog it returns at once.
func Feed(ctx context.Context, log *slog.Logger, check func(context.Context) error) {
	notify := func(state string) {
		if _, err := daemon.SdNotify(false, state); err != nil {
			log.Warn("could not notify systemd", "state", state, "why", err)
		}
	}
	notify(daemon.SdNotifyReady)
	limit, _ := daemon.SdWatchdogEnabled(false)
	for limit > 0 {
		attempt, cancel := context.WithTimeout(ctx, limit/3)
		err := check(attempt)
		cancel()
		if err == nil {
			notify(daemon.SdNotifyWatchdog)
		} else if ctx.Err() == nil {
			log.Error("the health check failed; if this lasts, systemd restarts the program", "why", err)
		}
		if !wakeup.Sleep(ctx, limit/6) {
			return
		}
	}
}

// Answers checks that the program's own listener accepts a new connection and answers 200.
func Answers(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// Its certificate names the host as others know it, and nothing secret is sent.
	transport := &http.Transport{DialContext: machine.Dialer(0), DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("ask %s: %w", url, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}

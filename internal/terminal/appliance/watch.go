//go:build unix

package appliance

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
)

// The status file is written at most statusBurst times in a row, and then once in statusPause.
const (
	lookPause   = 5 * time.Second
	settleLimit = 30 * time.Second // what passes by itself at each start is not worth a write
	statusBurst = 10
	statusPause = 30 * time.Minute
)

const connected = "and connected to the hub."

// link is that part of the bridge's /control/status.
type link struct {
	State  string `json:"state"`
	Room   string `json:"room"`
	Advice string `json:"advice"`
}

func (a *appliance) watch(ctx context.Context) {
	writes := rate.NewLimiter(rate.Every(statusPause), statusBurst)
	var shown, written string
	settle := time.After(settleLimit)
	_ = a.withCard(ctx, "ro", func(dir string) error {
		old, err := yamlfile.Read(filepath.Join(dir, card.StatusName))
		written = strings.TrimSuffix(strings.ReplaceAll(string(old), "\r\n", "\n"), "\n")
		return err
	})
	for ctx.Err() == nil {
		a.forgetWPA3Demand()
		notice, status := a.look(ctx)
		if ctx.Err() != nil {
			return
		}
		notice += "\n"
		if notice != shown && datadir.Replace(a.path(noticeFile), []byte(notice), 0o644) == nil {
			shown = notice
		}
		if len(a.mistakes) > 0 || strings.Contains(status, connected) {
			settle = nil
		}
		if settle == nil && status != written && writes.Allow() {
			a.log.Info("status", "now", regexp.MustCompile(`\d{3}-\d{3}-\d{3}`).ReplaceAllString(status, "CODE"))
			if err := a.writeStatus(ctx, status); err != nil {
				a.log.Warn("the status is not on the card", "why", err)
			} else {
				written = status
			}
		}
		select {
		case <-time.After(lookPause):
		case <-settle:
			settle = nil
		case <-ctx.Done():
		}
	}
}

// look returns what the screen should add to the bridge's own words, and the whole status.
func (a *appliance) look(ctx context.Context) (notice, status string) {
	l := a.askBridge(ctx)
	var network string
	if l.State != "online" && !a.networked() {
		network = a.whyNoNetwork(ctx)
	}
	notice = network
	if len(a.mistakes) > 0 {
		first, _, _ := strings.Cut(a.mistakes[0], "\n")
		notice = strings.TrimSpace(first + ". " + network)
	}
	headline := cmp.Or(map[string]string{
		"online":   fmt.Sprintf("Paired with the room %s, %s", l.Room, connected),
		"offline":  fmt.Sprintf("Paired with the room %s, but the hub is unreachable.", l.Room),
		"unpaired": "Not paired.",
	}[l.State], "The bridge is not running yet.")
	lines := append([]string{headline, cmp.Or(network, l.Advice)}, a.mistakes...)
	return notice, strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// askBridge returns the zero link if the bridge does not answer.
func (a *appliance) askBridge(ctx context.Context) link {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.statusURL, nil)
	if err != nil {
		return link{}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return link{}
	}
	defer response.Body.Close()
	var status struct{ Link link }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&status)
	return status.Link
}

func (a *appliance) writeStatus(ctx context.Context, status string) error {
	return a.withCard(ctx, "rw", func(dir string) error {
		return overwrite(filepath.Join(dir, card.StatusName), []byte(strings.ReplaceAll(status+"\n", "\n", "\r\n")))
	})
}

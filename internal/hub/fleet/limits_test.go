package fleet

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/terminal"
)

func TestAnOfferAtAndOverItsLimits(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		must.Get(r.client().Pair(t.Context(), r.ticket("hall")))
		for over := range 2 {
			for name, offer := range map[string]terminal.Capabilities{
				"providers": {Providers: make([]terminal.Provider, maxProviders+over)},
				"bytes":     {Journal: strings.Repeat("x", terminal.MaxCapabilities+over-len(`{"journal":""}`))},
			} {
				m := r.rooms["hall"]
				m.capabilities = nil
				if r.accept(m, offer); (m.capabilities == nil) != (over == 1) {
					t.Errorf("%s, %d over: kept %d bytes", name, over, len(m.capabilities))
				}
			}
			tools := make([]json.RawMessage, maxTools+over)
			for i := range tools {
				tools[i] = fmt.Appendf(nil, `{"name":"%0*d","inputSchema":{"type":"object"}}`, maxToolName, i)
			}
			if got := len(r.provider("hall", terminal.Provider{Tools: tools}).Tools); got != maxTools {
				t.Errorf("kept %d of %d tools", got, len(tools))
			}
		}
	})
}

func TestATerminalsLogLinesAreRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		f := &Fleet{log: slog.New(slog.NewTextHandler(&log, nil)), rooms: map[string]*member{}, keys: map[string]*member{}}
		f.Watcher = noWatcher{}
		f.add(newMember([32]byte{}, "hall", nil, time.Now()))
		for _, want := range []int{lineBurst, lineBurst + 1} {
			for range lineBurst + 1 {
				f.logOf(f.rooms["hall"]).Warn("line")
			}
			if got := strings.Count(log.String(), "\n"); got != want {
				t.Errorf("%d lines, want %d", got, want)
			}
			time.Sleep(time.Second)
		}
	})
}

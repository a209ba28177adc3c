package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// Limits on what one terminal may declare.
const (
	maxProviders = 64
	maxTools     = 1000 // of one provider
	maxToolName  = 128  // since names are kept for good
)

var aliasPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,63}$`)

// accept takes a terminal's capabilities, if they have changed.
func (f *Fleet) accept(m *member, capabilities terminal.Capabilities) {
	record, _ := json.Marshal(capabilities)
	if len(record) > terminal.MaxCapabilities || len(capabilities.Providers)+len(capabilities.Services) > maxProviders {
		f.logOf(m).Warn("ignored a terminal's providers: more than 64, or their tool lists over 1 MiB", "room", m.room())
		return
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	if m.paired.Err() != nil || bytes.Equal(record, m.capabilities) || (m.capabilities == nil && string(record) == "{}") {
		return
	}
	if _, err := f.store.DB.Exec("UPDATE terminals SET offer = ? WHERE room = ?", record, m.room()); err != nil {
		f.log.Warn("a terminal's tools will be unlisted after a restart, until it connects; check the disk", "room", m.room(), "why", err)
	}
	f.publish(m, record)
}

// publish puts everything under the terminal's own room, whatever it claims.
func (f *Fleet) publish(m *member, record []byte) {
	var capabilities terminal.Capabilities
	_ = json.Unmarshal(record, &capabilities)
	var providers []*router.Provider
	for _, declared := range capabilities.Providers {
		if !aliasPattern.MatchString(declared.Alias) || router.ID(declared.Alias).Alias() != declared.Alias ||
			strings.EqualFold(declared.Alias, terminal.Alias) {
			f.logOf(m).Warn("ignored a terminal's provider with a reserved or invalid alias",
				"room", m.room(), "alias", fmt.Sprintf("%.64s", declared.Alias))
			continue
		}
		p := f.provider(m.room(), declared)
		if missing := len(declared.Tools) - len(p.Tools); missing > 0 { // an older terminal passes on what a newer one leaves out itself
			f.logOf(m).Warn("left out a terminal's tools that are not valid, or over the limits",
				"room", m.room(), "provider", p.ID, "tools", missing)
		}
		providers = append(providers, p)
	}
	providers = f.replace(m.room(), capabilities, providers...)
	f.mu.Lock()
	defer f.mu.Unlock()
	m.capabilities, m.Camera, m.Providers = record, capabilities.Camera, addressesOf(providers)
}

// addressesOf lists client.terminal, and then what else a terminal runs.
func addressesOf(providers []*router.Provider) []string {
	addresses := []string{router.ID(terminal.ID).TunnelAddress()}
	for _, p := range providers {
		addresses = append(addresses, p.ID.TunnelAddress())
	}
	return addresses
}

// replace gives the router a room's hosted providers, and the services in its capabilities. It returns them all.
func (f *Fleet) replace(room string, capabilities terminal.Capabilities, providers ...*router.Provider) []*router.Provider {
	if f.router == nil {
		return nil
	}
	for _, s := range f.services.Adopt(room, capabilities, f.Link(room)) {
		providers = append(providers, s.Provider())
	}
	f.router.Replace("room "+room, providers...)
	return providers
}

func (f *Fleet) provider(room string, declared terminal.Provider) *router.Provider {
	p := &router.Provider{
		ID: router.ClientID(declared.Alias), Kind: router.TerminalHosted, Room: room, Aliases: []string{declared.Alias},
		GuestAllowed: declared.GuestAllowed, Slow: declared.Slow,
	}
	p.Tools, _ = tool.ReadListings(declared.Tools[:min(len(declared.Tools), maxTools)])
	p.Tools = slices.DeleteFunc(p.Tools, func(l tool.Listing) bool { return len(l.Name) > maxToolName })
	p.Call = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		t, err := f.Terminal(room)
		if err != nil {
			return nil, err
		}
		return t.Call(ctx, terminal.CallPath+declared.Alias, call)
	}
	if declared.Hosted {
		p.Upstream = func(who caller.Caller, request *http.Request) (*http.Response, error) {
			t, err := f.Terminal(room)
			if err != nil {
				return nil, &rpc.NotSent{Cause: err}
			}
			return t.send(terminal.MCPPath+declared.Alias, who, request)
		}
	}
	return p
}

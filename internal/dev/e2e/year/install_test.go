//go:build year

package year

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"comstar/bridge"
	"comstar/internal/hub"
	"comstar/internal/hub/access"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/terminal/restart"
	"comstar/internal/terminal/update"
)

const (
	mcpAddress = "127.0.0.1:8443"

	feederFile = `
name: feeder
methods:
  - name: feed
    description: Drop food into the bowl.
    input:
      what: {type: string, required: true}
`
	feederSection = `
mcp:
  services:
    - path: feeder.yaml
      backend: {type: http, url: "http://%[1]s", status_url: "http://%[1]s/operations/{key}"}
`
	routinesSection = `
routines:
  night: {at: "02:30", user: ada, tool: feeder_feed, arguments: {what: routine night}}
  breakfast: {at: "07:00", user: ada, tool: feeder_feed, arguments: {what: routine breakfast}}
  dinner: {at: "18:00", user: ada, tool: kitchen_feeder_feed, arguments: {what: routine dinner}}
  treat: {on: timer_rang, room: kitchen, cooldown: 1s, user: ada, tool: feeder_feed, arguments: {what: bell}}
`
	terminalSection = `
time_zone: Europe/Berlin
wake_word: {engine: "off"}
audio: {backend: virtual}
screen: {device: "off"}
`
)

func (h *house) computers() []*computer { return []*computer{h.hub, h.kitchen, h.bedroom, h.hall} }

// install is all that the owner ever has to do.
func (h *house) install() {
	h.hub, h.kitchen, h.bedroom, h.hall = h.buy("hub"), h.buy("kitchen"), h.buy("bedroom"), h.buy("hall")
	h.network.hub = h.hub.host
	h.authority, h.updater = newAuthority(h.dir), newUpdater()
	h.write("feeder.yaml", feederFile)
	h.installHub()
	for i, c := range h.computers()[1:] {
		c.control = fmt.Sprint("127.0.0.1:", 8776+i)
		h.installTerminal(c)
	}
	token, err := ask(h, operator.CreateToken, admin.TokenRequest{Grant: access.Grant{User: "ada"}, Expires: access.Never})
	must(err)
	h.token = token.Secret
	time.Sleep(time.Minute)
}

func (h *house) buy(name string) *computer {
	c := &computer{house: h, name: name, host: &host{}, disk: mountDisk(filepath.Join(h.dir, name)), ram: filepath.Join(h.dir, name+"-ram")}
	h.t.Cleanup(func() { must(unix.Unmount(c.disk.dir, unix.MNT_DETACH)) })
	h.network.lease(c.host)
	c.powerOn()
	return c
}

func (h *house) write(name, text string) (path string) {
	path = filepath.Join(h.dir, name)
	must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (h *house) installHub() {
	c := h.hub
	options := hub.Options{
		Data: c.disk.dir, Config: h.write("agent.yaml", h.attachFeeder(c, "127.0.0.1:9000")+routinesSection),
		Listen: mcpAddress, TunnelListen: "127.0.0.1" + tunnelPort, TLSCert: h.authority.certFile, TLSKey: h.authority.keyFile,
	}
	h.network.change(func() {
		for _, address := range []string{options.Listen, options.TunnelListen, filepath.Join(options.Data, "hub.sock")} {
			h.network.owners[portOf(address)] = c.host
		}
	})
	c.program = func(ctx context.Context, log *slog.Logger) error {
		options.Log = log
		return hub.Run(ctx, options)
	}
	c.start()
}

func (h *house) installTerminal(c *computer) {
	config := terminalSection
	if c == h.kitchen {
		config += h.attachFeeder(c, "127.0.0.1:9001")
	}
	options := bridge.Options{Data: c.disk.dir, Config: h.write(c.name+".yaml", config), Control: c.control}
	h.network.change(func() { h.network.owners[portOf(c.control)] = c.host })
	c.program = func(ctx context.Context, log *slog.Logger) error { // as comstar-bridge has it
		poseAsLauncher()
		return update.Run(ctx, options.Data, log, func(running context.Context, updates *update.Receiver) error {
			options.Updates, options.Restarts = updates, &restart.Keeper{Data: options.Data, RAM: c.ram, Root: c}
			options.Log = options.Restarts.Begin(log, false)
			err := bridge.Run(running, options)
			options.Restarts.End(err, ctx.Err() == nil)
			return err
		})
	}

	invitation := admin.Invitation{Room: c.name, Addresses: []string{h.hub.host.address.String() + tunnelPort}, TTL: time.Hour}
	ticket, err := ask(h, operator.Invite, invitation)
	must(err)
	_, err = bridge.Pair(context.WithValue(context.Background(), hostKey{}, c.host), options.Data, ticket.Text)
	must(err)
	c.start()
	must(c.muteMic(true)) // 25 frames a second would take the whole run
}

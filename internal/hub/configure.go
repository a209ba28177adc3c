package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"comstar/internal/hub/config"
	"comstar/internal/hub/hadiscovery"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/hub/voice/turn"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/backend"
)

// setup is what one reading of agent.yaml made.
type setup struct {
	config  *config.Hub
	vision  *vision.Service
	engines *speech.Engines
	talk    *turn.Talk
}

// apply puts a configuration into effect. Terminals are not touched.
func (h *hub) apply(c *config.Hub) {
	for _, warning := range c.Warnings {
		h.Log.Warn(warning)
	}
	next := &setup{config: c, vision: vision.New(c.Vision, h.fleet, h.Log), engines: speech.New(c.Voice.Config, h.Log)}
	next.vision.OnChange(h.status.Stir)
	next.engines.Use(h.neural)
	next.talk = talkOf(c, next.engines)
	h.fetch.Apply(c.Fetch)
	h.slideshow.Apply(c.Slideshow)
	h.router.SetPolicy(c.Policy())
	h.router.Replace(vision.ID, next.vision.Providers()...)
	h.hosted.Apply(c.Hosted)
	h.applyServices(c)
	h.discovery.Apply(hadiscovery.Settings{Broker: c.MQTT.Config, Prefix: c.MQTT.DiscoveryPrefix})
	if old := h.setup.Swap(next); old != nil {
		old.vision.Close()
	}
	h.routines.Apply(c.Routines)
	h.status.Reconfigured()
}

func (h *hub) applyServices(c *config.Hub) {
	var providers []*router.Provider
	env := driver.Env{Data: h.Data, Terminals: h.fleet, Call: func(ctx context.Context, name, method string) (tool.Result, error) {
		return h.router.CallProvider(ctx, name, tool.Call{Caller: caller.Operator(), Tool: method})
	}}
	env.RoomIDs = &h.fleet.IDs
	h.services.Operations().Configure(c.Operations())
	for _, s := range h.services.Apply(c.MCP.Services, env) {
		providers = append(providers, s.Provider())
	}
	if !slices.ContainsFunc(c.MCP.Services, func(e *service.Entry) bool { return backend.UsesTerminals(e.Backend) }) {
		h.fleet.WithdrawAlerts()
	}
	for _, s := range c.Skills {
		providers = append(providers, s.Provider(h.router))
	}
	h.router.Replace("services", providers...)
}

func (h *hub) reload(context.Context, operator.None) (operator.Reloaded, error) {
	file := h.configFile()
	if certificate := h.listeners.certificate; certificate != nil {
		if err := certificate.load(); err != nil {
			return operator.Reloaded{}, fmt.Errorf("kept the old certificate and configuration: %w", err)
		}
		if file == "" {
			return operator.Reloaded{Summary: "the certificate"}, nil
		}
	}
	if file == "" {
		return operator.Reloaded{}, errors.New("this hub has no configuration to reload; `comstar add` makes one, or restart it with --config agent.yaml")
	}
	h.reloading.Lock()
	defer h.reloading.Unlock()
	c, err := config.Load(file)
	if err != nil {
		return operator.Reloaded{}, fmt.Errorf("kept the old configuration, since the new one has mistakes:\n%w", err)
	}
	h.apply(c)
	h.Log.Info("configuration reloaded", "has", c.Summary())
	return operator.Reloaded{Summary: c.Summary(), Warnings: c.Warnings}, nil
}

func (h *hub) reloadOnSignal(ctx context.Context) error {
	for {
		select {
		case <-h.Reload:
			if _, err := h.reload(ctx, operator.None{}); err != nil {
				h.Log.Error("reload failed", "why", err)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

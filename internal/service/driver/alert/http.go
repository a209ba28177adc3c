package alert

import (
	"context"
	"fmt"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/httpdriver"
)

// webhook posts each change, once for each of its rooms.
type webhook struct{ device driver.Driver }

// LoadHTTP is a driver.Loader.
func LoadHTTP(section yamlfile.Raw, service driver.Service) driver.Opener {
	var cfg httpdriver.Config
	if !section.Decode(&cfg) {
		return nil
	}
	open := cfg.Check()
	return opener(cfg.At, service, func(*alerts, driver.Env) outlet { return webhook{open()} })
}

func (w webhook) carry(ctx context.Context, c change, commit func() error) (report, error) {
	for i, room := range c.rooms {
		request := c.request
		request.Arguments = tool.Values{"room": room}
		if c.id != "" {
			request.Arguments["id"] = c.id
		}
		if c.message != "" {
			request.Arguments["message"] = c.message
		}
		if i > 0 {
			request.Key = fmt.Sprintf("%s-%d", request.Key, i)
		}
		if _, err := w.device.Do(ctx, request); err != nil && i > 0 {
			return report{}, fmt.Errorf("it was sent for %v, but not for %s: %s", c.rooms[:i], room, err.Error())
		} else if err != nil {
			return report{}, err
		}
	}
	return sent(commit)
}

func (w webhook) health(ctx context.Context) error { return w.device.Health(ctx) }
func (w webhook) close() error                     { return w.device.Close() }

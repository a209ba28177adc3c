package media

import (
	"context"
	"os/exec"

	"comstar/internal/platform/hint"
	"comstar/internal/protocol/health"
)

// Checks has none unless the owner has listed stations.
func (c *Config) Checks() []health.Check {
	if len(c.Stations) == 0 {
		return nil
	}
	return []health.Check{health.One("media", func(context.Context) health.Finding {
		path, err := exec.LookPath("ffmpeg")
		if err != nil {
			problem, fix := hint.Split(errNoDecoder)
			return health.Fail("media", problem, fix)
		}
		return health.Good("media", "%s decodes the stations", path)
	})}
}

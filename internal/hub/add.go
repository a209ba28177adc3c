package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"comstar/internal/hub/operator"
	"comstar/internal/protocol/health"
)

// firstStartLimit is a little over what a hosted server has to start, which includes its download.
const firstStartLimit = 3*time.Minute + 10*time.Second

// configPath is where the hub's agent.yaml is, or would be.
func (o Options) configPath() string {
	if o.Config != "" {
		return o.Config
	}
	return filepath.Join(o.Data, "agent.yaml")
}

// configFile is empty if no file is named, and the data folder has none.
func (o Options) configFile() string {
	if _, err := os.Stat(o.configPath()); o.Config == "" && errors.Is(err, os.ErrNotExist) {
		return ""
	}
	return o.configPath()
}

func (h *hub) serveConfigPath(context.Context, operator.None) (string, error) {
	return filepath.Abs(h.configPath())
}

func (h *hub) storeSecrets(_ context.Context, variables map[string]string) (map[string]string, error) {
	before, err := h.secrets.Set(variables)
	if err == nil {
		h.Log.Info("changed stored secrets", "audit", "access", "names", slices.Sorted(maps.Keys(variables)))
	}
	return before, err
}

// tryServer is the doctor's check of one hosted server, with time for a first start.
func (h *hub) tryServer(ctx context.Context, id string) ([]health.Finding, error) {
	checks := slices.DeleteFunc(h.hosted.Checks(), func(c health.Check) bool { return c.Part != "provider "+id })
	if len(checks) == 0 {
		return nil, fmt.Errorf("the hub hosts no server %q", id)
	}
	return health.Run(ctx, firstStartLimit, checks), nil
}

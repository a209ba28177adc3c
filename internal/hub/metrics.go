package hub

import (
	"comstar/internal/fleet"
	"comstar/internal/hosted"
	"comstar/internal/metrics"
)

// openMetrics comes before the first call, and so before the parts that it reads exist.
func (h *hub) openMetrics() {
	h.metrics = metrics.New(h.router, metrics.Sources{
		Terminals: func() []fleet.Status { return h.fleet.List() },
		Hosted:    func() []hosted.Health { return h.hosted.Health() },
		Unknown:   h.services.Journal().Unknown,
	}, h.Log)
}

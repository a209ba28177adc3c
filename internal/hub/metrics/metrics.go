// Package metrics serves the hub's figures to Prometheus. The bridge has no memory for it.
package metrics

import (
	"log/slog"
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"comstar/internal/build"
	"comstar/internal/hub/fleet"
	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/service/journal"
)

// maxScrapes is how many may run at once. One more gets 503.
const maxScrapes = 4

// Sources are read at each scrape. None waits for a terminal or a hosted server.
type Sources struct {
	Terminals func() []fleet.Status
	Hosted    func() []hosted.Health
	Unknown   func() ([]journal.Operation, error)
}

// New counts the router's calls from now on, and returns the handler of /metrics. Use it before the first call.
func New(r *router.Router, sources Sources, log *slog.Logger) http.Handler {
	calls := newCalls(r)
	r.Observe(calls.count)
	info := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "comstar_build_info", Help: "Always 1. Its labels name the hub's release.",
		ConstLabels: prometheus.Labels{"version": build.Version, "goversion": runtime.Version()},
	})
	info.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(info, calls.total, calls.duration, newState(sources),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		MaxRequestsInFlight: maxScrapes,
		ErrorHandling:       promhttp.ContinueOnError, // a failing disk should not hide the other figures
		ErrorLog:            slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	})
}

// state collects what is true now, so that a room or provider that is gone leaves no series.
type state struct {
	Sources
	online, hosted, unknown *prometheus.Desc
}

func newState(sources Sources) state {
	return state{
		Sources: sources,
		online:  prometheus.NewDesc("comstar_terminal_online", "1 if the room's terminal is connected, else 0.", []string{"room"}, nil),
		hosted: prometheus.NewDesc("comstar_hosted_provider_state", "1 for the state that a hosted provider is in, else 0.",
			[]string{"provider", "state"}, nil),
		unknown: prometheus.NewDesc("comstar_unknown_operations", "Side effects whose outcome is unknown.", nil, nil),
	}
}

func (s state) Describe(out chan<- *prometheus.Desc) {
	out <- s.online
	out <- s.hosted
	out <- s.unknown
}

func (s state) Collect(out chan<- prometheus.Metric) {
	for _, terminal := range s.Terminals() {
		out <- flag(s.online, terminal.Online, terminal.Room)
	}
	for _, provider := range s.Hosted() {
		for _, name := range []string{"running", "idle", "failed", "unconfigured"} {
			out <- flag(s.hosted, provider.State == name, provider.ID, name)
		}
	}
	if operations, err := s.Unknown(); err != nil {
		out <- prometheus.NewInvalidMetric(s.unknown, err)
	} else {
		out <- prometheus.MustNewConstMetric(s.unknown, prometheus.GaugeValue, float64(len(operations)))
	}
}

func flag(desc *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	var value float64
	if set {
		value = 1
	}
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return metric
}

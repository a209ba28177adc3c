// Package metrics serves the hub's figures to Prometheus. The bridge has no memory for it.
package metrics

import (
	"log/slog"
	"net/http"
	"runtime"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"comstar/internal/build"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/status"
	"comstar/internal/mcp/hosted"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	"comstar/internal/service/journal"
)

// maxScrapes is how many may run at once. One more gets 503.
const maxScrapes = 4

// Sources are read at each scrape. None waits for a terminal or a hosted server.
type Sources struct {
	Terminals func() []fleet.Status
	Hosted    func() []hosted.Health
	Unknown   func() ([]journal.Operation, error)
	Health    Health
}

// Health is what the metrics need of the status board.
type Health interface {
	Review() status.Report
	Problems() status.Report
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
	online, hosted, unknown, problems, since *prometheus.Desc
}

func newState(sources Sources) state {
	return state{
		Sources: sources,
		online:  prometheus.NewDesc("comstar_terminal_online", "1 if the room's terminal is connected, else 0.", []string{"room"}, nil),
		hosted: prometheus.NewDesc("comstar_hosted_provider_state", "1 for the state that a hosted provider is in, else 0.",
			[]string{"provider", "state"}, nil),
		unknown:  prometheus.NewDesc("comstar_unknown_operations", "Side effects whose outcome is unknown.", nil, nil),
		problems: prometheus.NewDesc("comstar_problems", "Parts of the hub and its rooms that are in this state.", []string{"state"}, nil),
		since: prometheus.NewDesc("comstar_problem_since_timestamp_seconds", "When a part was first seen in this state.",
			[]string{"room", "part", "state"}, nil),
	}
}

func (s state) Describe(out chan<- *prometheus.Desc) {
	out <- s.online
	out <- s.hosted
	out <- s.unknown
	out <- s.problems
	out <- s.since
}

func (s state) Collect(out chan<- prometheus.Metric) {
	for _, terminal := range s.Terminals() {
		out <- flag(s.online, terminal.Online, terminal.Room)
	}
	hub := s.Health.Review()
	s.collectProblems(out)
	for _, provider := range s.Hosted() {
		failed := func(f health.Finding) bool { return f.Part == "provider "+provider.ID && f.State == health.Failed }
		if provider.State != "unconfigured" && slices.ContainsFunc(hub, failed) {
			provider.State = "failed" // a check may know what its latest run does not
		}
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

func (s state) collectProblems(out chan<- prometheus.Metric) {
	counts := map[health.State]float64{health.Failed: 0, health.Warning: 0}
	seen := map[[3]string]bool{} // a part may have several findings
	for _, f := range s.Health.Problems() {
		if labels := [3]string{f.Room, f.Part, string(f.State)}; !seen[labels] {
			seen[labels] = true
			counts[f.State]++
			out <- gauge(s.since, float64(f.Since.Unix()), labels[:]...)
		}
	}
	for state, count := range counts {
		out <- gauge(s.problems, count, string(state))
	}
}

func flag(desc *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	if set {
		return gauge(desc, 1, labels...)
	}
	return gauge(desc, 0, labels...)
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return metric
}

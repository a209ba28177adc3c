package metrics

import (
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/wakeup"
)

const (
	// maxTools bounds the series, since a terminal or a hosted server can list new names for ever.
	maxTools = 500
	// other labels a name that nothing lists, and any name past maxTools.
	other = "(other)"
)

// A name with no tool stands for the provider.
type name struct{ provider, tool string }

// calls counts under names that providers list, never under one that a caller made up.
type calls struct {
	router   *router.Router
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec

	mu      sync.Mutex
	listed  map[name]bool
	stale   <-chan struct{} // closes when listed is out of date
	counted map[name]bool
}

func newCalls(r *router.Router) *calls {
	c := &calls{
		router: r, counted: map[name]bool{},
		total: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "comstar_calls_total", Help: "Tool calls that have ended.",
		}, []string{"provider", "tool", "outcome"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "comstar_call_duration_seconds", Help: "How long tool calls took within the hub.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 5, 15, 30, 120},
		}, []string{"provider", "tool"}),
	}
	c.relist()
	return c
}

func (c *calls) count(record router.Record) {
	n := c.label(name{record.Provider, record.Tool})
	c.total.WithLabelValues(n.provider, n.tool, record.Outcome).Inc()
	c.duration.WithLabelValues(n.provider, n.tool).Observe(record.Took.Seconds())
}

func (c *calls) label(n name) name {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counted[n] {
		return n
	}
	if wakeup.Closed(c.stale) {
		c.relist()
	}
	if n.tool == "" || !c.listed[n] {
		n.tool = other
	}
	if !c.listed[name{provider: n.provider}] || (!c.counted[n] && len(c.counted) >= maxTools) {
		return name{other, other}
	}
	c.counted[n] = true
	return n
}

func (c *calls) relist() {
	providers, stale := c.router.Providers()
	c.listed, c.stale = map[name]bool{}, stale
	for _, p := range providers {
		id := strings.ToValidUTF8(string(p.ID), "") // a name that this changes is never found, and so cannot be an illegal label
		c.listed[name{provider: id}] = true
		for _, listing := range p.Tools {
			c.listed[name{id, strings.ToValidUTF8(listing.Name, "")}] = true
		}
	}
}

package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/service/driver"
	"comstar/internal/service/schedule"
)

const healthTimeout = 3 * time.Second

// Apply makes these this machine's services, and returns them. A driver whose
// entry has not changed stays open. Calls to Apply must not overlap.
func (r *Runtime) Apply(entries []*Entry, env driver.Env) []*Service {
	kept := map[string]*Service{}
	for _, old := range r.Services("") {
		_, broken := old.driver.(absent)
		if !broken && slices.ContainsFunc(entries, old.entry.sameDevice) {
			kept[old.Name] = old
		} else {
			r.closeDriver(old)
		}
	}
	var services []*Service
	for _, e := range entries {
		s := &Service{
			Definition: e.Definition, GuestAllowed: e.GuestAllowed, runtime: r, entry: e, backend: e.kind,
			lane: &schedule.Lane{Slots: *e.Concurrency},
		}
		old := kept[s.Name]
		if old == nil {
			s.driver = r.openDriver(e, env)
		} else {
			s.driver = old.driver
		}
		if old != nil && old.lane.Slots == s.lane.Slots {
			s.lane = old.lane
		}
		services = append(services, s)
	}
	r.mu.Lock()
	r.services[""] = services
	r.mu.Unlock()
	r.Recheck()
	return services
}

func (r *Runtime) openDriver(e *Entry, env driver.Env) driver.Driver {
	if e.open == nil {
		return noBackend(e.Definition.Name)
	}
	env.Log = r.log.With("service", e.Definition.Name)
	opened, err := e.open(env)
	if err != nil {
		env.Log.Warn("the service's backend could not be opened", "why", err)
		return unopened(e.Definition.Name, err)
	}
	return opened
}

func (r *Runtime) closeDriver(s *Service) {
	if err := s.driver.Close(); err != nil {
		r.log.Warn("a backend did not close cleanly", "service", s.Name, "why", err)
	}
}

// Services lists those of one room's terminal, or with no room, this machine's own.
func (r *Runtime) Services(room string) []*Service {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.services[room]
}

// Service is nil if there is none by that name.
func (r *Runtime) Service(room, name string) *Service {
	services := r.Services(room)
	if i := slices.IndexFunc(services, func(s *Service) bool { return s.Name == name }); i >= 0 {
		return services[i]
	}
	return nil
}

// Status is one line of the catalogue.
type Status struct {
	Name    string   `json:"name"`
	Room    string   `json:"room,omitempty"`
	Version string   `json:"version"`
	Backend string   `json:"backend"`
	Methods []string `json:"methods"`
	Healthy bool     `json:"healthy"`
	Problem string   `json:"problem,omitempty"`
}

// Catalogue lists every service, and checks each one's device.
func (r *Runtime) Catalogue(ctx context.Context) []Status {
	var services []*Service
	r.mu.Lock()
	for _, room := range r.services {
		services = append(services, room...)
	}
	r.mu.Unlock()
	slices.SortFunc(services, func(a, b *Service) int { return cmp.Compare(a.address(), b.address()) })
	catalogue := make([]Status, len(services))
	var checks errgroup.Group
	checks.SetLimit(64)
	for i, s := range services {
		checks.Go(func() error {
			catalogue[i] = s.Status(ctx)
			return nil
		})
	}
	_ = checks.Wait()
	return catalogue
}

// Backend is the type of the service's driver.
func (s *Service) Backend() string { return cmp.Or(s.backend, "none") }

// Status checks the service's device.
func (s *Service) Status(ctx context.Context) Status {
	status := Status{
		Name: s.Name, Room: s.Room, Version: s.Version, Backend: s.Backend(), Methods: s.MethodNames(), Healthy: true,
	}
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	if err := s.driver.Health(ctx); err != nil {
		status.Healthy, status.Problem = false, err.Error()
	}
	return status
}

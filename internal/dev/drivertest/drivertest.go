// Package drivertest holds the one test of what every driver promises. Start at Run.
package drivertest

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// A Subject is a driver's configuration and a device of its own to act on.
type Subject struct {
	Backend string // the section's YAML
	Service driver.Service
	// Load is the driver's Loader.
	Load driver.Loader
	// Method and Arguments (JSON) make a request that acts each time it is sent.
	Method, Arguments string
	// Seen counts the times that the device really acted on, or swallowed, that request.
	Seen func() int

	// Each of these changes the device for good, once the driver is open and healthy.
	// One is nil if this kind of device cannot be so.
	Unreachable func() // returns once the device is gone
	Refusing    func()
	Silent      func() // the device takes requests, counts them, and never answers
}

// Run checks a driver. It calls start for a fresh Subject in each subtest.
func Run(t *testing.T, start func(*testing.T) Subject) {
	t.Helper()
	check := func(name string, test func(*testing.T, trial)) {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			d := Open(t, s.Load, s.Backend, s.Service)
			wait.For(t, "the driver to be healthy", func() bool { return d.Health(t.Context()) == nil })
			test(t, trial{s, d})
		})
	}
	check("ok means it happened once", acts)
	check("concurrent calls", concurrent)
	check("closed", closed)
	probe := start(t)
	if probe.Unreachable != nil {
		check("unreachable", unreachable)
	}
	if probe.Refusing != nil {
		check("refusing", refusing)
	}
	if probe.Silent != nil {
		check("silent", silent)
	}
}

type trial struct {
	Subject
	driver driver.Driver
}

func (s trial) request(t *testing.T) driver.Request {
	return Request(t, s.Service, s.Method, s.Arguments)
}

func (s trial) wantSeen(t *testing.T, want int) {
	t.Helper()
	if seen := s.Seen(); seen != want {
		t.Errorf("the device saw %d requests, want %d", seen, want)
	}
}

func acts(t *testing.T, s trial) {
	s.wantSeen(t, 0)
	for done := 1; done <= 2; done++ {
		request := s.request(t)
		output, err := s.driver.Do(bounded(t), request)
		if err != nil {
			t.Fatal(err)
		}
		var members map[string]json.RawMessage
		if json.Unmarshal(output, &members) != nil || members == nil {
			t.Fatalf("the output %s is no JSON object", output)
		}
		for _, field := range request.Method.Output { // the runtime drops any others
			if raw, given := members[field.Name]; given || field.Required {
				if _, err := field.Check(raw); err != nil {
					t.Errorf("the output %s does not fit the method: %v", output, err)
				}
			}
		}
		s.wantSeen(t, done)
	}
}

func concurrent(t *testing.T, s trial) {
	const calls = 8
	var group sync.WaitGroup
	for range calls {
		request := s.request(t)
		group.Go(func() {
			_, err := s.driver.Do(bounded(t), request)
			if err := errors.Join(err, s.driver.Health(bounded(t))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	s.wantSeen(t, calls)
}

func closed(t *testing.T, s trial) {
	if err := errors.Join(s.driver.Close(), s.driver.Close()); err != nil {
		t.Error(err)
	}
	_, err := s.driver.Do(bounded(t), s.request(t))
	WantFault(t, err, tool.Unavailable)
	s.wantSeen(t, 0)
}

func unreachable(t *testing.T, s trial) {
	s.Unreachable()
	wait.For(t, "Health to fail", func() bool { return s.driver.Health(bounded(t)) != nil })
	_, err := s.driver.Do(bounded(t), s.request(t))
	WantFault(t, err, tool.Unavailable)
	s.wantSeen(t, 0)
}

func refusing(t *testing.T, s trial) {
	s.Refusing()
	_, err := s.driver.Do(bounded(t), s.request(t))
	WantFault(t, err, tool.DeviceError)
	s.wantSeen(t, 0)
}

func silent(t *testing.T, s trial) {
	s.Silent()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, ended := s.request(t), make(chan error, 1)
	go func() {
		_, err := s.driver.Do(ctx, request)
		ended <- err
	}()
	wait.For(t, "the request to arrive", func() bool { return s.Seen() > 0 })
	cancel()
	select {
	case err := <-ended:
		WantLost(t, err)
	case <-time.After(wait.Patience):
		t.Fatal("Do outlived its context")
	}
	if err := s.driver.Close(); err != nil {
		t.Error(err)
	}
	s.wantSeen(t, 1)
}

// Do makes one request, with arguments in JSON.
func Do(t testing.TB, d driver.Driver, service driver.Service, method, arguments string) (json.RawMessage, error) {
	t.Helper()
	return d.Do(bounded(t), Request(t, service, method, arguments))
}

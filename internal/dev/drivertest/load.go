package drivertest

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/driver"
)

// Builtin is an embedded service. Only an external test package can import this one.
func Builtin(t testing.TB, name string) driver.Service {
	t.Helper()
	return Service(t, string(service.Builtin(name)))
}

// Service reads a service's file.
func Service(t testing.TB, source string) driver.Service {
	t.Helper()
	var report yamlfile.Report
	definition := service.Parse("service.yaml", []byte(source), &report)
	if definition == nil || report.Err() != nil {
		t.Fatalf("read the service: %v", report.Err())
	}
	return definition.ForDriver()
}

// Load runs a Loader on a backend section's YAML.
func Load(load driver.Loader, backend string, s driver.Service) (driver.Opener, *yamlfile.Report) {
	var file struct {
		Backend yamlfile.Raw `yaml:"backend"`
	}
	report := &yamlfile.Report{}
	source := []byte(strings.ReplaceAll("backend:\n"+backend, "\n", "\n  "))
	if !report.Decode("agent.yaml", source, &file) {
		return nil, report
	}
	return load(file.Backend, s), report
}

// Open loads and opens a driver, which is closed when the test ends.
func Open(t testing.TB, load driver.Loader, backend string, s driver.Service) driver.Driver {
	t.Helper()
	open, report := Load(load, backend, s)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	d, err := open(driver.Env{Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// Request checks arguments in JSON as the runtime does, and gives a side effect a fresh key.
func Request(t testing.TB, s driver.Service, method, arguments string) driver.Request {
	t.Helper()
	i := slices.IndexFunc(s.Methods, func(m driver.Method) bool { return m.Name == method })
	if i < 0 {
		t.Fatalf("%s has no method %s", s.Name, method)
	}
	values, err := s.Methods[i].Input.Check([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	request := driver.Request{Method: s.Methods[i], Arguments: values, Deadline: time.Now().Add(wait.Patience)}
	if request.Method.SideEffect {
		request.Key = rand.Text()
	}
	return request
}

// WantFault fails the test unless err is a fault with this code.
func WantFault(t testing.TB, err error, code tool.Code) {
	t.Helper()
	if fault, ok := errors.AsType[*tool.Fault](err); !ok || fault.Code != code {
		t.Errorf("got the error %v, want %s", err, code)
	}
}

// WantLost fails the test unless err says "sent, with no answer".
func WantLost(t testing.TB, err error) {
	t.Helper()
	if _, certain := errors.AsType[*tool.Fault](err); certain || err == nil {
		t.Errorf("got the error %v, want one that leaves the outcome open", err)
	}
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	t.Cleanup(cancel)
	return ctx
}

package datasync

import (
	"context"
	"encoding/json"
	"slices"

	"comstar/internal/platform/broker"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/httpdriver"
)

// Limits are the keys that both backends take.
type Limits struct {
	BatchSize  int `yaml:"batch_size"`
	MaxRecords int `yaml:"max_records"`
	MaxMiB     int `yaml:"max_mib"`
	IntervalMs int `yaml:"interval_ms"` // 0 uploads only on flush
}

func defaults() Limits {
	return Limits{BatchSize: 100, MaxRecords: 100_000, MaxMiB: 64, IntervalMs: 60_000}
}

func (l *Limits) check(at yamlfile.At, service driver.Service) {
	within := func(key string, value, least, most int) {
		if value < least || value > most {
			at.Errorf(key, "%s takes %d to %d", key, least, most)
		}
	}
	within("batch_size", l.BatchSize, 1, 10_000)
	within("max_records", l.MaxRecords, 1, 10_000_000)
	within("max_mib", l.MaxMiB, 1, 4096)
	if l.IntervalMs != 0 {
		within("interval_ms", l.IntervalMs, 100, 86_400_000)
	}
	for _, m := range service.Methods {
		record, _ := m.Input.Find("record")
		switch {
		case m.Name == "enqueue" && (!m.SideEffect || len(m.Input) != 1 || record.Type != tool.String):
			at.Errorf("type", "enqueue of %s is a side effect that takes one string, record", Name)
		case !slices.Contains([]string{"enqueue", "flush", "status"}, m.Name):
			at.Errorf("type", "this backend serves enqueue, flush and status of %s, and not %s", Name, m.Name)
		}
	}
	if l.IntervalMs != 0 && !slices.ContainsFunc(service.Methods, func(m driver.Method) bool { return m.Name == "flush" }) {
		at.Errorf("type", "%s needs the method flush, or nothing would be uploaded", Name)
	}
}

func (b batch) message() tool.Values {
	return tool.Values{"batch": b.key, "records": json.RawMessage(b.body)}
}

// LoadHTTP is a driver.Loader.
func LoadHTTP(section yamlfile.Raw, service driver.Service) driver.Opener {
	cfg := struct {
		httpdriver.Config
		Limits
	}{Limits: defaults()}
	if !section.Decode(&cfg) {
		return nil
	}
	cfg.check(cfg.At, service)
	openDevice := cfg.Check()
	return func(env driver.Env) (driver.Driver, error) {
		return open(cfg.Limits, env, func() destination { return web{openDevice()} })
	}
}

type web struct{ driver.Driver }

func (w web) upload(ctx context.Context, b batch) error {
	method := driver.Method{Name: "upload", SideEffect: true, Idempotent: true}
	_, err := w.Do(ctx, driver.Request{Method: method, Arguments: b.message(), Key: b.key})
	return err
}

// LoadMQTT is a driver.Loader.
func LoadMQTT(section yamlfile.Raw, service driver.Service) driver.Opener {
	cfg := struct {
		driver.Section
		broker.Config
		Limits
		Topic string `yaml:"topic"`
	}{Limits: defaults(), Topic: "comstar/data"}
	if !section.Decode(&cfg) {
		return nil
	}
	cfg.Check(cfg.At)
	cfg.check(cfg.At, service)
	if err := broker.CheckTopic(cfg.Topic); err != nil {
		cfg.At.Errorf("topic", "%s", err)
	}
	return func(env driver.Env) (driver.Driver, error) {
		return open(cfg.Limits, env, func() destination {
			return topic{broker.Connect(cfg.Config, broker.Options{Log: env.Log}), cfg.Topic}
		})
	}
}

type topic struct {
	*broker.Client
	name string
}

func (t topic) upload(ctx context.Context, b batch) error {
	payload, err := json.Marshal(b.message())
	if err != nil {
		return err
	}
	return t.Publish(ctx, t.name, payload, false)
}

func (t topic) Health(ctx context.Context) error { return t.Ping(ctx) }

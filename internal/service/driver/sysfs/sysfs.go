// Package sysfs serves iot.sensor from the kernel's IIO, hwmon, thermal and 1-Wire files.
package sysfs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// maxReads bounds the reads in the kernel at once, since one cannot be interrupted.
const maxReads = 16

type config struct {
	driver.Section
	Root    string                   `yaml:"root"`
	Sensors yamlfile.Entries[string] `yaml:"sensors"`
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	return load(section, service, os.DirFS)
}

func load(section yamlfile.Raw, service driver.Service, mount func(string) fs.FS) driver.Opener {
	var cfg config
	if !section.Decode(&cfg) {
		return nil
	}
	for _, m := range service.Methods {
		if service.Name != "iot.sensor" || m.Name != "list" && m.Name != "read" {
			cfg.At.Errorf("type", "sysfs serves list and read of iot.sensor, not %s of %s", m.Name, service.Name)
		}
	}
	for _, named := range cfg.Sensors {
		if named.Value == "" {
			named.At.Errorf("", "give %s the kernel's name for it, such as 28-0316a2794aff", named.Key)
		}
	}
	root := "/sys"
	if cfg.Root != "" {
		root = cfg.At.Path(cfg.Root)
	}
	return func(driver.Env) (driver.Driver, error) {
		k := &kernel{tree: tree{mount(root)}, root: root, named: cfg.Sensors, reads: semaphore.NewWeighted(maxReads)}
		k.life, k.stop = context.WithCancel(context.Background())
		return k, nil
	}
}

type kernel struct {
	tree
	root  string
	named yamlfile.Entries[string]
	reads *semaphore.Weighted
	life  context.Context
	stop  func()
}

type reading struct {
	Sensor string  `json:"sensor"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit,omitempty"`
}

func (k *kernel) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	sensors, err := k.sensors()
	if err != nil {
		return nil, err
	}
	if request.Method.Name == "list" {
		return json.Marshal(struct {
			Sensors []sensor `json:"sensors"`
		}{sensors})
	}
	name, _ := request.Arguments["sensor"].(string)
	var known []string
	for _, s := range sensors {
		if strings.EqualFold(s.Name, name) {
			return k.read(ctx, s)
		}
		known = append(known, s.Name)
	}
	return nil, tool.Faultf(tool.InvalidParams, "there is no sensor %.64q; the sensors are %s", name, strings.Join(known, ", "))
}

// sensors looks afresh each time: 1-Wire and USB sensors come and go.
func (k *kernel) sensors() ([]sensor, error) {
	if k.life.Err() != nil {
		return nil, driver.Stopped()
	}
	found := k.discover()
	if len(found) == 0 {
		return nil, tool.Faultf(tool.Unavailable, "there are no sensors under %s", k.root).
			WithHint("check the wiring, and the sensor's dtoverlay")
	}
	if len(k.named) == 0 {
		return found, nil
	}
	var chosen []sensor
	for _, named := range k.named {
		s := sensor{Description: named.Value + ", not connected"}
		if i := slices.IndexFunc(found, func(s sensor) bool { return strings.EqualFold(s.Name, named.Value) }); i >= 0 {
			s = found[i]
		}
		s.Name = named.Key
		chosen = append(chosen, s)
	}
	return chosen, nil
}

func (s sensor) absent() error {
	if s.read != nil {
		return nil
	}
	return tool.Faultf(tool.Unavailable, "the sensor %s is %s", s.Name, s.Description).
		WithHint("check its wiring, and its name under sensors")
}

func (k *kernel) read(ctx context.Context, s sensor) (json.RawMessage, error) {
	if err := s.absent(); err != nil {
		return nil, err
	}
	if !k.reads.TryAcquire(1) {
		return nil, tool.Faultf(tool.Unavailable, "%d reads are waiting for the kernel already", maxReads)
	}
	var value float64
	ended := make(chan error, 1)
	go func() {
		defer k.reads.Release(1)
		var err error
		value, err = s.read()
		ended <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-ended:
		if err != nil {
			return nil, tool.Faultf(tool.DeviceError, "read the sensor %s: %v", s.Name, err).
				WithHint("try again; if it goes on, check the wiring")
		}
		return json.Marshal(reading{s.Name, value, s.Unit})
	}
}

func (k *kernel) Health(context.Context) error {
	sensors, err := k.sensors()
	for _, s := range sensors {
		err = errors.Join(err, s.absent())
	}
	return err
}

func (k *kernel) Close() error {
	k.stop()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if k.reads.Acquire(ctx, maxReads) != nil {
		return errors.New("a sensor's read is stuck in the kernel")
	}
	k.reads.Release(maxReads)
	return nil
}

package gpio_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/gpio/gpiotest"

	"comstar/internal/dev/drivertest"
	"comstar/internal/platform/pins"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	gpiodriver "comstar/internal/service/driver/gpio"
)

const gate = `
name: gate
version: "1"
methods:
  - {name: open, input: {ms: {type: int}}}
  - {name: shut, side_effect: false, output: {shut: {type: bool}}}`

const wired = `
active_low: true
methods:
  open: {action: pulse, pin: GPIO17, pulse_ms: 5000, argument: ms}
  shut: {action: read, pin: GPIO22, pull: up, output: shut}`

// A relay is active low, and starts energised.
type relay struct {
	gpiotest.Pin
	clicks atomic.Int32
	stuck  atomic.Bool
}

func (r *relay) Out(level gpio.Level) error {
	if r.stuck.Load() {
		return errors.New("input/output error")
	}
	if level == gpio.Low {
		r.clicks.Add(1)
	}
	return r.Pin.Out(level)
}

func (r *relay) on() bool { return r.Read() == gpio.Low }

func (r *relay) load(section yamlfile.Raw, service driver.Service) driver.Opener {
	return gpiodriver.LoadOn(section, service, func(name string) (gpio.PinIO, error) {
		if name == "GPIO17" {
			return r, nil
		}
		return &gpiotest.Pin{N: name}, nil
	})
}

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		r := &relay{}
		return drivertest.Subject{
			Load: r.load, Backend: wired, Service: drivertest.Service(t, gate), Method: "open", Arguments: `{"ms":1}`,
			Seen: func() int { return int(r.clicks.Load()) }, Refusing: func() { r.stuck.Store(true) },
		}
	})
}

func TestAPulseCutShortEndsSafe(t *testing.T) {
	for _, closing := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r, service := &relay{}, drivertest.Service(t, gate)
			d := drivertest.Open(t, r.load, wired, service)
			_, err := drivertest.Do(t, d, service, "open", `{"ms":5001}`)
			drivertest.WantFault(t, err, tool.InvalidParams)
			if output, err := drivertest.Do(t, d, service, "shut", "{}"); r.on() || string(output) != `{"shut":false}` {
				t.Fatalf("at start the relay's on is %t, and shut answers %s, %v", r.on(), output, err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				synctest.Wait()
				if closing {
					_ = d.Close()
				} else {
					cancel()
				}
			}()
			_, err = d.Do(ctx, drivertest.Request(t, service, "open", "{}"))
			drivertest.WantLost(t, err)
			if r.on() || r.clicks.Load() != 1 {
				t.Errorf("on is %t after %d clicks", r.on(), r.clicks.Load())
			}
		})
	}
}

func TestAnOutputThatComesLateGoesOffWithNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &relay{}
		r.stuck.Store(true)
		d := drivertest.Open(t, r.load, wired, drivertest.Service(t, gate))
		defer d.Close()
		time.Sleep(time.Minute)
		r.stuck.Store(false)
		time.Sleep(pins.RetryEvery + time.Millisecond)
		if r.on() || r.clicks.Load() != 0 {
			t.Errorf("on is %t after %d clicks", r.on(), r.clicks.Load())
		}
	})
}

func TestLightsByRoom(t *testing.T) {
	r, service := &relay{}, drivertest.Builtin(t, "home.lights")
	d := drivertest.Open(t, r.load, "{active_low: true, rooms: {Living Room: gpio17}}", service)
	for _, c := range [][2]string{{``, "on"}, {`,"brightness":0`, "off"}, {`,"state":"off"`, "off"}, {`,"state":"on"`, "on"}} {
		_, err := drivertest.Do(t, d, service, "set_state", `{"room":"living_room"`+c[0]+`}`)
		state, _ := drivertest.Do(t, d, service, "get_state", `{"room":"living-room"}`)
		if err != nil || r.on() != (c[1] == "on") || string(state) != `{"state":"`+c[1]+`"}` {
			t.Errorf("%v: on is %t, the state %s, the error %v", c, r.on(), state, err)
		}
	}
	_, err := drivertest.Do(t, d, service, "set_state", `{"room":"attic"}`)
	drivertest.WantFault(t, err, tool.InvalidParams)
	if err := d.Close(); err != nil || r.on() {
		t.Errorf("after closing on is %t, and the error %v", r.on(), err)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"5000", "60001", "pulse_ms takes"}, {"GPIO17", "17", "such as GPIO17"}, {"shut:", "close:", "say what shut does"},
		{"GPIO22", "GPIO17, active_low: false", "another active_low"}, {"read", "set, to: on", "side_effect: false"},
	} {
		_, report := drivertest.Load(gpiodriver.Load, strings.Replace(wired, c[0], c[1], 1), drivertest.Service(t, gate))
		if err := report.Err(); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

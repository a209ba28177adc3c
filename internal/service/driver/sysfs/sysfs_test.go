package sysfs_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/sysfs"
)

func slave(bytes, crc, milli string) string {
	return bytes + " : crc=57 " + crc + "\n" + bytes + " t=" + milli
}

func board(t *testing.T) string {
	const pad, w1, iio, hwmon = "72 01 4b 46 7f ff 0e 10 57", "bus/w1/devices/", "bus/iio/devices/iio:device", "class/hwmon/hwmon"
	root := t.TempDir()
	for name, text := range map[string]string{
		w1 + "28-good/w1_slave": slave(pad, "YES", "-1250"), w1 + "28-crc/w1_slave": slave(pad, "NO", "23125"),
		w1 + "28-new/w1_slave": slave(pad, "YES", "85000"), w1 + "28-short/w1_slave": slave("00 00 00 00 00 00 00 00 00", "YES", "0"),
		iio + "0/name": "bme280", iio + "0/in_pressure_input": "101.325", iio + "0/in_temp_input": "21400", iio + "0/in_temp_raw": "7",
		iio + "1/name": "adc", iio + "1/in_voltage0_raw": "1000", iio + "1/in_voltage_scale": "0.5", iio + "1/in_voltage_offset": "200",
		iio + "1/in_voltage1_raw": "800", iio + "1/in_voltage1_scale": "2", iio + "1/in_illuminance_raw": "9",
		hwmon + "0/name": "ina", hwmon + "0/power1_input": "2500000", hwmon + "0/temp1_input": "0", hwmon + "0/temp1_fault": "1",
		hwmon + "1/name": "ina", hwmon + "1/power1_input": "1000000",
		"class/thermal/thermal_zone0/type": "cpu", "class/thermal/thermal_zone0/temp": "48312",
	} {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// watched calls hook whenever the thermal zone is read.
type watched struct {
	fs.FS
	hook func() error
}

func (w watched) ReadFile(name string) ([]byte, error) {
	if strings.HasSuffix(name, "/temp") {
		if err := w.hook(); err != nil {
			return nil, err
		}
	}
	return fs.ReadFile(w.FS, name)
}

func watching(hook func() error) driver.Loader {
	return func(section yamlfile.Raw, service driver.Service) driver.Opener {
		return sysfs.LoadOn(section, service, func(root string) fs.FS { return watched{os.DirFS(root), hook} })
	}
}

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		var seen atomic.Int32
		var failing atomic.Bool
		root := board(t)
		return drivertest.Subject{
			Load: watching(func() error {
				if failing.Load() {
					return fs.ErrInvalid
				}
				seen.Add(1)
				return nil
			}),
			Backend: "root: " + root + "\nsensors: {board: thermal.cpu}", Service: drivertest.Builtin(t, "iot.sensor"),
			Method: "read", Arguments: `{"sensor":"board"}`, Seen: func() int { return int(seen.Load()) },
			Unreachable: func() { _ = os.RemoveAll(root + "/class/thermal") }, Refusing: func() { failing.Store(true) },
		}
	})
}

func TestReadings(t *testing.T) {
	service := drivertest.Builtin(t, "iot.sensor")
	d := drivertest.Open(t, sysfs.Load, "root: "+board(t), service)
	list, _ := drivertest.Do(t, d, service, "list", "{}")
	for name, want := range map[string]string{
		"28-good": `:-1.25,"unit":"°C"`, "28-crc": "CRC", "28-new": "power-on", "28-short": "no reading",
		"bme280.pressure": `:1013.25,"unit":"hPa"`, "bme280.temp": `:21.4,"unit":"°C"`,
		"adc.voltage0": `:0.6,"unit":"V"`, "adc.voltage1": `:2,"unit":"V"`, "adc.illuminance": `:9}`,
		"ina.power1@hwmon0": `:2.5,"unit":"W"`, "ina.temp1": "fault", "thermal.cpu": `:48.312,"unit":"°C"`,
	} {
		output, err := drivertest.Do(t, d, service, "read", `{"sensor":"`+name+`"}`)
		if err != nil {
			drivertest.WantFault(t, err, tool.DeviceError)
			output = []byte(err.Error())
		}
		if !strings.Contains(string(output), want) || !strings.Contains(string(list), `"`+name+`"`) {
			t.Errorf("%s: got %s, want %s; the list is %s", name, output, want, list)
		}
	}
	_, err := drivertest.Do(t, d, service, "read", `{"sensor":"../28-good"}`)
	drivertest.WantFault(t, err, tool.InvalidParams)
}

func TestAStuckReadDoesNotHoldItsCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	service := drivertest.Builtin(t, "iot.sensor")
	d := drivertest.Open(t, watching(func() error {
		cancel()
		<-t.Context().Done()
		return nil
	}), "root: "+board(t), service)
	_, err := d.Do(ctx, drivertest.Request(t, service, "read", `{"sensor":"thermal.cpu"}`))
	drivertest.WantLost(t, err)
}

func FuzzScratchpad(f *testing.F) {
	f.Add(slave("72 01", "YES", "23125"))
	f.Add(slave("72 01", "NO", "23125"))
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := sysfs.Scratchpad(text); err == nil && (value == 85 || !strings.Contains(text, "YES\n")) {
			t.Errorf("%q read as %v", text, value)
		}
	})
}

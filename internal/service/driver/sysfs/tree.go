package sysfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

type sensor struct {
	Name        string `json:"sensor"`
	Description string `json:"description,omitempty"`
	Unit        string `json:"unit,omitempty"`

	place string // tells it from another of the same name
	read  func() (float64, error)
}

// A measure is the unit reported, and how many of it make one of the kernel's.
type measure struct {
	unit   string
	factor float64
}

// A tree is /sys.
type tree struct{ files fs.FS }

func (t tree) discover() []sensor {
	found := slices.Concat(t.oneWire(), t.iio(), t.hwmon(), t.thermal())
	count := map[string]int{}
	for _, s := range found {
		count[s.Name]++
	}
	for i, s := range found {
		if count[s.Name] > 1 {
			found[i].Name += "@" + s.place
		}
	}
	return found
}

func (t tree) hwmon() (found []sensor) {
	measures := map[string]measure{
		"temp": {"°C", 1e-3}, "in": {"V", 1e-3}, "curr": {"A", 1e-3}, "power": {"W", 1e-6},
		"energy": {"J", 1e-6}, "humidity": {"%", 1e-3}, "fan": {"rpm", 1},
	}
	for _, file := range t.glob("class/hwmon/*/*_input") {
		dir, stem := path.Dir(file), strings.TrimSuffix(file, "_input")
		chip, channel := t.text(dir+"/name"), path.Base(stem)
		m, known := measures[strings.TrimRight(channel, "0123456789")]
		if !known || chip == "w1_slave_temp" { // oneWire has that one, with its checks
			continue
		}
		device, _ := fs.ReadLink(t.files, dir+"/device")
		found = append(found,
			sensor{chip + "." + channel, t.text(stem + "_label"), m.unit, path.Base(cmp.Or(device, dir)), func() (float64, error) {
				if t.text(stem+"_fault") == "1" {
					return 0, errors.New("the chip reports a fault")
				}
				return t.scaled(file, 0, m.factor)
			}})
	}
	return found
}

func (t tree) thermal() (found []sensor) {
	for _, file := range t.glob("class/thermal/thermal_zone*/temp") {
		dir := path.Dir(file)
		found = append(found, sensor{"thermal." + t.text(dir+"/type"), "", "°C", path.Base(dir), func() (float64, error) {
			return t.scaled(file, 0, 1e-3)
		}})
	}
	return found
}

func (t tree) iio() (found []sensor) {
	measures := map[string]measure{
		"temp": {"°C", 1e-3}, "humidityrelative": {"%", 1e-3}, "pressure": {"hPa", 10}, "illuminance": {"lx", 1},
		"voltage": {"V", 1e-3}, "current": {"A", 1e-3}, "power": {"W", 1e-3}, "resistance": {"Ω", 1},
		"accel": {"m/s²", 1}, "anglvel": {"rad/s", 1}, "magn": {"µT", 100}, "distance": {"m", 1},
		"concentration": {"ppm", 1e4}, "massconcentration": {"µg/m³", 1},
	}
	for _, file := range slices.Concat(t.glob("bus/iio/devices/*/in_*_input"), t.glob("bus/iio/devices/*/in_*_raw")) {
		dir, stem := path.Dir(file), file[:strings.LastIndex(file, "_")]
		raw := strings.HasSuffix(file, "_raw")
		if raw && t.first(stem+"_input") != "" {
			continue
		}
		channel := strings.TrimPrefix(path.Base(stem), "in_")
		kind := channel[:strings.IndexAny(channel+"_", "0123456789_")]
		var scale, offset string // a channel's own, or else those that its kind shares
		if raw {
			scale = t.first(stem+"_scale", dir+"/in_"+kind+"_scale")
			offset = t.first(stem+"_offset", dir+"/in_"+kind+"_offset")
		}
		m, known := measures[kind]
		if !known || raw && scale == "" {
			m = measure{"", 1}
		}
		device, _ := fs.ReadLink(t.files, dir)
		place := path.Base(path.Dir(cmp.Or(device, dir+"/")))
		found = append(found, sensor{t.text(dir+"/name") + "." + channel, t.text(stem + "_label"), m.unit, place, func() (float64, error) {
			times, scaleErr := t.number(scale, 1)
			plus, offsetErr := t.number(offset, 0)
			if err := cmp.Or(scaleErr, offsetErr); err != nil {
				return 0, err
			}
			return t.scaled(file, plus, times*m.factor)
		}})
	}
	return found
}

func (t tree) oneWire() (found []sensor) {
	for _, file := range t.glob("bus/w1/devices/*/w1_slave") {
		id := path.Base(path.Dir(file))
		if family, _, _ := strings.Cut(id, "-"); !slices.Contains([]string{"10", "22", "28", "3b", "42"}, family) {
			continue
		}
		found = append(found, sensor{id, "1-Wire thermometer", "°C", id, func() (float64, error) {
			data, err := fs.ReadFile(t.files, file)
			if err != nil {
				return 0, err
			}
			return scratchpad(string(data))
		}})
	}
	return found
}

// scratchpad reads a 1-Wire thermometer's two lines: "BYTES : crc=XX YES" and "BYTES t=MILLIDEGREES".
func scratchpad(text string) (float64, error) {
	check, rest, _ := strings.Cut(text, "\n")
	_, digits, _ := strings.Cut(rest, "t=")
	milli, err := strconv.Atoi(strings.TrimSpace(digits))
	switch {
	case err != nil, strings.HasPrefix(check, strings.Repeat("00 ", 9)): // zeros have a good CRC
		return 0, errors.New("it sent no reading")
	case !strings.HasSuffix(check, "YES"):
		return 0, errors.New("its reading failed the CRC check")
	case milli == 85000:
		return 0, errors.New("it sent 85 °C, its power-on value, so it has not measured")
	case milli == 127937:
		return 0, errors.New("it had too little power to measure")
	}
	return float64(milli) / 1000, nil
}

// scaled rounds away what binary fractions add, such as the tail of 21.400000000000002.
func (t tree) scaled(file string, offset, factor float64) (float64, error) {
	value, err := t.number(file, 0)
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strconv.FormatFloat((value+offset)*factor, 'g', 12, 64), 64)
}

// number is fallback if no file is named.
func (t tree) number(file string, fallback float64) (float64, error) {
	if file == "" {
		return fallback, nil
	}
	data, err := fs.ReadFile(t.files, file)
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(string(data)), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s holds no number", file)
	}
	return value, nil
}

func (t tree) text(file string) string {
	data, _ := fs.ReadFile(t.files, file)
	return strings.TrimSpace(string(data))
}

// first returns the first of these files that exists.
func (t tree) first(files ...string) string {
	for _, file := range files {
		if _, err := fs.Stat(t.files, file); err == nil {
			return file
		}
	}
	return ""
}

func (t tree) glob(pattern string) []string {
	files, _ := fs.Glob(t.files, pattern)
	return files
}

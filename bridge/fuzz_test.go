package bridge

import (
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
)

func FuzzConfig(f *testing.F) {
	f.Add([]byte("time_zone: UTC\naudio: {backend: virtual}\nscreen: {rotate: 90, brightness: 0.5}\n" +
		"pins: {led: GPIO4}\nquiet_hours: {from: '22:00', to: '07:00'}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		c := defaultConfig()
		var report yamlfile.Report
		if report.Decode("comstar.yaml", text, &c) {
			c.check()
		}
		if err := report.Err(); err != nil && !strings.Contains(err.Error(), ".yaml") {
			t.Errorf("the refusal names no file: %v", err)
		} else if sane := c.Screen.Brightness > 0 && c.Screen.Brightness <= 1 && c.Screen.Rotate%90 == 0; err == nil && !sane {
			t.Errorf("accepted %+v", c.Screen)
		}
	})
}

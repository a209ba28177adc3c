package yamlfile

import (
	"strings"
	"testing"
)

func TestDepthAtAndOverItsLimit(t *testing.T) {
	type nest []nest
	for over := range 2 {
		var file struct {
			Lists nest `yaml:"lists"`
		}
		var report Report
		report.Decode("a.yaml", []byte("lists: "+strings.Repeat("[", 32+over)+strings.Repeat("]", 32+over)), &file)
		if err := report.Err(); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestValuesAtAndOverTheirCount(t *testing.T) {
	const around = 4 // the mapping counts twice, and its key and the list once
	for over := range 2 {
		if _, problems := decode("values: [" + strings.Repeat("a,", 200_000-around+over) + "]"); (problems != "") != (over == 1) {
			t.Errorf("%d over: %.200q", over, problems)
		}
	}
}

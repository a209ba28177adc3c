package yamlfile

import (
	"strings"
	"testing"
)

func TestAliasesExpandOnlySoFar(t *testing.T) {
	for aliases, refused := range map[int]bool{30: false, 31: true} { // each copy is a 32nd of maxText
		var file struct {
			Texts []string `yaml:"texts"`
		}
		var report Report
		report.Decode("a.yaml", []byte("texts: [&a "+strings.Repeat("x", maxText/32)+strings.Repeat(", *a", aliases)+"]"), &file)
		if err := report.Err(); (err != nil) != refused {
			t.Errorf("%d aliases: %.200v", aliases, err)
		}
	}
}
func TestValuesAtAndOverTheirCount(t *testing.T) {
	// The mapping counts twice, and its key, each list, each alias and each letter once.
	const aliases, rest = 198, 200_000 - 4 - 1000 - 198*1001 - 1
	for over := range 2 {
		var file struct {
			Lists [][]string `yaml:"lists"`
		}
		var report Report
		text := "lists: [&a [" + strings.Repeat("a,", 999) + "]" + strings.Repeat(", *a", aliases) + ", [" + strings.Repeat("a,",
			rest+over) + "]]"
		report.Decode("a.yaml", []byte(text), &file)
		if err := report.Err(); (err != nil) != (over == 1) {
			t.Errorf("%d over: %.200v", over, err)
		}
	}
}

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

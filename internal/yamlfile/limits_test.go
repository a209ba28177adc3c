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

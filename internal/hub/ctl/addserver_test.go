package ctl

import (
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
)

func TestOnlyAPinnedNPXCommandBecomesAPackage(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y mail@1.2.3 -y a": "npx_package: mail@1.2.3\nargs: [-y, a]\n",
		"npx --yes mail@1.2.3":   "npx_package: mail@1.2.3\n",
		"npx mail@1.2.3":         "npx_package: mail@1.2.3\n",
		"npx -y mail":            "command: [npx, -y, mail]\n",
		"npx":                    "command: [npx]\n",
		"uvx mail@1.2.3":         "command: [uvx, mail@1.2.3]\n",
	} {
		file, err := Server{Name: "mail", Command: strings.Fields(command)}.describe()
		if got := string(yamlfile.Encode(file)); got != "id: mail\n"+want || err != nil {
			t.Errorf("%s gives %q, %v", command, got, err)
		}
	}
}

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"comstar/audio"
	"comstar/internal/platform/cli"
)

func devicesCommand(flags *pflag.FlagSet) action {
	var listing cli.Listing
	flags.BoolVar(&listing.JSON, "json", false, "Print one JSON array.")
	backend := choice(flags, "audio", "The sound system to ask", "auto", "pulse", "alsa", "virtual")
	return func(env *cli.Env) error { return listDevices(env, cmp.Or(*backend, "auto"), listing) }
}

func listDevices(env *cli.Env, backend string, listing cli.Listing) error {
	devices, err := audio.Devices(backend)
	if err != nil {
		env.Hintf("No sound: %s", err)
	}
	screens, _ := filepath.Glob("/dev/fb[0-9]*")
	for i, path := range screens {
		name, _ := os.ReadFile(filepath.Join("/sys/class/graphics", filepath.Base(path), "name"))
		devices = append(devices, audio.Device{Kind: "screen", Backend: "framebuffer", ID: path, Name: strings.TrimSpace(string(name)), Default: i == 0})
	}
	if len(screens) == 0 {
		env.Hintf("No screen: there is no /dev/fbN.")
	}
	return cli.List(env, listing, devices, "KIND\tBACKEND\tID\tNAME\t", func(d audio.Device) []string {
		return []string{d.Kind, d.Backend, d.ID, d.Name, map[bool]string{true: "default"}[d.Default]}
	})
}

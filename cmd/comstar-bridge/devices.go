package main

import (
	"os"
	"path/filepath"
	"strings"

	"comstar/audio"
	"comstar/internal/cli"
)

type devicesCommand struct {
	cli.Listing
	Audio string `help:"The sound system to ask." enum:"auto,pulse,alsa,virtual" default:"auto"`
}

func (c *devicesCommand) Run(env *cli.Env) error {
	devices, err := audio.Devices(c.Audio)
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
	return cli.List(env, c.Listing, devices, "KIND\tBACKEND\tID\tNAME\t", func(d audio.Device) []string {
		return []string{d.Kind, d.Backend, d.ID, d.Name, map[bool]string{true: "default"}[d.Default]}
	})
}

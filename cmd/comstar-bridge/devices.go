package main

import (
	"cmp"

	"github.com/spf13/pflag"

	"comstar/audio"
	"comstar/internal/platform/cli"
	"comstar/internal/terminal/screen"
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
	screens := screen.Devices()
	devices = append(devices, screens...)
	if len(screens) == 0 {
		env.Hintf("No screen: there is no /dev/fbN.")
	}
	return cli.List(env, listing, devices, "KIND\tBACKEND\tID\tNAME\t", func(d audio.Device) []string {
		return []string{d.Kind, d.Backend, d.ID, d.Name, map[bool]string{true: "default"}[d.Default]}
	})
}

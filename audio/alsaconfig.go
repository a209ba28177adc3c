package audio

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// alsaFiles are where people configure ALSA.
func alsaFiles() []string {
	home := os.Getenv("HOME")
	return []string{
		"/etc/asound.conf", filepath.Join(home, ".asoundrc"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "alsa/asoundrc"),
	}
}

// alsaFingerprint changes when a card comes or goes, when udev grants access
// to one, and when the configuration is edited.
func alsaFingerprint() string {
	var text strings.Builder
	for _, path := range slices.Concat(glob("/dev/snd", "*"), alsaFiles(), filepath.SplitList(os.Getenv("ALSA_CONFIG_PATH"))) {
		fmt.Fprintln(&text, path)
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&text, info.Mode(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

var setsDefault = regexp.MustCompile(`(?m)^[^#\n]*\b(pcm\.!?default|defaults\.pcm\.!?card)([\s{=.]|$)`)

// hasOwnDefault reports whether somebody chose what "default" is. Otherwise it is merely card 0.
func hasOwnDefault(pcms []Device, files []string) bool {
	// ALSA's own definition takes a card, and so is listed again for each. One that replaces it is not.
	replaced := slices.ContainsFunc(pcms, func(pcm Device) bool { return pcm.ID == alsaDefault }) &&
		!slices.ContainsFunc(pcms, func(pcm Device) bool { return strings.HasPrefix(pcm.ID, alsaDefault+":CARD=") })
	return replaced || os.Getenv("ALSA_CARD") != "" || os.Getenv("ALSA_PCM_CARD") != "" ||
		slices.ContainsFunc(files, func(path string) bool { return setsDefault.MatchString(readText(path)) })
}

//go:build !cgo

package audio

import "comstar/internal/platform/hint"

var errNoSound = hint.New("this build has no sound, because it was made with CGO_ENABLED=0",
	"rebuild with `make build`, or for a Pi with `make build GOARCH=arm64` (needs gcc-aarch64-linux-gnu)")

type miniaudio struct{ server string }

func (*miniaudio) pcms() ([]Device, error)                      { return nil, errNoSound }
func (*miniaudio) start(endpoint, func([]byte)) (func(), error) { return nil, errNoSound }
func (*miniaudio) close()                                       {}

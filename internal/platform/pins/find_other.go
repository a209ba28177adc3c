//go:build !linux

package pins

import (
	"fmt"

	"periph.io/x/conn/v3/gpio"

	"comstar/internal/platform/hint"
)

// ByName finds one of this board's pins.
func ByName(name string) (gpio.PinIO, error) {
	return nil, hint.Add(fmt.Errorf("find the pin %q: pins need Linux", name), "run this service on a terminal")
}

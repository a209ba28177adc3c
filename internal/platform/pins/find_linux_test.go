package pins

import (
	"fmt"
	"testing"
)

func TestHeaderPinsGoByPositionWhateverTheKernelCallsThem(t *testing.T) {
	mainline, named := make([]string, 54), make([]string, 54)
	copy(mainline, []string{"ID_SDA", "ID_SCL", "SDA1", "SCL1", "GPIO_GCLK", "GPIO5"})
	for offset := range headerLines {
		named[offset] = fmt.Sprint("GPIO", offset)
	}
	expander := chip{"gpiochip0", "raspberrypi-exp-gpio", []string{"BT_ON", "GPIO4", ""}}
	for board, header := range map[string]chip{
		"Pi 3": {"gpiochip2", "pinctrl-bcm2835", mainline}, "Pi 4": {"gpiochip2", "pinctrl-bcm2711", mainline},
		"Pi 5": {"gpiochip2", "pinctrl-rp1", make([]string, 54)}, "Raspberry Pi OS": {"gpiochip2", "pinctrl-rp1", named},
	} {
		for name, want := range map[string]string{
			"GPIO0": "gpiochip2:0", "GPIO4": "gpiochip2:4", "GPIO27": "gpiochip2:27", "BT_ON": "gpiochip0:0",
			"GPIO28": ":0", "GPIO04": ":0", "": ":0",
		} {
			if device, offset := locate([]chip{expander, header}, name); fmt.Sprint(device, ":", offset) != want {
				t.Errorf("%s: %q is %s:%d, want %s", board, name, device, offset, want)
			}
		}
	}
}

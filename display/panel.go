package display

import (
	"errors"
	"image"
	"log/slog"

	periph "periph.io/x/conn/v3/display"
)

// drawer is a periph Drawer that can dim in software.
type drawer interface {
	periph.Drawer
	setGain(float64)
}

// kernel is what a framebuffer has beside its pixels.
type kernel interface {
	blank(bool) error
	// check fails if the device has gone or changed its format.
	check() error
	close() error
}

// panel is one attached screen: its pixels, its power and its light.
type panel struct {
	drawer    drawer
	kernel    kernel     // nil for memory
	backlight *backlight // nil without one
	log       *slog.Logger
	light     float64 // as last shown; 0 is blanked
	gain      float64 // the part of it done in software
	lit       bool    // whether light and gain have been applied yet

	keepSignal func() bool // nil means never
	down       bool        // whether the output is powered down
}

func virtualPanel(width, height, rotate int) (*panel, error) {
	f := format{
		width: width, height: height, stride: width * 4, bits: 32,
		red: channel{16, 8}, green: channel{8, 8}, blue: channel{0, 8},
	}
	s, err := newSurface("virtual (simulated)", make([]byte, f.stride*height), f, rotate)
	if err != nil {
		return nil, err
	}
	return &panel{drawer: s}, nil
}

// present draws the damaged parts of the picture on the device, at the given light.
func (p *panel) present(pic *picture, damage []image.Rectangle, light float64) error {
	p.powerDown(light == 0 && (p.keepSignal == nil || !p.keepSignal()))
	if p.lit && light == p.light {
		return pic.draw(p.drawer, damage...)
	}
	softGain := gain(light)
	if p.backlight != nil {
		if err := p.backlight.set(light); err != nil {
			p.log.Warn("dimming in software, as the backlight cannot be set", "error", err)
		} else if p.backlight.dims() {
			softGain = 1
		}
	}
	if !p.lit || softGain != p.gain {
		p.drawer.setGain(softGain)
		damage = []image.Rectangle{pic.bounds}
	}
	p.light, p.gain, p.lit = light, softGain, true
	return pic.draw(p.drawer, damage...)
}

func (p *panel) powerDown(down bool) {
	if p.kernel == nil || p.lit && down == p.down {
		return
	}
	p.down = down
	// Not every driver can, and the pixels are black anyway.
	if err := p.kernel.blank(down); err != nil {
		p.log.Debug("the screen's driver does not blank", "error", err)
	}
}

func (p *panel) check() error {
	if p.kernel == nil {
		return nil
	}
	return p.kernel.check()
}

func (p *panel) close() error {
	err := p.drawer.Halt()
	if p.kernel != nil {
		if p.down {
			_ = p.kernel.blank(false) // not every driver can
		}
		err = errors.Join(err, p.kernel.close())
	}
	if p.backlight != nil {
		err = errors.Join(err, p.backlight.restore())
	}
	return err
}

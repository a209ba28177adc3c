package pins

import (
	"errors"
	"sync"
	"time"

	"github.com/warthog618/go-gpiocdev"
	"periph.io/x/conn/v3/gpio"
	"periph.io/x/conn/v3/physic"
)

// A line is a periph pin on the kernel's GPIO device. Periph's own makes
// an output low before it sets the level, and sees only the chips that were there at the start.
type line struct {
	name, device string
	offset       int
	edges        chan struct{}

	mu      sync.Mutex
	request *gpiocdev.Line // nil until In or Out
	output  bool
	pull    gpio.Pull
	level   gpio.Level // as last read or written
}

var (
	biases = map[gpio.Pull]gpiocdev.LineBias{
		gpio.Float: gpiocdev.WithBiasDisabled, gpio.PullDown: gpiocdev.WithPullDown, gpio.PullUp: gpiocdev.WithPullUp,
	}
	triggers = map[gpio.Edge]gpiocdev.LineEdge{
		gpio.RisingEdge: gpiocdev.WithRisingEdge, gpio.FallingEdge: gpiocdev.WithFallingEdge, gpio.BothEdges: gpiocdev.WithBothEdges,
	}
	values = map[gpio.Level]int{gpio.Low: 0, gpio.High: 1}
)

func (l *line) In(pull gpio.Pull, edge gpio.Edge) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.output, l.pull = false, pull
	if edge == gpio.NoEdge {
		return l.claim(gpiocdev.AsInput, biases[pull])
	}
	return l.claim(gpiocdev.AsInput, biases[pull], triggers[edge], gpiocdev.WithEventHandler(l.noteEdge))
}

// Out hands the kernel the direction and the level in one request, so the pin never shows the other level.
func (l *line) Out(level gpio.Level) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.level = level
	if l.request != nil && l.output {
		return l.request.SetValue(values[level])
	}
	l.output = true
	return l.claim(gpiocdev.AsOutput(values[level]))
}

func (l *line) claim(options ...gpiocdev.LineReqOption) (err error) {
	if l.request != nil {
		_ = l.request.Close() // fails only when repeated
	}
	l.request, err = gpiocdev.RequestLine(l.device, l.offset, append(options, gpiocdev.WithConsumer("comstar"))...)
	return err
}

// Read repeats the last level if the kernel gives none, so that a failure is no press.
func (l *line) Read() gpio.Level {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.request == nil {
		return l.level
	}
	value, err := l.request.Value()
	if err == nil {
		l.level = value == 1
	}
	return l.level
}

func (l *line) noteEdge(gpiocdev.LineEvent) {
	select {
	case l.edges <- struct{}{}:
	default:
	}
}

// WaitForEdge waits for ever if timeout is negative.
func (l *line) WaitForEdge(timeout time.Duration) bool {
	var expired <-chan time.Time
	if timeout >= 0 {
		expired = time.After(timeout)
	}
	select {
	case <-l.edges:
		return true
	case <-expired:
		return false
	}
}

func (l *line) Pull() gpio.Pull {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pull
}

func (l *line) PWM(gpio.Duty, physic.Frequency) error {
	return errors.New("the kernel's GPIO device has no PWM")
}

func (l *line) Name() string           { return l.name }
func (l *line) String() string         { return l.name }
func (l *line) Number() int            { return l.offset }
func (l *line) Function() string       { return "" }
func (l *line) DefaultPull() gpio.Pull { return gpio.PullNoChange }
func (l *line) Halt() error            { return nil }

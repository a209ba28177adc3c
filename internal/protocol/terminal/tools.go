// Package terminal is what hub and bridge agree on across the tunnel: the
// client.terminal tools, and the routes that serve the hub alone.
package terminal

import (
	"bytes"
	"context"
	"image/png"
	"io"
	"reflect"
	"slices"

	"comstar/internal/protocol/tool"
)

// ID is the provider that every terminal runs.
const ID = "client.terminal"

// A Room is what the tools act on; bridge/routes.go makes it.
// Each group of methods is in the named package under internal/terminal.
type Room interface {
	// room
	Asleep() bool
	SetAsleep(bool)
	// listen
	Mic() Mic
	// speaker
	Volume() (Level, error)
	ChangeVolume(func(Level) Level) (Level, error)
	PlayTone(ctx context.Context, tone string) (heard bool, _ error)
	// screen
	Light() (Light, error)
	SetMode(mode string) error
	SetBrightness(float64) error
	ShowCard(Card) (seconds int, _ error)
	WritePNG(io.Writer) error
	// timer
	Timers
	// media
	Player
}

// tools are those that run on the terminal, in the order listed. To add one, add an entry here.
// Its schemas come from its function's argument and result structs; see [tool.FieldsOf] for the tags.
var tools = []definition{
	define("set_display", idempotent, "Choose what the room's screen shows: an animated face, a clock, or nothing.",
		func(_ context.Context, room Room, in modeArgs) (modeResult, error) {
			return modeResult{true, in}, room.SetMode(in.Mode)
		}),
	define("play_tone", tool.Traits{Sound: true},
		"Play a short tone on the room's speaker, and answer once it has played. The answer has muted: true when nobody could hear it.",
		func(ctx context.Context, room Room, in toneArgs) (toneResult, error) {
			heard, err := room.PlayTone(ctx, in.Tone)
			return toneResult{true, in, !heard}, err
		}),
	define("mic_status", readOnly, "Report on the room's microphone (not the speaker): whether it is muted, "+
		"whether sound is arriving from it, and how long ago the wake word was heard.",
		func(_ context.Context, room Room, _ None) (Mic, error) { return room.Mic(), nil }),
	define("screen_state", readOnly, "Report whether the room's screen is on, and its brightness from 0 to 1.",
		func(_ context.Context, room Room, _ None) (Light, error) { return room.Light() }),
	define("sleep_enter", idempotent, "Put the room's terminal to sleep: the screen dims, and it stops watching, "+
		"and hears only the wake word, until someone wakes it. It still answers calls.",
		func(_ context.Context, room Room, _ None) (sleepResult, error) {
			room.SetAsleep(true)
			return sleepResult{true, "sleeping"}, nil
		}),
	define("sleep_status", readOnly, "Report whether the room's terminal is asleep.",
		func(_ context.Context, room Room, _ None) (sleepStatus, error) {
			return sleepStatus{room.Asleep()}, nil
		}),
	define("volume_get", readOnly, "Report the volume of the room's speaker, and whether the speaker (not the microphone) is muted.",
		func(_ context.Context, room Room, _ None) (Level, error) { return room.Volume() }),
	define("volume_set", idempotent, "Set the volume of the room's speaker, and unmute the speaker.",
		func(_ context.Context, room Room, in struct {
			Percent int `json:"percent" range:"0,100"`
		}) (volumeResult, error) {
			return changeVolume(room, func(Level) Level { return Level{Percent: in.Percent} })
		}),
	define("volume_adjust", tool.Traits{Lapses: true},
		"Turn the room's speaker up or down, stopping at 0 and 100, and unmute the speaker.",
		func(_ context.Context, room Room, in struct {
			Delta int `json:"delta" range:"-100,100" help:"Percentage points; negative is quieter."`
		}) (volumeResult, error) {
			return changeVolume(room, func(old Level) Level { return Level{Percent: old.Percent + in.Delta} })
		}),
	define("volume_mute", idempotent, "Mute or unmute the room's speaker (not the microphone). Unmuting restores the level.",
		func(_ context.Context, room Room, in struct {
			Muted bool `json:"muted"`
		}) (volumeResult, error) {
			return changeVolume(room, func(old Level) Level { return Level{Percent: old.Percent, Muted: in.Muted} })
		}),
	define("show", idempotent, "Show a card on the room's screen, with any of a title, text and an image, in place of any earlier card. "+
		"It answers once the card is up; afterwards the screen returns to its mode.",
		func(_ context.Context, room Room, card Card) (showResult, error) {
			seconds, err := room.ShowCard(card)
			return showResult{true, seconds}, err
		}).fetching(),
	define("screen_set", idempotent, "Set the brightness of the room's screen, from 0 to 1. "+
		"The answer is what it shows now, which quiet hours, sleep, blank mode or an alert may change.",
		func(_ context.Context, room Room, in struct {
			Brightness float64 `json:"brightness" range:"0,1"`
		}) (lightResult, error) {
			if err := room.SetBrightness(in.Brightness); err != nil {
				return lightResult{}, err
			}
			light, err := room.Light()
			return lightResult{true, light}, err
		}),
	define("sleep_exit", idempotent, "Wake the room's terminal from sleep.",
		func(_ context.Context, room Room, _ None) (sleepResult, error) {
			room.SetAsleep(false)
			return sleepResult{true, "awake"}, nil
		}),
	define("screenshot", tool.Traits{ReadOnly: true, Picture: true},
		"Return what the room's screen shows now, as a PNG image. This is not the camera.",
		func(_ context.Context, room Room, _ None) (screenshotResult, error) {
			var file bytes.Buffer
			if err := room.WritePNG(&file); err != nil {
				return screenshotResult{}, err
			}
			size, err := png.DecodeConfig(bytes.NewReader(file.Bytes()))
			return screenshotResult{true, size.Width, size.Height, file.Bytes()}, err
		}),
	timerSet, timerList, timerCancel,
	mediaStop, mediaPause, mediaResume, mediaStatus,
}

// Level is the speaker's volume.
type Level struct {
	Percent int  `json:"percent" range:"0,100"`
	Muted   bool `json:"muted"`
}

// Mic is the microphone's state.
type Mic struct {
	Muted         bool   `json:"muted"`
	DeviceOK      bool   `json:"deviceOk"`
	LastWakeAgoMs *int64 `json:"lastWakeAgoMs"`
}

// Light says whether the screen is lit, and how brightly.
type Light struct {
	On         bool    `json:"on"`
	Brightness float64 `json:"brightness" range:"0,1"`
}

// A Card covers the screen for some seconds.
type Card struct {
	Title   string `json:"title,omitempty" help:"Up to 120 characters."`
	Text    string `json:"text,omitempty" help:"Markdown or plain text, up to 4000 characters. Line breaks are kept, and long text scrolls."`
	Image   string `json:"image,omitempty" help:"The http(s) URL of a picture (not of a web page), or a small picture as base64 or a data: URL."`
	Seconds int    `json:"seconds,omitempty" range:"1,3600" help:"Left out: 15, or as long as the text takes to read."`
}

type (
	modeArgs struct {
		Mode string `json:"mode" enum:"avatar,clock,blank"`
	}
	modeResult struct {
		OK bool `json:"ok"`
		modeArgs
	}
	toneArgs struct {
		Tone string `json:"tone" enum:"ack,error,attention"`
	}
	toneResult struct {
		OK bool `json:"ok"`
		toneArgs
		Muted bool `json:"muted,omitempty"`
	}
	sleepResult struct {
		OK    bool   `json:"ok"`
		State string `json:"state"`
	}
	sleepStatus struct {
		Sleeping bool `json:"sleeping"`
	}
	volumeResult struct {
		OK bool `json:"ok"`
		Level
	}
	showResult struct {
		OK      bool `json:"ok"`
		Seconds int  `json:"seconds"`
	}
	lightResult struct {
		OK bool `json:"ok"`
		Light
	}
	screenshotResult struct {
		OK     bool `json:"ok"`
		Width  int  `json:"width"`
		Height int  `json:"height"`
		png    []byte
	}
)

func (r screenshotResult) Attachment() tool.Block {
	return tool.Block{Type: "image", Data: r.png, MIMEType: "image/png"}
}

func changeVolume(room Room, change func(Level) Level) (volumeResult, error) {
	level, err := room.ChangeVolume(change)
	return volumeResult{true, level}, err
}

var readOnly, idempotent = tool.Traits{ReadOnly: true}, tool.Traits{Idempotent: true}

// The tools that other code refers to. A new tool needs no entry.
var (
	SetDisplay, Screenshot              = named("set_display"), named("screenshot")
	SetTimer                            = named("timer_set")
	SleepEnter, SleepExit, SleepStatus  = named("sleep_enter"), named("sleep_exit"), named("sleep_status")
	VolumeSet, VolumeAdjust, VolumeMute = named("volume_set"), named("volume_adjust"), named("volume_mute")
)

type definition struct {
	name, description string
	traits            tool.Traits
	openWorld         bool
	in, out           reflect.Type
	run               func(context.Context, Room, tool.Values) (any, error)
}

func define[In, Out any](name string, traits tool.Traits, description string, run func(context.Context, Room, In) (Out, error)) definition {
	return definition{name, description, traits, false, reflect.TypeFor[In](), reflect.TypeFor[Out](),
		func(ctx context.Context, room Room, arguments tool.Values) (any, error) {
			var in In
			if err := arguments.Decode(&in); err != nil {
				return nil, err
			}
			return run(ctx, room, in)
		}}
}

func (d definition) spec() tool.Spec {
	return tool.Spec{
		Name: d.name, Description: d.description, Traits: d.traits, OpenWorld: d.openWorld,
		Input: tool.FieldsOf(d.in), Output: tool.FieldsOf(d.out),
	}
}

// fetching marks a tool that may get a URL.
func (d definition) fetching() definition {
	d.openWorld = true
	return d
}

func named(name string) tool.Spec {
	return tools[slices.IndexFunc(tools, func(d definition) bool { return d.name == name })].spec()
}

// Specs describes the tools for the hub, which lists them even with no terminal online.
func Specs() (specs []tool.Spec) {
	for _, d := range tools {
		specs = append(specs, d.spec())
	}
	return specs
}

// Tools are the tools as the bridge serves them.
func Tools(room Room) (set tool.Set) {
	for _, d := range tools {
		set = append(set, tool.Untyped(d.spec(), func(ctx context.Context, _ tool.Call, arguments tool.Values) (any, error) {
			return d.run(ctx, room, arguments)
		}))
	}
	return set
}

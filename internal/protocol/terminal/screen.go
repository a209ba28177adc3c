package terminal

import "comstar/internal/protocol/tool"

var brightness = tool.Field{Name: "brightness", Type: tool.Float, Range: &[2]float64{0, 1}, Required: true}

// The terminal's tools for cards, light and waking.
var (
	Show = tool.Spec{
		Name: "show", Traits: settles,
		Input: tool.Fields{
			{Name: "title", Type: tool.String, Description: "Up to 120 characters."},
			{Name: "text", Type: tool.String, Description: "Plain text, up to 600 characters. Line breaks are kept."},
			{Name: "image", Type: tool.String, Description: "A PNG or JPEG as base64 or a data: URL, up to 1 MiB and 1920×1080 pixels in all. Other URLs are not fetched."},
			{Name: "seconds", Type: tool.Int, Range: &[2]float64{1, 3600}, Default: int64(15)},
		},
		Output:      tool.Fields{ok, {Name: "seconds", Type: tool.Int, Required: true}},
		Description: "Show a card on the room's screen, with any of a title, text and an image, in place of any earlier card. It answers once the card is up; afterwards the screen returns to its mode.",
	}
	ScreenSet = tool.Spec{
		Name: "screen_set", Traits: settles, Input: tool.Fields{brightness},
		Output:      tool.Fields{ok, {Name: "on", Type: tool.Bool, Required: true}, brightness},
		Description: "Set the brightness of the room's screen, from 0 to 1. The answer is what it shows now, which quiet hours, sleep, blank mode or an alert may change.",
	}
	SleepExit = tool.Spec{
		Name: "sleep_exit", Traits: settles, Output: SleepEnter.Output,
		Description: "Wake the room's terminal from sleep.",
	}
	Screenshot = tool.Spec{
		Name: "screenshot", Traits: reads,
		Output:      tool.Fields{ok, {Name: "width", Type: tool.Int, Required: true}, {Name: "height", Type: tool.Int, Required: true}},
		Description: "Return what the room's screen shows now, as a PNG image. This is not the camera.",
	}
)

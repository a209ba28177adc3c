// Package terminal is what hub and bridge agree on across the tunnel: the
// client.terminal tools, and the routes that serve the hub alone.
package terminal

import "comstar/internal/protocol/tool"

// ID is the provider that every terminal runs.
const ID = "client.terminal"

var (
	reads   = tool.Traits{ReadOnly: true}
	settles = tool.Traits{Idempotent: true}

	ok      = tool.Field{Name: "ok", Type: tool.Bool, Required: true}
	mode    = tool.Field{Name: "mode", Type: tool.Enum, Values: []string{"avatar", "clock", "blank"}, Required: true}
	tone    = tool.Field{Name: "tone", Type: tool.Enum, Values: []string{"ack", "error", "attention"}, Required: true}
	percent = tool.Field{Name: "percent", Type: tool.Int, Range: &[2]float64{0, 100}, Required: true}
	muted   = tool.Field{Name: "muted", Type: tool.Bool, Required: true}
	volume  = tool.Fields{ok, percent, muted}
)

// The tools that run on the terminal.
var (
	SetDisplay = tool.Spec{
		Name: "set_display", Traits: settles, Input: tool.Fields{mode}, Output: tool.Fields{ok, mode},
		Description: "Choose what the room's screen shows: an animated face, a clock, or nothing.",
	}
	PlayTone = tool.Spec{
		Name: "play_tone", Traits: tool.Traits{Sound: true}, Input: tool.Fields{tone}, Output: tool.Fields{ok, tone, {Name: "muted", Type: tool.Bool}},
		Description: "Play a short tone on the room's speaker, and answer once it has played. The answer has muted: true when nobody could hear it.",
	}
	MicStatus = tool.Spec{
		Name: "mic_status", Traits: reads,
		Output: tool.Fields{
			muted,
			{Name: "deviceOk", Type: tool.Bool, Required: true},
			{Name: "lastWakeAgoMs", Type: tool.Int, Required: true, Nullable: true},
		},
		Description: "Report on the room's microphone (not the speaker): whether it is muted, whether sound is arriving from it, and how long ago the wake word was heard.",
	}
	ScreenState = tool.Spec{
		Name: "screen_state", Traits: reads,
		Output: tool.Fields{
			{Name: "on", Type: tool.Bool, Required: true},
			{Name: "brightness", Type: tool.Float, Range: &[2]float64{0, 1}, Required: true},
		},
		Description: "Report whether the room's screen is on, and its brightness from 0 to 1.",
	}
	SleepEnter = tool.Spec{
		Name: "sleep_enter", Traits: settles, Output: tool.Fields{ok, {Name: "state", Type: tool.String, Required: true}},
		Description: "Put the room's terminal to sleep: the screen dims, and it stops watching, and hears only the wake word, until someone wakes it. It still answers calls.",
	}
	SleepStatus = tool.Spec{
		Name: "sleep_status", Traits: reads, Output: tool.Fields{{Name: "sleeping", Type: tool.Bool, Required: true}},
		Description: "Report whether the room's terminal is asleep.",
	}
	VolumeGet = tool.Spec{
		Name: "volume_get", Traits: reads, Output: tool.Fields{percent, muted},
		Description: "Report the volume of the room's speaker, and whether the speaker (not the microphone) is muted.",
	}
	VolumeSet = tool.Spec{
		Name: "volume_set", Traits: settles, Input: tool.Fields{percent}, Output: volume,
		Description: "Set the volume of the room's speaker, and unmute the speaker.",
	}
	VolumeAdjust = tool.Spec{
		Name: "volume_adjust", Output: volume,
		Input:       tool.Fields{{Name: "delta", Type: tool.Int, Range: &[2]float64{-100, 100}, Required: true, Description: "Percentage points; negative is quieter."}},
		Description: "Turn the room's speaker up or down, stopping at 0 and 100, and unmute the speaker.",
	}
	VolumeMute = tool.Spec{
		Name: "volume_mute", Traits: settles, Input: tool.Fields{muted}, Output: volume,
		Description: "Mute or unmute the room's speaker (not the microphone). Unmuting restores the level.",
	}
)

// Specs lists the tools that the hub passes on to a terminal.
func Specs() []tool.Spec {
	return []tool.Spec{
		SetDisplay, PlayTone, MicStatus, ScreenState, SleepEnter, SleepStatus, VolumeGet, VolumeSet, VolumeAdjust, VolumeMute,
		Show, ScreenSet, SleepExit, Screenshot,
	}
}

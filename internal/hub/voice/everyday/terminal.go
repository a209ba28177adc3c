package everyday

import (
	"context"
	"fmt"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const volumeStep = 10 // percentage points

func terminalIntents() []intent {
	return []intent{
		{do: fixed(terminal.SleepEnter, tool.Values{}, "Good night."), final: true, patterns: []string{"(go to sleep|good night|goodnight)"}},
		{do: dismiss, final: true, patterns: []string{"(never mind|nevermind|forget it|cancel)"}},
		{do: fixed(terminal.VolumeMute, tool.Values{"muted": true}, "Muted."), patterns: []string{
			"(mute [the] (speaker|sound|volume)|turn the sound off|turn off the sound)",
		}},
		{do: fixed(terminal.VolumeMute, tool.Values{"muted": false}, "Sound is on."), patterns: []string{
			"(unmute [the] (speaker|sound|volume)|turn the sound [back] on|turn on the sound)",
		}},
		{do: setVolume, patterns: []string{"[<set>] [the|your] volume [to] ({percent}|{fraction}) [<percent>]"}},
		{do: adjustVolume, patterns: []string{
			"([turn] [the|your] volume {way}|turn {way} [the|your] volume) [<bit>|by {points} [<percent>]]",
		}},
		{do: adjustVolume, implies: grammar.Values{"way": "up"}, patterns: []string{
			"([speak|talk] [<bit>] louder|speak up|(increase|raise) [the] volume)",
		}},
		{do: adjustVolume, implies: grammar.Values{"way": "down"}, patterns: []string{
			"([speak|talk] [<bit>] (quieter|softer)|(decrease|lower|reduce) [the] volume)",
		}},
		{do: tellVolume, patterns: []string{"<whatis> (the|your) volume"}},
	}
}

// fixed runs one of the terminal's tools, always alike.
func fixed(spec tool.Spec, arguments tool.Values, reply string) func(context.Context, Request) (string, error) {
	return func(ctx context.Context, r Request) (string, error) {
		return r.change(ctx, terminal.ID, spec.Name, arguments, reply)
	}
}

func dismiss(ctx context.Context, r Request) (string, error) {
	_, _ = r.endRinging(ctx) // an older terminal has no timers, and a bell that goes on speaks for itself
	return "Okay.", nil
}

func setVolume(ctx context.Context, r Request) (string, error) {
	return r.change(ctx, terminal.ID, terminal.VolumeSet.Name, tool.Values{"percent": r.percent()}, "Volume set.")
}

func adjustVolume(ctx context.Context, r Request) (string, error) {
	delta, reply := r.points(volumeStep), "Louder."
	if delta < 0 {
		reply = "Quieter."
	}
	return r.change(ctx, terminal.ID, terminal.VolumeAdjust.Name, tool.Values{"delta": delta}, reply)
}

func tellVolume(ctx context.Context, r Request) (string, error) {
	level, err := call[terminal.Level](ctx, r, terminal.ID, "volume_get", tool.Values{})
	return fmt.Sprintf("The volume is %d percent.", level.Percent), err
}

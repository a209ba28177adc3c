package everyday

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	theMusic   = "[the|this] (music|radio|song|podcast|playback|stream)"
	sayNoMedia = "Nothing is playing."
)

func mediaIntents() []intent {
	return []intent{
		{do: playStation, final: true, patterns: []string{
			"(play|put on|turn on|listen to|tune to|tune in to|switch to) [the|some|my] {station} [on the radio]",
			"put [the|some|my] {station} on",
			"(play|put on|turn on|switch on|start) [the|some] (radio|music)",
			"(put|turn|switch) [the|some] (radio|music) on",
		}},
		{do: control("media_pause", "Paused."), final: true, patterns: []string{"pause [it|" + theMusic + "]"}},
		{do: control("media_resume", "Okay."), final: true, patterns: []string{
			"((resume|unpause) [it|playing|" + theMusic + "]|continue (playing|" + theMusic + ")|keep playing|play)",
		}},
		{do: control("media_stop", "Okay."), final: true, patterns: []string{
			"(stop playing [" + theMusic + "]|(stop|turn off|switch off) " + theMusic + "|(turn|switch) " + theMusic + " off)",
		}},
		{do: stopSound, final: true, patterns: []string{"stop"}},
		{do: tellMedia, final: true, patterns: []string{
			"(<whatis> (playing|this song|on the radio)|what (song|station) is (this|playing)|what am i listening to)",
		}},
	}
}

// stationSlot gives a station's name as the owner wrote it.
func stationSlot(names []string) (slot grammar.Slot) {
	byKey := map[string]string{}
	for _, name := range names {
		byKey[grammar.Key(skill.Words(name))] = name
		slot.Likely = append(slot.Likely, grammar.Spoken(skill.Words(name)))
	}
	slot.Read = func(text string) string { return byKey[grammar.Key(strings.Fields(text))] }
	return slot
}

// LikelyStations is [Likely] for the requests that name one of these stations.
func LikelyStations(names []string) [][]string {
	return mustParse("play {station}").Likely(grammar.Slots{"station": stationSlot(names)})
}

func playStation(ctx context.Context, r Request) (string, error) {
	if len(r.Stations) == 0 {
		return "", refuse("Sorry, no radio station is set up in this house.")
	}
	name := cmp.Or(r.said["station"], r.Stations[0])
	reply, err := r.change(ctx, terminal.ID, terminal.MediaPlay.Name, tool.Values{"station": name}, fmt.Sprintf("Playing %s.", name))
	if fault, ok := errors.AsType[*tool.Fault](err); ok && fault.Happened() == tool.NoEffect {
		return "", refuse("Sorry, I cannot play %s just now.", name)
	}
	return reply, err
}

func control(method, reply string) func(context.Context, Request) (string, error) {
	return func(ctx context.Context, r Request) (string, error) {
		said, err := r.change(ctx, terminal.ID, method, tool.Values{}, reply)
		if fault, ok := errors.AsType[*tool.Fault](err); ok && fault.Code == tool.Unavailable {
			return "", refuse(sayNoMedia)
		}
		return said, err
	}
}

// stopSound leaves the music if there was a timer to end.
func stopSound(ctx context.Context, r Request) (string, error) {
	if ended, _ := r.endRinging(ctx); len(ended) == 0 {
		_, _ = r.Call(ctx, terminal.ID, "media_stop", tool.Values{}) // an older terminal has no music
	}
	return "Okay.", nil
}

func tellMedia(ctx context.Context, r Request) (string, error) {
	media, err := call[terminal.Media](ctx, r, terminal.ID, "media_status", tool.Values{})
	title := strings.ReplaceAll(media.Title, " - ", ", ")
	switch {
	case err != nil:
		return "", err
	case media.State == terminal.MediaPaused:
		return title + " is paused.", nil
	case media.State == terminal.MediaPlaying, media.State == terminal.MediaBuffering:
		return "This is " + title + ".", nil
	}
	return sayNoMedia, nil
}

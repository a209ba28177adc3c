package checks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/listen"
)

const levelLimit = 4 * time.Second

// Active are the doctor's checks, which use each device.
func (d Devices) Active() []health.Check {
	return []health.Check{
		health.One("speaker", d.checkSpeaker), health.One("microphone", d.checkMic),
		health.One("screen", d.checkScreen), health.One("wake word", d.checkWord),
	}
}

// checkSpeaker plays silence, which wakes nobody.
func (d Devices) checkSpeaker(ctx context.Context) health.Finding {
	found := d.speakerPart()
	if found.State == health.Off {
		return found
	}
	heard, err := d.Audio.Play(ctx, audio.Sound{Samples: make([]int16, 1600), Rate: 16000})
	found = d.speakerPart()
	switch {
	case found.State != health.OK:
		return withChoices(found, d.Audio.Status().Speaker.Backend)
	case errors.Is(err, audio.ErrBusy):
		return health.Good(found.Part, "%s is playing", found.Detail)
	case err != nil:
		return health.Blame(found.Part, err, "check that the speaker is plugged in")
	case !heard:
		return health.Warn(found.Part, found.Detail+" works, but is muted or at 0%",
			"turn it up with `comstar call volume_set percent=50 room=ROOM`")
	}
	return health.Good(found.Part, "%s played 0.1 s of silence", found.Detail)
}

// checkMic reads only a microphone that is open already. Of its sound, only the level is kept.
func (d Devices) checkMic(ctx context.Context) health.Finding {
	backend := d.Audio.Status().Mic.Backend
	if found := d.micPart(); found.State != health.OK || backend == "virtual" {
		return withChoices(found, backend)
	}
	ctx, cancel := context.WithTimeout(ctx, levelLimit)
	defer cancel()
	decibels, err := listen.Loudness(ctx, d.Audio, time.Second)
	switch found := d.micPart(); {
	case found.State != health.OK:
		return found
	case err != nil:
		return health.Fail(found.Part, found.Detail+" is open, but too little sound came from it", "unplug it and plug it in again")
	case math.IsInf(decibels, -1):
		return health.Warn(found.Part, found.Detail+" gives digital silence",
			"check its cable, its mute switch and its capture level in `alsamixer`; if it filters out noise, speak while this runs")
	default:
		return health.Good(found.Part, "%s, level %.0f dBFS", found.Detail, decibels)
	}
}

// withChoices adds the devices that are there to a failure, since the image has no shell to list them in.
func withChoices(found health.Finding, backend string) health.Finding {
	if found.State != health.Failed {
		return found
	}
	devices, _ := audio.Devices(backend)
	var names []string
	for _, device := range devices {
		if device.Kind == found.Part {
			names = append(names, device.Name)
		}
	}
	if names != nil {
		found.Detail += fmt.Sprintf(" (present: %.200s)", strings.Join(names, ", "))
	}
	return found
}

func (d Devices) checkScreen(context.Context) health.Finding {
	err := d.Screen.Draw()
	found := d.screenPart()
	switch {
	case found.State != health.OK:
		return found
	case err != nil:
		return health.Blame(found.Part, err, "check the screen's cable")
	}
	found.Detail += ", shows the current frame"
	if missing := display.MissingFonts(); len(missing) > 0 {
		found.Detail += "; for every script and emoji, install " + strings.Join(missing, " ")
	}
	return found
}

// checkWord waits for an engine that is starting.
func (d Devices) checkWord(ctx context.Context) health.Finding {
	for {
		if found := d.wordPart(); found != wordStarting || ctx.Err() != nil {
			return found
		}
		time.Sleep(100 * time.Millisecond)
	}
}

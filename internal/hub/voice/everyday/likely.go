package everyday

import (
	"sync"

	"comstar/internal/hub/voice/grammar"
)

// commonest are the wordings that a recogniser is told to expect. With all of them, pocketsphinx takes three times as long.
var commonest = sync.OnceValue(func() (all []grammar.Pattern) {
	for _, text := range []string{
		"[please|can you|would you please] (turn|switch) {state} the [{room}] (lights|light|lamp)",
		"(turn|switch) the [{room}] (lights|light) {state} [in here]",
		"(turn {state} all the lights|turn {state} the lights in here|lights {state})",
		"{room} lights {state}",
		"(dim|brighten) the (lights|{room})",
		"(dim|set) the (lights|{room}) to {percent} percent",
		"(make it (warmer|cooler)|turn the (heat|heating) ({way}|{state})|turn {way} the heat)",
		"set the (thermostat|temperature) to {target} [degrees]",
		"(what time is it|what's the time|what day is it|what's the date|what's the temperature)",
		"(set|start) a timer for {count} (seconds|minutes|minute|hours|hour)",
		"(wake me at|wake me up at|set an alarm for) {hour} [fifteen|thirty|forty five]",
		"(how long is left|cancel the timer|stop the timer|cancel the alarm|cancel all timers|snooze|stop)",
		"(louder|quieter|volume {way}|turn the volume {way}|turn {way} the volume)",
		"set [the] volume to {percent} [percent]",
		"(mute the speaker|unmute the speaker|turn the sound on|go to sleep|good night|goodnight|never mind)",
		"((play|stop|pause) the (radio|music)|pause|resume|what's playing)",
	} {
		all = append(all, mustParse(text))
	}
	return all
})

// Likely lists sentences, place by place, given the keys of the known rooms. A place with an empty text may be left out.
func Likely(rooms []string) (phrases [][][]string) {
	slots := slotsFor(rooms)
	for _, pattern := range commonest() {
		phrases = append(phrases, pattern.Likely(slots))
	}
	return phrases
}

package input

import "time"

// A Key is the job of a key. It is also the detail of its button event.
type Key string

// The keys that are read. No other is.
const (
	VolumeUp    Key = "volume_up"
	VolumeDown  Key = "volume_down"
	SpeakerMute Key = "speaker_mute"
	MicMute     Key = "mic_mute"
	PlayPause   Key = "play_pause"
	Talk        Key = "talk"
)

var keyJobs = map[uint16]Key{
	113: SpeakerMute, 114: VolumeDown, 115: VolumeUp, 248: MicMute,
	164: PlayPause, 200: PlayPause, 201: PlayPause, 207: PlayPause, // KEY_PLAYPAUSE, KEY_PLAYCD, KEY_PAUSECD, KEY_PLAY
	0x246: Talk, 0x247: Talk, // KEY_VOICECOMMAND, KEY_ASSISTANT
}

// repeatEvery slows a held volume key, which the kernel repeats thirty times a second.
const repeatEvery = 300 * time.Millisecond

// A keypad turns one device's events into presses.
type keypad struct {
	pressed func(Key)
	last    time.Time
}

func (k *keypad) take(e event) {
	key, known := keyJobs[e.code]
	if e.kind != evKey || !known {
		return
	}
	held := e.value == keyRepeated && (key == VolumeUp || key == VolumeDown) && time.Since(k.last) >= repeatEvery
	if e.value == keyPressed || held {
		k.pressed(key)
		k.last = time.Now()
	}
}

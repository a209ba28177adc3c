package terminal

import "comstar/internal/protocol/tool"

// The routes of a terminal's voice. Sound is mono, 16 bits, little-endian.
var (
	// SpeakRoute answers once the clip has played.
	SpeakRoute = Route[Clip, Spoken]{Path: "/v1/speak"}
	// ListenRoute answers at the end of speech.
	ListenRoute = Route[Listen, Heard]{Path: "/v1/listen"}
	// PauseRoute answers at the next pause in the listening that is under way or about to begin, with the speech so far, so
	// that the hub can transcribe it early. If no more is said, ListenRoute answers with the very same PCM.
	PauseRoute = Route[None, Heard]{Path: "/v1/listen/pause"}
	// CaptionRoute shows what the hub heard.
	CaptionRoute = Route[Caption, None]{Path: "/v1/caption"}
)

// HeardRate is the sample rate of Heard.PCM.
const HeardRate = 16000

// A Clip is one sentence.
type Clip struct {
	Rate int    `json:"rate"`
	PCM  []byte `json:"pcm"`
	Text string `json:"text,omitempty"` // for the screen
}

// A Caption is what someone said to the terminal.
type Caption struct {
	Heard string `json:"heard"`
}

// Spoken says what became of a clip.
type Spoken struct {
	Muted bool `json:"muted,omitempty"` // nobody could hear it
	Cut   bool `json:"cut,omitempty"`   // by an alert
	// Interrupted is set if the wake word, "stop" or the talk button ended it.
	Interrupted bool        `json:"interrupted,omitempty"`
	Fault       *tool.Fault `json:"fault,omitempty"`
}

// Listen asks for one utterance.
type Listen struct {
	WaitMs int64 `json:"wait_ms"` // for speech to begin
	MaxMs  int64 `json:"max_ms"`  // for all of it
	// AfterWake takes up the listening that a wake word or button has just begun, from its start and with no second cue.
	AfterWake bool `json:"after_wake,omitempty"`
}

// Heard has no PCM if nobody spoke.
type Heard struct {
	PCM   []byte      `json:"pcm,omitempty"`
	Fault *tool.Fault `json:"fault,omitempty"`
}

// The types of event that callers can wait for. The hub itself adds the last three.
const (
	WakeWord  = "wake_word"
	StopWord  = "stop"   // said while something was playing
	Button    = "button" // Detail is the job of the button or key
	Arrived   = "person_arrived"
	Left      = "person_left" // for both, Detail is the user, or "unknown"
	Slept     = "sleep"
	Woke      = "awake"
	Utterance = "utterance" // Detail is what was said after a wake word
	Online    = "online"
	Offline   = "offline"
)

// TalkButton is the button that does what the wake word does.
const TalkButton = "talk"

var (
	ok   = tool.Field{Name: "ok", Type: tool.Bool, Required: true}
	text = tool.Field{Name: "text", Type: tool.String, Required: true}
)

// The tools of client.terminal that run at the hub, where the speech engines are.
var (
	Speak = tool.Spec{
		Name: "speak", Traits: tool.Traits{Sound: true, Lengthy: true}, Input: tool.Fields{text},
		Output: tool.Fields{ok, {Name: "muted", Type: tool.Bool}, {Name: "rooms", Type: tool.List, Items: tool.Fields{
			{Name: "room", Type: tool.String, Required: true}, ok, {Name: "muted", Type: tool.Bool},
			{Name: "code", Type: tool.String}, {Name: "message", Type: tool.String},
		}}},
		Description: `Say something aloud in the room, and answer once it has been said. ` +
			`With room "all", announce it everywhere and report on each room. The answer has muted: true when nobody could hear it.`,
	}
	StopSpeaking = tool.Spec{
		Name: "stop_speaking", Traits: tool.Traits{Idempotent: true, Urgent: true},
		Output:      tool.Fields{ok, {Name: "stopped", Type: tool.Int, Required: true}},
		Description: `End what is being said in the room, and drop what waits to be said. Room may be "all".`,
	}
	ListenTool = tool.Spec{
		Name: "listen", Traits: tool.Traits{Hears: true}, Output: tool.Fields{text},
		Input: tool.Fields{{
			Name: "timeout_ms", Type: tool.Int, Range: &[2]float64{100, 20000}, Default: int64(8000),
			Description: "How long to wait for speech to begin.",
		}},
		Description: "Listen to the room's microphone, after a tone that tells the room so, and return what was said. " +
			"It ends when the speech does; silence is an empty text.",
	}
	WaitForEvent = tool.Spec{
		Name: "wait_for_event", Traits: readOnly,
		Input: tool.Fields{
			{Name: "after", Type: tool.String, Description: "The cursor from the last answer. Left out, only new events count."},
			{Name: "timeout_ms", Type: tool.Int, Range: &[2]float64{0, 25000}, Default: int64(20000)},
			{Name: "utterances", Type: tool.Bool, Description: "Also get what is said after a wake word, as the detail of an utterance event. " +
				"You must then answer it, as with speak, since the hub will not."},
		},
		Output: tool.Fields{
			{Name: "events", Type: tool.List, Required: true, Items: tool.Fields{
				{Name: "type", Type: tool.String, Required: true}, {Name: "room", Type: tool.String, Required: true},
				{Name: "at", Type: tool.String, Required: true}, {Name: "detail", Type: tool.String},
			}},
			{Name: "cursor", Type: tool.String, Required: true},
			{Name: "missed", Type: tool.Bool, Required: true},
		},
		Description: `Wait for something to happen in the room, or in "all": wake_word, stop, button, person_arrived, person_left, sleep, ` +
			`awake, timer_rang, timer_missed, online or offline. Pass the cursor on to miss none; missed says if some were lost.`,
	}
)

// HubSpecs lists them.
func HubSpecs() []tool.Spec {
	return []tool.Spec{Speak, StopSpeaking, ListenTool, AskTool, WaitForEvent, ListRooms, MediaPlay}
}

package terminal

import (
	"context"
	"time"

	"comstar/internal/protocol/tool"
)

// MediaRate is the sample rate of a Piece, which is mono, 16 bits, little-endian.
const MediaRate = 48000

// MediaPatience is how long a terminal waits for the next Piece, and so how long a hub tries to deliver one.
const MediaPatience = 30 * time.Second

// MediaRoute answers once the piece is in the speaker's buffer, which is what holds the hub back. It answers
// the first piece once sound has reached the speaker, and the last once all has been played.
var MediaRoute = Route[Piece, Taken]{Path: "/v1/media", MaxAnswer: 4 << 10}

// A Piece is the next part of a track. Any but the first may be sent again, and is played once.
type Piece struct {
	Track  string `json:"track"`  // random
	Offset int64  `json:"offset"` // the samples that came before
	PCM    []byte `json:"pcm,omitempty"`
	Title  string `json:"title,omitempty"`

	First    bool   `json:"first,omitempty"` // it has 200 ms or more, unless it is also the last
	Announce bool   `json:"announce,omitempty"`
	Last     bool   `json:"last,omitempty"`
	Problem  string `json:"problem,omitempty"` // with Last: why the track ends early
}

// Taken says what became of a piece.
type Taken struct {
	Muted bool        `json:"muted,omitempty"` // of the first: nobody could hear it
	Fault *tool.Fault `json:"fault,omitempty"` // the track is over
}

// The states of [Media].
const (
	MediaPlaying   = "playing"
	MediaBuffering = "buffering"
	MediaPaused    = "paused"
	MediaStopped   = "stopped"
)

// Media is what a room plays, or played last. Announcements do not count.
type Media struct {
	State   string `json:"state" enum:"playing,buffering,paused,stopped"`
	Title   string `json:"title,omitempty"`
	Seconds int    `json:"seconds,omitempty" help:"How much has been played."`
	Ended   string `json:"ended,omitempty" help:"Why it stopped."`
}

// Player is the part of a Room that is in package media.
type Player interface {
	Media() Media
	PauseMedia() (Media, error)
	ResumeMedia() (Media, error)
	StopMedia() Media
}

// MediaPlay runs at the hub, which fetches and decodes.
var MediaPlay = tool.Spec{
	Name: "media_play", Traits: tool.Traits{Sound: true}, OpenWorld: true,
	Input: tool.Fields{
		{Name: "url", Type: tool.String, Description: "Of an audio file, a radio stream or an M3U or PLS playlist; not of a web page."},
		{Name: "station", Type: tool.String, Description: "In place of url, one of the household's stations. A wrong name lists them."},
		{Name: "announce", Type: tool.Bool, Description: "For a short message: the music waits, and goes on afterwards."},
	},
	Output: tool.Fields{ok, {Name: "title", Type: tool.String, Required: true}, {Name: "muted", Type: tool.Bool}},
	Description: "Play music, radio or a podcast in the room, in place of what is playing. It answers once the sound has begun, " +
		"with muted: true when nobody can hear it.",
}

type mediaResult struct {
	OK bool `json:"ok"`
	Media
}

var (
	mediaStop = define("media_stop", tool.Traits{Idempotent: true, Urgent: true}, "End what media_play is playing in the room.",
		func(_ context.Context, room Room, _ None) (mediaResult, error) {
			return mediaResult{true, room.StopMedia()}, nil
		})
	mediaPause = define("media_pause", idempotent, "Pause what media_play is playing in the room.",
		func(_ context.Context, room Room, _ None) (mediaResult, error) {
			media, err := room.PauseMedia()
			return mediaResult{true, media}, err
		})
	mediaResume = define("media_resume", idempotent, "Go on playing after media_pause.",
		func(_ context.Context, room Room, _ None) (mediaResult, error) {
			media, err := room.ResumeMedia()
			return mediaResult{true, media}, err
		})
	mediaStatus = define("media_status", readOnly, "Report what is playing in the room, or why it stopped.",
		func(_ context.Context, room Room, _ None) (Media, error) { return room.Media(), nil })
)

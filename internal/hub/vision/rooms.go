package vision

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/camera"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

// terminalLimit is a camera's own 3 s, and one more for the link.
const terminalLimit = 4 * time.Second

// rooms are those with a camera: the one in agent.yaml, or else their terminal's.
type rooms struct {
	terminals Terminals
	listed    map[string]source
	closed    atomic.Bool
	onChange  func() // may be nil

	mu       sync.Mutex
	lastGood map[string]time.Time // of terminals' cameras, for when they cannot say
}

// A source with neither camera nor broken set is the terminal's camera.
type source struct {
	camera *camera.Camera
	broken error
	last   *atomic.Pointer[health.Finding] // nil inside until it is used
}

func openRooms(cameras yamlfile.Entries[string], terminals Terminals, log *slog.Logger) *rooms {
	r := &rooms{terminals: terminals, listed: map[string]source{}, lastGood: map[string]time.Time{}}
	for _, entry := range cameras {
		room := caller.RoomKey(entry.Key)
		s := openSource(entry.Value, log.With("room", room))
		s.last = new(atomic.Pointer[health.Finding])
		r.listed[room] = s
		if s.broken != nil {
			r.note(room, s.broken)
		}
	}
	return r
}

func openSource(text string, log *slog.Logger) (s source) {
	if isOwnCamera(text) {
		return s
	}
	text, s.broken = camera.Expand(text)
	if s.broken == nil {
		s.camera, s.broken = camera.Open(text, log)
	}
	return s
}

func (r *rooms) Has(room string) bool {
	_, listed := r.listed[room]
	return listed || r.terminals.HasCamera(room)
}

func (r *rooms) Keys() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(r.terminals.CameraRooms(), maps.Keys(r.listed)))))
}

// frame returns what the room's camera sees now. With an error, Taken is that
// of its last good frame, if there was one.
func (r *rooms) frame(ctx context.Context, room string) (frame camera.Frame, err error) {
	switch s := r.listed[room]; {
	case s.broken != nil:
		err = s.broken
	case s.camera == nil:
		frame, err = r.askTerminal(ctx, room)
	default:
		frame, err = s.camera.Frame(ctx)
		if err != nil {
			frame = camera.Frame{Taken: s.camera.LastGood()}
		}
		if ctx.Err() == nil {
			r.note(room, err)
		}
	}
	if _, coded := errors.AsType[*tool.Fault](err); err == nil || coded {
		return frame, err
	}
	if r.closed.Load() {
		return frame, tool.Faultf(tool.Unavailable, "the hub's configuration changed during the call").WithHint("call again")
	}
	return frame, tool.Faultf(tool.DeviceError, "no picture from %s: %v", room, err)
}

func (r *rooms) askTerminal(ctx context.Context, room string) (camera.Frame, error) {
	ctx, cancel := context.WithTimeout(ctx, terminalLimit)
	defer cancel()
	answer, err := r.terminals.Frame(ctx, room)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && answer.AgeMs != nil {
		r.lastGood[room] = time.Now().Add(-time.Duration(*answer.AgeMs) * time.Millisecond)
	}
	frame := camera.Frame{Taken: r.lastGood[room]}
	switch {
	case rpc.Unsent(err):
		return frame, tool.Faultf(tool.Unavailable, "the terminal in %s is out of reach: %v", room, err)
	case err != nil:
		return frame, tool.Explain(err, looking)
	case answer.Problem != "" || len(answer.JPEG) == 0 || answer.AgeMs == nil:
		return frame, errors.New(cmp.Or(answer.Problem, "its terminal has no camera; set vision.camera in the bridge's configuration"))
	}
	frame.JPEG = answer.JPEG
	return frame, nil
}

func (r *rooms) close() {
	r.closed.Store(true)
	for _, s := range r.listed {
		if s.camera != nil {
			s.camera.Close()
		}
	}
}

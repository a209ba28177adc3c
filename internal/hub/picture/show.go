package picture

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"net/http"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// Rooms are the terminals, by their rooms' keys.
type Rooms interface {
	Keys() []string
	Link(room string) terminal.Link
	Call(context.Context, tool.Call) (tool.Result, error)
}

// Cards stands between callers and the terminals' `show`.
type Cards struct {
	Rooms  Rooms
	Fetch  *fetch.Client
	Scaler *Scaler
}

// Show replaces the call's image with one that fits the room's screen, and passes the call on.
func (c Cards) Show(ctx context.Context, call tool.Call) (tool.Result, error) {
	var given string
	if json.Unmarshal(rpc.Members(call.Arguments)["image"], &given) != nil || given == "" {
		return c.Rooms.Call(ctx, call)
	}
	if _, err := terminal.Show.Input.Check(call.Arguments); err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "%s", err)
	}
	var picture []byte
	var err error
	if fetch.IsURL(given) {
		picture, err = c.fetched(ctx, call, given)
	} else {
		picture, err = c.inline(ctx, call, given)
	}
	if err != nil {
		return nil, err
	}
	call.Arguments = rpc.With(call.Arguments, "image", picture)
	return c.Rooms.Call(ctx, call)
}

func (c Cards) inline(ctx context.Context, call tool.Call, text string) ([]byte, error) {
	file, err := terminal.ImageBytes(text)
	if err != nil {
		return nil, tool.Faultf(tool.InvalidParams, "image is not an http(s) URL, and %s", err).
			WithHint("send a file with `comstar call show image=@FILE`")
	}
	to, err := c.target(ctx, call.Room)
	if err != nil || ready(file, to) {
		return file, err
	}
	return c.Scaler.Scale(ctx, bytes.NewReader(file), to)
}

func (c Cards) fetched(ctx context.Context, call tool.Call, url string) ([]byte, error) {
	if call.Caller.Guest {
		return nil, tool.Faultf(tool.PermissionDenied, "a guest cannot have a URL fetched").WithHint("ask a resident")
	}
	to, err := c.target(ctx, call.Room)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, fetch.WholeTime)
	defer cancel()
	accept := http.Header{"Accept": {"image/jpeg, image/png, image/webp;q=0.9, */*;q=0.5"}}
	response, err := c.Fetch.Open(ctx, fetch.Request{URL: url, Header: accept})
	if err != nil {
		return nil, fetch.Fault(err)
	}
	defer response.Body.Close()
	if response.Length > MaxFile {
		return nil, refusal(hint.Split(errLargeFile))
	}
	picture, err := c.Scaler.Scale(ctx, response.Body, to)
	if err != nil {
		return nil, fetch.Fault(err)
	}
	return picture, nil
}

// target fails only if the terminal cannot be reached. One that is too old to give its screen's size shrinks the picture further itself.
func (c Cards) target(ctx context.Context, room string) (Target, error) {
	screen, err := screenOf(ctx, c.Rooms, room)
	if rpc.Unsent(err) {
		return Target{}, err
	}
	if screen == nil {
		return Target{}, nil
	}
	return Target{Screen: image.Pt(screen.Width, screen.Height)}, nil
}

func screenOf(ctx context.Context, rooms Rooms, room string) (*terminal.Screen, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	state, err := terminal.StateRoute.Ask(ctx, rooms.Link(room), terminal.None{})
	return state.Screen, err
}

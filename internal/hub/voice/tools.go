package voice

import (
	"context"
	"slices"
	"sync"
	"time"

	"comstar/internal/hub/voice/events"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

type speakAnswer struct {
	OK    bool         `json:"ok"`
	Muted bool         `json:"muted,omitempty"`
	Rooms []roomAnswer `json:"rooms,omitempty"`
}

type roomAnswer struct {
	Room    string    `json:"room"`
	OK      bool      `json:"ok"`
	Muted   bool      `json:"muted,omitempty"`
	Code    tool.Code `json:"code,omitempty"`
	Message string    `json:"message,omitempty"`
}

type stopAnswer struct {
	OK      bool `json:"ok"`
	Stopped int  `json:"stopped"`
}

type listenAnswer struct {
	Text string `json:"text"`
}

type waitArguments struct {
	After      string `json:"after"`
	TimeoutMs  int64  `json:"timeout_ms"`
	Utterances bool   `json:"utterances"`
}

// Tools are the ones in terminal.HubSpecs, but for list_rooms.
func (v *Voice) Tools() tool.Set {
	return tool.Set{
		tool.Typed(terminal.Speak, v.speak),
		tool.Typed(terminal.StopSpeaking, func(_ context.Context, call tool.Call, _ struct{}) (stopAnswer, error) {
			answer := stopAnswer{OK: true}
			for _, room := range v.roomsOf(call) {
				answer.Stopped += v.Stop(room)
			}
			return answer, nil
		}),
		tool.Typed(terminal.ListenTool, v.listen),
		tool.Typed(terminal.AskTool, v.ask),
		tool.Typed(terminal.WaitForEvent, v.waitForEvent),
	}
}

// roomsOf spells out "all" as the rooms that the caller reaches.
func (v *Voice) roomsOf(call tool.Call) []string {
	if call.Room != caller.AllRooms {
		return []string{call.Room}
	}
	rooms := slices.DeleteFunc(v.Rooms.Keys(), func(room string) bool { return !call.Caller.Reaches(room) })
	slices.Sort(rooms)
	return rooms
}

func (v *Voice) speak(ctx context.Context, call tool.Call, in struct{ Text string }) (speakAnswer, error) {
	if call.Room != caller.AllRooms {
		muted, err := v.Say(ctx, call.Room, in.Text)
		if err != nil {
			return speakAnswer{}, tool.Explain(err, terminal.Speak.Traits)
		}
		return speakAnswer{OK: true, Muted: muted}, nil
	}
	sentences, err := sentencesOf(in.Text)
	if err != nil {
		return speakAnswer{}, err
	}
	first, done := v.synthesize(ctx, sentences)
	defer done()
	rooms := v.roomsOf(call)
	answers := make([]roomAnswer, len(rooms))
	var speaking sync.WaitGroup
	for i, room := range rooms {
		speaking.Go(func() {
			muted, err := v.playAll(ctx, room, first)
			answers[i] = roomAnswer{Room: room, OK: err == nil, Muted: muted}
			if err != nil {
				fault := tool.Explain(err, terminal.Speak.Traits)
				answers[i].Code, answers[i].Message = fault.Code, fault.Message
			}
		})
	}
	speaking.Wait()
	return speakAnswer{OK: !slices.ContainsFunc(answers, func(a roomAnswer) bool { return !a.OK }), Rooms: answers}, nil
}

func (v *Voice) listen(ctx context.Context, call tool.Call, in waitArguments) (listenAnswer, error) {
	ctx = v.IDs.Pin(ctx, call.Room)
	heard, err := v.Hear(ctx, call.Room, time.Duration(in.TimeoutMs)*time.Millisecond, false)
	if err != nil {
		return listenAnswer{}, tool.Explain(err, terminal.ListenTool.Traits)
	}
	text, err := heard.Text(ctx)
	v.Caption(ctx, call.Room, text)
	return listenAnswer{text}, err
}

func (v *Voice) waitForEvent(ctx context.Context, call tool.Call, in waitArguments) (events.Page, error) {
	var taker string
	if in.Utterances {
		if call.Caller.Here != "" || !v.MayListen(call.Caller) {
			return events.Page{}, tool.Faultf(tool.PermissionDenied, "utterances are only for a token that may call listen")
		}
		taker = call.Caller.Token
	}
	wait := time.Duration(in.TimeoutMs) * time.Millisecond
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)-time.Second)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	page, err := v.Events.Take(ctx, v.roomsOf(call), in.After, taker)
	if err != nil {
		return page, tool.AsFault(err, tool.InvalidParams)
	}
	return page, nil
}

package hub

import (
	"context"
	"os"
	"slices"

	"comstar/internal/hub/config"
	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/events"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/hub/voice/turn"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// openVoice joins the terminals' events to those who wait for them, and to spoken turns.
func (h *hub) openVoice() {
	h.voice = &voice.Voice{Rooms: h.fleet, IDs: &h.fleet.IDs, Events: events.New(), Engines: func() (voice.Engines, []speech.Phrase) {
		s := h.setup.Load()
		return s.engines, s.talk.Phrases(h.fleet.Keys())
	}}
	h.voice.Events.IDs = &h.fleet.IDs
	h.voice.MayListen = func(who caller.Caller) bool {
		return h.router.Lists(who, terminal.ListenTool.Name)
	}
	talk := func() *turn.Talk { return h.setup.Load().talk }
	h.turns = &turn.Host{
		Voice: h.voice, Router: h.router, Terminal: h.callTerminal, Log: h.Log, Talk: talk,
		IDs: &h.fleet.IDs, Zone: h.fleet.Zone, Followed: h.voice.Events.Followed, Clients: h.voice.Events,
	}
	h.fleet.OnEvent = func(room string, event terminal.Event) {
		switch {
		case event.Type == terminal.WakeWord, event.Type == terminal.Button && event.Detail == terminal.TalkButton:
			h.voice.Interrupt(room)
			h.turns.Woken(room)
		case event.Type == terminal.StopWord:
			h.voice.Interrupt(room)
			h.turns.Stop(room)
		}
		h.voice.Events.Receive(room, event) // last, so that a client's answer to it is not interrupted
	}
}

// terminalProvider is client.terminal: the tools that the terminal runs, and those that the hub runs for it.
func (h *hub) terminalProvider() *router.Provider {
	atHub := append(h.voice.Tools(), tool.Typed(terminal.ListRooms, h.listRooms))
	p := &router.Provider{
		ID: terminal.ID, Rooms: h.fleet, OwnNames: true, NoRoom: []string{terminal.ListRooms.Name},
		AllRooms: []string{terminal.Speak.Name, terminal.StopSpeaking.Name, terminal.WaitForEvent.Name},
		Call: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			if slices.ContainsFunc(atHub, func(t tool.Tool) bool { return t.Name == call.Tool }) {
				return atHub.Call(ctx, call)
			}
			return h.callTerminal(ctx, call)
		},
	}
	for _, spec := range slices.Concat(terminal.Specs(), terminal.HubSpecs()) {
		p.Tools = append(p.Tools, spec.Listing())
	}
	return p
}

// callTerminal runs a tool in a room, with no check of access. The hub first fetches any sound or picture for it.
// The everyday wordings call it with no token, so they name stations, and never a URL.
func (h *hub) callTerminal(ctx context.Context, call tool.Call) (tool.Result, error) {
	ctx = h.fleet.IDs.Pin(ctx, call.Room)
	switch call.Tool {
	case terminal.MediaPlay.Name:
		return tool.Set{h.media.Tool()}.Call(ctx, call)
	case terminal.Show.Name:
		return h.cards.Show(ctx, call)
	case terminal.SetTimer.Name:
		result, err := h.fleet.Call(ctx, call)
		if err == nil {
			h.routines.NoteTimer(call, result)
		}
		return result, err
	}
	return h.fleet.Call(ctx, call)
}

// talkOf is what a configuration says about spoken turns.
func talkOf(c *config.Hub, engines *speech.Engines) *turn.Talk {
	given := c.Voice.Chat
	chat := turn.Chat{URL: given.URL, Key: os.Getenv(given.KeyEnv), Context: given.Context, Effort: given.Effort}
	talk := &turn.Talk{Rooms: map[string]turn.Room{}, Skills: c.Skills, Stations: c.Media.Names(), Chat: chat, Engines: engines}
	for _, entry := range c.Voice.Rooms {
		room := entry.Value
		agent, _ := c.Agent(room.Agent)
		talk.Rooms[entry.Key] = turn.Room{Agent: room.Agent, Prompt: agent.Prompt, Model: agent.Model, User: room.User, Allow: room.Allow}
	}
	return talk
}

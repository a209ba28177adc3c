package hub

import (
	"context"
	"path/filepath"

	"comstar/internal/hub/routine"
	"comstar/internal/hub/voice/turn"
	"comstar/internal/platform/machine"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// openRoutines comes after openVoice, whose handler of events it adds to.
func (h *hub) openRoutines() {
	h.routines = routine.New(routine.Options{
		File: filepath.Join(h.Data, routine.FileName), Router: h.router, Prompt: h.prompt, Paired: h.fleet.Has, Log: h.Log,
		Now: machine.Now,
	})
	h.fleet.OnZone = h.routines.SetZone
	toVoice := h.fleet.OnEvent
	h.fleet.OnEvent = func(room string, event terminal.Event) {
		toVoice(room, event)
		h.routines.Notice(room, event)
	}
}

// prompt asks no model for a room that could not hear the answer.
func (h *hub) prompt(ctx context.Context, who caller.Caller, text string) (muted bool, _ error) {
	if _, err := h.fleet.Terminal(who.Here); err != nil {
		return false, tool.AsFault(err, tool.Unavailable)
	}
	agent, _ := h.setup.Load().config.Agent(who.Agent)
	return h.turns.Prompt(ctx, who, turn.Room{Agent: who.Agent, Prompt: agent.Prompt, Model: agent.Model}, text)
}

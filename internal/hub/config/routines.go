package config

import (
	"strings"

	"comstar/internal/hub/routine"
)

func (c *Hub) loadRoutines() {
	c.Routines = routine.Load(c.RoutineSection, c.Skills)
	for _, r := range c.Routines {
		if r.At.Has("agent") {
			agent, found := c.Agent(strings.TrimSpace(r.Agent))
			if !found {
				r.At.Errorf("agent", "there is no agent %q; agent takes the id from a file in the overlay's agent_providers", r.Agent)
			}
			r.Agent = agentKey(agent.ID)
		}
		if r.Prompt != "" {
			c.checkPrompt(r)
		}
		for i, id := range r.Allow {
			r.Allow[i] = providerKey(id)
			if !c.provides(r.Allow[i]) {
				r.At.Warnf("allow", "the hub has no provider %q, so this entry counts only if a terminal runs one", id)
			}
		}
	}
}

// checkPrompt gives a routine that names no agent that of its room.
func (c *Hub) checkPrompt(r *routine.Routine) {
	if c.Voice.Chat.URL == "" {
		r.At.Errorf("prompt", "a prompt needs a model; set voice.chat.url, or for fixed words use `tool: speak`")
	}
	if r.At.Has("agent") || r.Room == "" {
		return
	}
	for _, room := range c.Voice.Rooms {
		if room.Key == r.Room {
			r.Agent = room.Value.Agent
			return
		}
	}
	r.At.Errorf("prompt", "no agent answers in %s; give the routine an agent, or list the room under voice.rooms", r.Room)
}

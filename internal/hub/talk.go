package hub

import (
	"os"

	"comstar/internal/config"
	"comstar/internal/voice/turn"
)

// talkOf is what a configuration says about spoken turns.
func talkOf(c *config.Hub) *turn.Talk {
	talk := &turn.Talk{Rooms: map[string]turn.Room{}, Skills: c.Skills, Chat: turn.Chat{URL: c.Voice.Chat.URL, Key: os.Getenv(c.Voice.Chat.KeyEnv)}}
	for _, entry := range c.Voice.Rooms {
		room := entry.Value
		agent, _ := c.Agent(room.Agent)
		talk.Rooms[entry.Key] = turn.Room{Agent: room.Agent, Prompt: agent.Prompt, Model: agent.Model, User: room.User, Allow: room.Allow}
	}
	return talk
}

package config

import (
	"os"
	"slices"
	"strings"

	"comstar/internal/hub/voice/speech"
	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
)

const minContext = 1024 // tokens

// Voice is the voice section of agent.yaml.
type Voice struct {
	speech.Config
	Chat struct {
		At      yamlfile.At
		URL     string `yaml:"url"`
		KeyEnv  string `yaml:"api_key_env"`
		Context int    `yaml:"context_tokens"`
		Effort  string `yaml:"reasoning_effort"`
	} `yaml:"chat"`
	// Rooms are by room key, once loaded.
	Rooms yamlfile.Entries[VoiceRoom] `yaml:"rooms"`
}

// A VoiceRoom says who answers in a room, and for whom.
type VoiceRoom struct {
	At    yamlfile.At
	Agent string         `yaml:"agent"`
	User  string         `yaml:"user"`
	Allow yamlfile.Names `yaml:"allow"`
}

func (c *Hub) checkVoice() {
	c.Voice.Check()
	chat := &c.Voice.Chat
	if chat.At.Has("url") || chat.At.Has("api_key_env") {
		if u := endpoint.HTTP(chat.URL); u == nil || u.User != nil {
			chat.At.Errorf("url", "url takes the address of an OpenAI-compatible server, with no password, "+
				"such as http://127.0.0.1:11434/v1")
		}
	}
	if chat.KeyEnv != "" && os.Getenv(chat.KeyEnv) == "" {
		chat.At.Warnf("api_key_env", "the variable that api_key_env names is not set here, so no key is sent")
	}
	if chat.At.Has("context_tokens") && chat.Context < minContext {
		chat.At.Errorf("context_tokens", "context_tokens takes the size of the model's context, which is at least %d", minContext)
	}
	chat.Effort = strings.ToLower(strings.TrimSpace(chat.Effort))
	if !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high"}, chat.Effort) {
		chat.At.Errorf("reasoning_effort", "reasoning_effort takes none, minimal, low, medium or high")
	}
	seen := map[string]bool{}
	for i := range c.Voice.Rooms {
		entry := &c.Voice.Rooms[i]
		key, err := caller.CheckRoom(entry.Key)
		if err != nil {
			entry.At.Errorf("", "%s", err)
		} else if seen[key] {
			entry.At.Errorf("", "the room %s is here twice; keep one", key)
		}
		entry.Key, seen[key] = key, true
		c.checkVoiceRoom(entry.At, &entry.Value)
	}
}

func (c *Hub) checkVoiceRoom(at yamlfile.At, room *VoiceRoom) {
	agent, found := c.Agent(strings.TrimSpace(room.Agent))
	if !found {
		at.Errorf("", "there is no agent %q; a room's agent takes the id from a file in the overlay's agent_providers", room.Agent)
	} else if c.Voice.Chat.URL != "" && agent.Model == "" {
		agent.At.Warnf("", "this agent has no model, which most chat servers require")
	}
	room.Agent = agentKey(agent.ID)
	if room.User != "" {
		var err error
		room.User, err = caller.UserID(room.User)
		if err != nil {
			room.At.Errorf("user", "%s", err)
		}
	}
	for i, id := range room.Allow {
		room.Allow[i] = providerKey(id)
		if !c.provides(room.Allow[i]) {
			room.At.Warnf("allow", "the hub has no provider %q, so this entry counts only if a terminal runs one", id)
		}
	}
}

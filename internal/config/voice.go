package config

import "comstar/internal/speech"

// Voice is the voice section of agent.yaml.
type Voice struct {
	speech.Config
}

func (c *Hub) checkVoice() { c.Voice.Check() }

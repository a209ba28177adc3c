package main

import (
	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/cli"
)

type voiceCommands struct {
	Setup voiceSetupCommand `cmd:"" help:"Install Whisper and a Piper voice in the data folder; a running hub takes them up."`
}

type voiceSetupCommand struct {
	dataFlag
	Language string `help:"The language to hear and speak, such as de or pt-BR. At first, en." placeholder:"CODE"`
	Model    string `help:"Whisper's size, small or base, or a folder that holds a Whisper model. At first, small." placeholder:"NAME"`
	Voice    string `help:"A Piper voice, such as en_US-john-medium, or its .onnx file. At first, one for the language." placeholder:"NAME"`
}

func (c *voiceSetupCommand) Run(env *cli.Env) error {
	return c.hub(env).SetUpVoice(neural.Choice{Language: c.Language, Model: c.Model, Voice: c.Voice})
}

// Package speech turns text into sound and sound into text, at the hub.
package speech

import (
	"context"
	"errors"
	"log/slog"

	"comstar/internal/terminal"
)

// Config is the engines' part of the voice section of agent.yaml.
type Config struct{}

// Check reports the section's mistakes. It may be absent.
func (c *Config) Check() {}

// A Phrase is a sentence that is likely to be said: for each of its places, the words that may stand there.
type Phrase [][]string

// Engines are the configured ones, or the embedded defaults. Their errors are *tool.Fault.
type Engines struct{}

// New starts nothing until it is used.
func New(Config, *slog.Logger) *Engines { return &Engines{} }

// Say makes the sound of one sentence.
func (e *Engines) Say(ctx context.Context, sentence string) (terminal.Clip, error) {
	return terminal.Clip{}, errors.ErrUnsupported
}

// Prepare starts whatever Transcribe is about to need, without waiting for it.
func (e *Engines) Prepare(likely []Phrase) {}

// Transcribe takes sound at terminal.HeardRate.
func (e *Engines) Transcribe(ctx context.Context, pcm []byte, likely []Phrase) (string, error) {
	return "", errors.ErrUnsupported
}

// Close stops any children.
func (e *Engines) Close() {}

package contract

import (
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func run(t *testing.T, peer Peer) {
	Protocol(t, peer)
	Answer(t, peer)
}

func TestTheImitationOfLlamaCpp(t *testing.T) {
	run(t, Peer{Handler: &chattest.Imitation{Context: 6144}, Context: 6144})
}

func TestTheImitationOfOllama(t *testing.T) {
	ollama := &chattest.Imitation{Context: 4096, Ollama: true}
	run(t, Peer{Handler: ollama, Context: 4096, Dropped: func() int { return int(ollama.Dropped.Load()) }})
}

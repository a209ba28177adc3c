package bridge

import (
	"testing"

	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/input"
)

func TestThePlayKeyPausesAndResumesAndTheStateTells(t *testing.T) {
	b := openVirtual(t, Options{}, "")
	defer b.player.StopMedia()
	piece := terminal.Piece{Track: "a", Title: "Jazz", First: true, PCM: make([]byte, 4*terminal.MediaRate)}
	if taken, _ := b.player.Take(t.Context(), piece); taken.Fault != nil {
		t.Fatal(taken.Fault)
	}
	for _, paused := range []bool{true, false} {
		b.press(t.Context(), input.PlayPause)
		state, _ := b.state(t.Context(), terminal.None{})
		if state.Media == nil || state.Media.Title != "Jazz" || (state.Media.State == terminal.MediaPaused) != paused {
			t.Errorf("%+v, want paused %t", state.Media, paused)
		}
	}
}

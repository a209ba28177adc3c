package router

import (
	"testing"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

func TestTheDefaultSlowPatternDoesNotHideMusicFromAConversation(t *testing.T) {
	policy := Policy{Slow: []string{"media_*"}, Agents: map[string]Agent{"voice": {Providers: []string{terminal.ID}, Conversational: true}}}
	target := route{provider: &Provider{ID: terminal.ID}, listing: terminal.MediaPlay.Listing()}
	if !policy.permits(caller.Caller{Agent: "voice"}, target) || policy.permits(caller.Caller{Guest: true}, target) {
		t.Error("media_play is for residents in a conversation, and not for guests")
	}
}

package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func TestTheChatServersSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"context_tokens: 1024, reasoning_effort: Low": "<nil>",
		"context_tokens: 1023":                        "at least 1024",
		"reasoning_effort: lots":                      "takes none, minimal",
	} {
		dir := rig.Files(t, map[string]string{"agent.yaml": `voice: {chat: {url: "http://127.0.0.1:1/v1", ` + settings + "}}"})
		if _, err := Load(filepath.Join(dir, "agent.yaml")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMentionsAreFoundInAnySpellingAndInEveryFile(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{
		"agent.yaml": "\ufeff# living room\r\nmcp: {services: [{path: blind.yaml}, {builtin: home.lights}]}\r\n" +
			"slow: [living_room_notes_*]\r\nslideshow: {folder: ., rooms: [big living room, living rooms]}\r\n",
		"blind.yaml":       "name: blind\nmethods: [{name: lower, input: {room: {type: string, default: Living-Room}}}]",
		"skills/down.yaml": "description: Darkens the living room.\nhandler: {type: deterministic, service: blind, method: lower}",
	}
	for name, text := range files {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, _ := Load(filepath.Join(dir, "agent.yaml"))
	got, unread := c.Mentions("living_room", "big_living_room")
	if want := []string{dir + "/agent.yaml:3", dir + "/blind.yaml:2", dir + "/skills/down.yaml:1"}; !slices.Equal(got, want) || unread != nil {
		t.Errorf("got %v, %v", got, unread)
	}
}

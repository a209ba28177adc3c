package link

import (
	"log/slog"
	"os"
	"testing"

	"comstar/internal/terminal/room"
)

func TestAStoredCodeOpens(t *testing.T) {
	l := &Link{Room: &room.Room{Data: t.TempDir()}, Log: slog.New(slog.DiscardHandler)}
	if err := os.CopyFS(l.Room.Data, os.DirFS("../../dev/e2e/formats/testdata/9-small-stores/bridge")); err != nil {
		t.Fatal(err)
	}
	if code := l.loadCode(); code != "559766998" {
		t.Errorf("got %s", code)
	}
}

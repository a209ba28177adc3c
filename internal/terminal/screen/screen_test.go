package screen

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"comstar/internal/terminal/room"
)

func TestNoticeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notice")
	s := openVirtual(t)
	s.NoticeFile = path
	s.Room.Update(func(state *room.State) { state.Link.Notice = "Not paired yet." })
	for text, want := range map[string]string{"No\nnetwork.\n": "No network.", "\n": "Not paired yet."} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if s.readNotice(); !strings.HasPrefix(s.Scene().Notice, want) {
			t.Errorf("the screen says %q, want %q", s.Scene().Notice, want)
		}
	}
}

func TestAChangeIsDrawnUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openVirtual(t)
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() { s.Run(t.Context()) })
		var before, after bytes.Buffer
		synctest.Wait()
		_ = s.WritePNG(&before)
		s.Room.Update(func(state *room.State) { state.Link.Notice = "No network." })
		synctest.Wait()
		if _ = s.WritePNG(&after); bytes.Equal(before.Bytes(), after.Bytes()) {
			t.Error("the screen is as it was")
		}
	})
}

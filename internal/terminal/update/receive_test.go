package update

import (
	"os"
	"strings"
	"testing"
	"time"

	"comstar/internal/protocol/terminal"
)

func TestFaultyTransfersStageNothing(t *testing.T) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	head := make([]byte, 64)
	if _, err := self.Read(head); err != nil {
		t.Fatal(err)
	}
	for why, step := range map[string]terminal.UpdateStep{
		"damaged":        {ID: "a", Offset: 64, Try: &terminal.UpdateTrial{SHA256: "00", Within: time.Minute}},
		"a trial lasts":  {ID: "a", Offset: 64, Try: &terminal.UpdateTrial{}},
		"interrupted":    {ID: "a", Offset: 65, Piece: head},
		"another update": {ID: "b", Offset: 64, Piece: head},
		"over the limit": {ID: "a", Offset: 64, Piece: make([]byte, terminal.MaxUpdateSize)},
	} {
		r := &Receiver{folder: folder(t.TempDir())}
		if first, _ := r.Step(t.Context(), terminal.UpdateStep{ID: "a", Piece: head}); first.Outcome != "" {
			t.Fatalf("the first piece got %+v", first)
		}
		got, _ := r.Step(t.Context(), step)
		if s, _ := r.folder.load(); got.Outcome != terminal.Refused || !strings.Contains(got.Why, why) || s != (state{}) {
			t.Errorf("want a refusal with %q, got %+v and the state %+v", why, got, s)
		}
	}
}

func TestADamagedStateRefusesNoUpdate(t *testing.T) {
	r := &Receiver{folder: folder(t.TempDir())}
	if err := os.WriteFile(r.folder.path(stateFile), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, _ := r.Step(t.Context(), terminal.UpdateStep{ID: "a"}); got.Outcome != "" {
		t.Errorf("got %+v", got)
	}
}

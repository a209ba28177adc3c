package voice

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// A renamedHouse links as the fleet does, and fails the test if any room but the first kitchen is reached.
type renamedHouse struct {
	house
	t   *testing.T
	ids roomid.Table
}

func (h *renamedHouse) Link(room string) terminal.Link {
	id := h.ids.ID(room)
	return func(ctx context.Context, path string, request, response any) error {
		if id != "kitchen" {
			h.t.Errorf("%s went to the new kitchen", path)
		}
		return h.Ask(ctx, room, path, request, response)
	}
}

func TestWorkUnderWayStaysInARoomWhoseOldNameIsTaken(t *testing.T) {
	for name, arguments := range map[string]string{"speak": `{"text":"One. Two."}`, "ask": `{"question":"One. Two?","timeout_ms":1000}`} {
		synctest.Test(t, func(t *testing.T) {
			h := &renamedHouse{t: t}
			v := &Voice{Rooms: h, IDs: &h.ids, Engines: func() (Engines, []speech.Phrase) { return h, nil }}
			time.AfterFunc(2*time.Second, func() {
				h.ids.Put(h.ids.Renaming("kitchen", "galley")...)
				h.ids.Put(h.ids.Founding("kitchen")...)
			})
			_, err := v.Tools().Call(t.Context(), tool.Call{Tool: name, Room: "kitchen", Arguments: json.RawMessage(arguments)})
			if err != nil || len(h.played) != 2 {
				t.Errorf("%s played %q: %v", name, h.played, err)
			}
		})
	}
}

package home_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

type house struct {
	home.Devices
	mu   sync.Mutex
	told []string
}

func (h *house) SetLight(_ context.Context, room string, want home.Light) ([]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.told = append(h.told, fmt.Sprint(room, want))
	return nil, refusal(room)
}

func (h *house) Light(_ context.Context, room string) (home.Light, error) {
	return home.Light{State: map[bool]string{true: "on", false: "off"}[room == "den"]}, refusal(room)
}

func refusal(room string) error {
	return map[string]error{
		"attic": home.Empty(tool.Faultf(tool.InvalidParams, "no such room")), "barn": tool.Faultf(tool.InvalidParams, "cannot be switched"),
		"shed": tool.Faultf(tool.Unavailable, "dead"), "loft": context.DeadlineExceeded,
	}[room]
}

func TestAllIsTheCallersRooms(t *testing.T) {
	service := drivertest.Builtin(t, home.Lights)
	for _, c := range []struct{ rooms, told, want string }{
		{"", "all{on 0}", `{"success":true}`},
		{"attic den hall", "attic{on 0} den{on 0} hall{on 0}", `{"success":true}`},
		{"den shed", "den{on 0} shed{on 0}", `{"success":false,"offline":"shed"}`},
		{"barn den", "barn{on 0} den{on 0}", `{"success":false,"offline":"barn"}`},
		{"attic shed", "attic{on 0} shed{on 0}", "dead"},
		{"attic", "attic{on 0}", "no lights in attic"},
		{"den loft", "den{on 0} loft{on 0}", "deadline"},
	} {
		h := &house{}
		request := drivertest.Request(t, service, "set_state", `{"room":" ALL","state":"on"}`)
		request.Caller.Rooms = strings.Fields(c.rooms)
		output, err := home.Do(t.Context(), h, home.Lights, request)
		slices.Sort(h.told)
		if got := fmt.Sprint(string(output), err); !strings.Contains(got, c.want) || strings.Join(h.told, " ") != c.told {
			t.Errorf("%v: got %s, and told %v", c, got, h.told)
		}
	}
}

func TestAllIsOffOnlyIfEveryRoomSaysSo(t *testing.T) {
	service := drivertest.Builtin(t, home.Lights)
	for rooms, want := range map[string]string{"attic hall": `"off"`, "den shed": `"on"`, "hall shed": "those in shed did not"} {
		request := drivertest.Request(t, service, "get_state", `{"room":"all"}`)
		request.Caller.Rooms = strings.Fields(rooms)
		output, err := home.Do(t.Context(), &house{}, home.Lights, request)
		if got := fmt.Sprint(string(output), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", rooms, got)
		}
	}
}

package hub

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/vision"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/tool"
)

// How list_rooms asks the terminals for their devices.
const (
	devicesWait   = 2 * time.Second
	devicesAtOnce = 32
)

// A roomList is the answer of terminal.ListRooms.
type roomList struct {
	Rooms []listedRoom `json:"rooms"`
}

type listedRoom struct {
	Room       string          `json:"room"`
	Online     *bool           `json:"online,omitempty"`
	Screen     *bool           `json:"screen,omitempty"`
	Speaker    *bool           `json:"speaker,omitempty"`
	Microphone *bool           `json:"microphone,omitempty"`
	Camera     bool            `json:"camera"`
	Services   []listedService `json:"services,omitempty"`
}

type listedService struct {
	Name string `json:"name"`
}

// listRooms tells of nothing that the caller may not use.
func (h *hub) listRooms(ctx context.Context, call tool.Call, _ struct{}) (roomList, error) {
	var cameras []string
	services := map[string][]listedService{}
	providers, _ := h.router.Providers()
	for _, p := range providers {
		switch {
		case !h.router.Permits(call.Caller, p):
		case p.ID == vision.ID && p.Rooms != nil:
			cameras = p.Rooms.Keys()
		case p.Room != "":
			services[p.Room] = append(services[p.Room], listedService{p.ID.Alias()})
		}
	}
	keys := slices.Concat(h.fleet.Keys(), cameras)
	keys = slices.DeleteFunc(keys, func(key string) bool { return !call.Caller.Reaches(key) || (call.Room != "" && key != call.Room) })
	slices.Sort(keys)
	keys = slices.Compact(keys)

	ctx, cancel := context.WithTimeout(ctx, devicesWait)
	defer cancel()
	rooms := make([]listedRoom, len(keys))
	var asking errgroup.Group
	asking.SetLimit(devicesAtOnce)
	for i, key := range keys {
		rooms[i] = listedRoom{Room: key, Camera: slices.Contains(cameras, key), Services: services[key]}
		asking.Go(func() error {
			h.addDevices(ctx, &rooms[i])
			return nil
		})
	}
	return roomList{rooms}, asking.Wait()
}

// addDevices leaves out what is not known, as of a terminal that is offline, slow or too old to say.
func (h *hub) addDevices(ctx context.Context, room *listedRoom) {
	if !h.fleet.Has(room.Room) {
		return
	}
	state, _, _ := h.fleet.State(ctx, room.Room)
	_, offline := h.fleet.Terminal(room.Room)
	room.Online = new(offline == nil)
	for _, part := range state.Parts {
		works := new(part.State == health.OK || part.State == health.Warning)
		switch part.Part {
		case "screen":
			room.Screen = works
		case "speaker":
			room.Speaker = works
		case "microphone":
			room.Microphone = works
		}
	}
}

package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// SettingsLimit is how long a terminal has to try a change of its settings.
const SettingsLimit = 45 * time.Second

// askRoom gives a terminal a limited time to answer.
func askRoom[In, Out any](ctx context.Context, s *Service, room string, route terminal.Route[In, Out], in In, limit time.Duration) (
	out Out, _ error,
) {
	key := caller.RoomKey(room)
	if !s.hub.Fleet.Has(key) {
		return out, hint.Add(fmt.Errorf("no terminal is paired with the room %q", room), "`comstar terminals` lists them")
	}
	t, err := s.hub.Fleet.Terminal(key)
	if err != nil {
		return out, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err = route.Ask(ctx, t.Post, in)
	if _, explained := errors.AsType[*tool.Fault](err); err != nil && !explained {
		return out, tool.Faultf(tool.Unknown, "the terminal in %s gave no answer: %s", key, err).
			WithHint("`comstar room show` says how it is set now, and `comstar doctor` checks its link")
	}
	return out, err
}

// RoomSettings asks a terminal how it is set up, and which devices it has.
func (s *Service) RoomSettings(ctx context.Context, room string) (terminal.Settings, error) {
	return askRoom(ctx, s, room, terminal.SettingsRoute, terminal.None{}, CheckLimit)
}

// A RoomChange is a change of settings, and the room that it goes to.
type RoomChange struct {
	Room   string
	Change terminal.SettingsChange
}

// ChangeRoomSettings returns the settings once all of the change works and is stored on the terminal, which otherwise undoes it.
func (s *Service) ChangeRoomSettings(ctx context.Context, in RoomChange) ([]terminal.Setting, error) {
	changed, err := askRoom(ctx, s, in.Room, terminal.ChangeSettingsRoute, in.Change, SettingsLimit)
	if err == nil && changed.Fault != nil {
		err = changed.Fault
	}
	outcome := "ok"
	if err != nil {
		outcome = string(tool.AsFault(err, tool.InvalidParams).Code)
	}
	s.hub.Log.Info("change of a room's settings", "audit", "settings", "by", string(s.source), "room", caller.RoomKey(in.Room),
		"change", fmt.Sprintf("%.1000s", fmt.Sprintf("%+v", in.Change)), "outcome", outcome)
	return changed.Settings, err
}

// MicLevel says how loud a room is over the next terminal.LevelTime. A run of them is announced in the room, and audited, once.
func (s *Service) MicLevel(ctx context.Context, room string) (terminal.MicLevel, error) {
	level, err := askRoom(ctx, s, room, terminal.MicLevelRoute, terminal.None{}, CheckLimit)
	if err == nil && level.Fault != nil {
		return terminal.MicLevel{}, level.Fault
	}
	if level.Began {
		s.hub.Log.Info("began to measure a microphone", "audit", "settings", "by", string(s.source), "room", caller.RoomKey(room))
	}
	level.Decibels = min(max(level.Decibels, terminal.Silence), 0)
	return level, err
}

// TestSound plays a tone in a room, and fails if nobody could have heard it.
func (s *Service) TestSound(ctx context.Context, room string) error {
	who := caller.Operator()
	if s.source == hubdb.FromConsole {
		who.Token = "console"
	}
	arguments, _ := json.Marshal(map[string]string{"tone": "attention", "room": room})
	result, err := s.hub.Router.CallProvider(ctx, string(terminal.ID), tool.Call{Caller: who, Tool: "play_tone", Arguments: arguments})
	parts := result.Parts()
	if fault := parts.Fault(); fault != nil {
		return fault
	}
	var played struct{ Muted bool }
	if err == nil && json.Unmarshal(parts.Structured, &played) == nil && played.Muted {
		return hint.New("nobody could hear the test sound: the speaker is muted, at 0%, or silent for quiet hours", "turn it up first")
	}
	return err
}

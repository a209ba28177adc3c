package routine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"comstar/internal/hub/voice"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	noon     = "2027-01-08 12:00"
	greeting = `hi: {on: person_arrived, except: Unknown, cooldown: 30m, room: Kitchen, user: guest, prompt: "Greet {detail}"}`
)

func TestEachPersonHasACooldownThatOutlastsARestart(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		h.happens(terminal.Arrived, "unknown")
		h.happens(terminal.Left, "sam")
		h.Notice("hall", terminal.Event{Type: terminal.Arrived, Detail: "sam"})
		h.happens(terminal.Arrived, "ada")
		h.restart(29 * time.Minute)
		h.happens(terminal.Arrived, "ada")
		h.happens(terminal.Arrived, "{user}")
		h.pass(time.Minute)
		h.happens(terminal.Arrived, "ada")
		h.setClock("2026-01-01 00:00")
		h.happens(terminal.Arrived, "ada")
		h.called("Greet ada", "Greet {user}", "Greet ada", "Greet ada")
	})
}

func TestTwoWhoArriveTogetherAreGreetedInTurn(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		h.takes(3 * time.Second)
		for _, person := range []string{"ada", "sam", "sam", "ada"} {
			h.happens(terminal.Arrived, person)
		}
		h.pass(time.Minute)
		h.called("Greet ada", "Greet sam")
		h.firedAt("Jan 8 12:00:00 CET", "Jan 8 12:00:03 CET")
	})
}

func TestWaitingEventsAreBoundedInNumberAndTime(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		h.takes(patience + time.Second)
		for i := range 1 + maxWaiting {
			h.happens(terminal.Arrived, fmt.Sprint(i))
		}
		h.recorded("running")
		h.happens(terminal.Arrived, "one too many")
		h.recorded("running", "missed")
		h.pass(time.Hour)
		h.recorded("ok", "missed 9 times")
	})
}

func TestOnlySoManyDetailsCoolAtOnce(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		for i := range keptDetails + 1 {
			h.happens(terminal.Arrived, fmt.Sprint(i))
		}
		if len(h.calls) != keptDetails || len(h.List()[0].Firings) != keptFirings {
			t.Errorf("%d calls, and %+v", len(h.calls), h.List())
		}
	})
}

func TestATimersNameSelectsAndIsNotStored(t *testing.T) {
	inHouse(t, noon, "r: {on: timer_rang, only: Pasta, room: kitchen, user: ada, tool: feed}", func(h *house) {
		h.happens(terminal.TimerRang, "tea")
		h.happens(terminal.TimerRang, "pasta")
		h.called("feed")
		if _, stored := h.record.Routines["r"].Cooling["pasta"]; stored {
			t.Error("the record has what was said")
		}
	})
}

func TestNoticeNeverBlocks(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		h.stop()
		for range maxEvents + 1 {
			h.happens(terminal.Arrived, "ada")
		}
		if len(h.events) != maxEvents {
			t.Errorf("%d events wait", len(h.events))
		}
	})
}

func TestWhatHappenedWhileTheHubWasAwayIsMissed(t *testing.T) {
	inHouse(t, noon, greeting, func(h *house) {
		h.happens(terminal.Online, "")
		h.happens(terminal.Arrived, "ada")
		h.pass(backlog)
		h.happens(terminal.Arrived, "ada")
		h.recorded("missed", "ok")
	})
}

func TestRoutinesThatSetEachOtherOffStop(t *testing.T) {
	const pair = `a: {on: sleep, cooldown: 1s, room: kitchen, user: ada, prompt: wake},
		b: {on: awake, cooldown: 1s, room: kitchen, user: ada, prompt: sleep}`
	inHouse(t, noon, pair, func(h *house) {
		calls := 0
		h.setDevice(func(context.Context) error {
			time.Sleep(20 * time.Second)
			h.Notice("kitchen", terminal.Event{Type: []string{terminal.Woke, terminal.Slept}[calls%2]})
			calls++
			return nil
		})
		for range 2 {
			h.happens(terminal.Slept, "")
			h.pass(time.Hour)
		}
		h.called("wake", "sleep", "wake", "sleep")
	})
}

func TestRoutinesThatSetEachOthersTimersStop(t *testing.T) {
	const pair = `a: {on: timer_rang, only: work, room: kitchen, user: ada, prompt: rest},
		b: {on: timer_rang, only: rest, room: kitchen, user: ada, prompt: work}`
	inHouse(t, noon, pair, func(h *house) {
		calls := 0
		h.setDevice(func(context.Context) error {
			name := []string{"Rest", "Work"}[calls%2]
			calls++
			set := tool.Success(terminal.TimerSet{OK: true, Timer: terminal.Timer{Name: name, Left: 600}})
			h.NoteTimer(tool.Call{Caller: h.current("a").caller(), Room: "kitchen"}, set)
			time.AfterFunc(10*time.Minute, func() { h.Notice("kitchen", terminal.Event{Type: terminal.TimerRang, Detail: name}) })
			return nil
		})
		for range 2 { // a person's timer starts them afresh
			h.happens(terminal.TimerRang, "work")
			h.pass(time.Hour)
		}
		h.called("rest", "work", "rest", "work")
	})
}

func TestItHasItsUsersAccessAndNoMore(t *testing.T) {
	for keys, want := range map[string]Outcome{
		"at: 9:00, tool: feed, user: ada":                                  OK,
		"at: 9:00, tool: feed, user: guest":                                "PERMISSION_DENIED",
		"at: 9:00, tool: feed, user: unknown":                              "PERMISSION_DENIED",
		"at: 9:00, tool: feed, user: ada, agent: idle":                     "PERMISSION_DENIED",
		"at: 9:00, tool: feed, user: ada, rooms: kitchen":                  "PERMISSION_DENIED",
		"at: 9:00, tool: feed, user: ada, rooms: kitchen, allow: [feeder]": OK,

		"at: 9:00, tool: disarm, arguments: {code: 1}, user: ada":                                   OK,
		"on: person_arrived, tool: disarm, arguments: {code: 1}, user: ada":                         "PERMISSION_DENIED",
		"on: person_arrived, tool: disarm, arguments: {code: 1}, user: ada, allow: home.security":   OK,
		"on: person_arrived, tool: disarm, arguments: {code: 1}, user: guest, allow: home.security": "PERMISSION_DENIED",
	} {
		inHouse(t, noon, "r: {room: kitchen, "+keys+"}", func(h *house) {
			if want != OK {
				h.doctorSays("^failed: it may not use")
			}
			firing, err := h.Try(h.t.Context(), Trial{Name: "R"})
			if err != nil || firing.Outcome != want || (len(h.calls) == 1) != (want == OK) {
				t.Errorf("%s: %v, %v, after %d calls", keys, firing, err, len(h.calls))
			}
		})
	}
}

func TestArgumentsKeepTheirTypesAndADetailStaysText(t *testing.T) {
	const routine = `cat: {at: 12:01, user: ada, room: kitchen, tool: feed, arguments: {grams: 40, note: 0123, bowls: [a, {b: 2}]}},
		bell: {on: button, user: ada, room: Kitchen, tool: feed, arguments: {note: "{detail} in the { Room }"}}`
	inHouse(t, noon, routine, func(h *house) {
		h.pass(time.Minute)
		h.happens(terminal.Button, `","grams":999`)
		const want = `{"bowls":["a",{"b":2}],"grams":40,"idempotency_key":"routine-cat-2027-01-08T12:01:00","note":"0123"}`
		same(t, []string{string(h.calls[0].Arguments), h.calls[0].Caller.Token}, want, "routine:cat")
		var got tool.Values
		check(t, json.Unmarshal(h.calls[1].Arguments, &got))
		if got["note"] != `","grams":999 in the kitchen` || got["grams"] != nil {
			t.Errorf("the arguments are %v", got)
		}
	})
}

func TestDoctorFindsWhatWouldFailBeforeItsTime(t *testing.T) {
	for keys, want := range map[string]string{
		"at: 9:00, tool: fead":               `there is no tool "fead"`,
		"at: 9:00, tool: disarm":             "disarm needs code",
		"on: button, tool: feed, room: hall": "no terminal is paired with hall",
	} {
		inHouse(t, noon, "r: {user: ada, "+keys+"}", func(h *house) { h.doctorSays("^failed: " + want) })
	}
}

func TestAResultIsJudgedByWhatItSays(t *testing.T) {
	if _, err := judge(tool.Success(tool.Values{"success": false}), false); err == nil {
		t.Error("lights that were offline count as done")
	}
	if muted, _ := judge(tool.Success(tool.Values{"muted": true}), false); muted {
		t.Error("muting the speaker counts as speech that nobody heard")
	}
	if _, err := judge(voice.ErrInterrupted.Result(), true); !errors.Is(err, voice.ErrInterrupted) {
		t.Errorf("speech that was interrupted gives %v", err)
	}
}

func TestMusicThatNobodyCouldHearIsRecordedAsMuted(t *testing.T) {
	inHouse(t, noon, "radio: {at: 9:00, user: ada, tool: media_play, arguments: {station: jazz}}", func(h *house) {
		h.router.Replace("test", &router.Provider{
			ID: terminal.ID, OwnNames: true, Tools: []tool.Listing{terminal.MediaPlay.Listing()},
			Call: func(context.Context, tool.Call) (tool.Result, error) {
				return tool.Success(tool.Values{"ok": true, "title": "Jazz", "muted": true}), nil
			},
		})
		if firing, err := h.Try(h.t.Context(), Trial{Name: "radio"}); err != nil || firing.Outcome != Muted {
			t.Errorf("%+v, %v", firing, err)
		}
	})
}

package routine

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/protocol/tool"
)

func feedAt(when string) string {
	return "cat: {room: kitchen, user: ada, tool: feed, at: " + when + "}"
}

func TestItFiresOnItsDaysInTheRoomsZone(t *testing.T) {
	inHouse(t, "2027-01-08 07:00", feedAt("[7:30, 7 pm], days: weekdays"), func(h *house) { // a Friday
		h.pass(3*day + time.Hour)
		h.firedAt("Jan 8 07:30:00 CET", "Jan 8 19:00:00 CET", "Jan 11 07:30:00 CET")
		if next := h.List()[0].Next.Format(time.RFC3339); next != "2027-01-11T19:00:00+01:00" {
			t.Errorf("the next is %s", next)
		}
		h.doctorSays("^ok")
	})
}

func TestSummerTimeNeitherSkipsNorRepeatsIt(t *testing.T) {
	inHouse(t, "2027-03-28 00:00", feedAt("02:30"), func(h *house) {
		h.pass(day + 3*time.Hour)
		h.firedAt("Mar 28 03:00:00 CEST", "Mar 29 02:30:00 CEST")
	})
	inHouse(t, "2027-10-31 00:00", feedAt("02:30"), func(h *house) {
		h.pass(day + 5*time.Hour)
		h.firedAt("Oct 31 02:30:00 CEST", "Nov 1 02:30:00 CET")
	})
}

func TestEveryDayHasOneSlotInAwkwardZones(t *testing.T) {
	for _, name := range []string{"America/Santiago", "Australia/Lord_Howe", "America/Nuuk", "Pacific/Apia", "America/New_York", "Asia/Beirut"} {
		zone := zoneOf(t, name)
		for _, clock := range []time.Duration{0, 30 * time.Minute, 90 * time.Minute, 135 * time.Minute, day - 30*time.Minute} {
			for _, year := range []int{2011, 2027} { // Samoa had no 30 December 2011
				shown := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Add(clock)
				for s := range (schedule{[]time.Duration{clock}, everyDay}).after(firstShowing(shown, zone).Add(-time.Second), zone) {
					reached, before := !face(s.due, zone).Before(shown), face(s.due.Add(-time.Second), zone).Before(shown)
					repeated := face(s.due.Add(-time.Hour), zone).Equal(shown) || face(s.due.Add(-time.Hour/2), zone).Equal(shown)
					if s.id != shown.Format("2006-01-02T15:04:05") || !reached || !before || repeated {
						t.Fatalf("in %s, %v is due at %v as %s", name, shown, s.due, s.id)
					}
					if shown = shown.Add(day); shown.Year() > year {
						break
					}
				}
			}
		}
	}
}

func TestRestartsAndReloadsDoNotRepeatIt(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		h.pass(time.Minute)
		h.restart(time.Second)
		h.reload(feedAt("[07:30, 07:33]"))
		h.pass(time.Minute)
		h.reload("")
		h.reload(feedAt("[07:30, 07:33]"))
		h.pass(time.Hour)
		h.firedAt("Jan 8 07:30:00 CET", "Jan 8 07:33:00 CET")
	})
}

func TestItRunsLateOnlyWithinTheGrace(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		h.pass(time.Second)
		h.restart(59*time.Second + grace)
		h.firedAt("Jan 8 07:35:00 CET")
		h.restart(day + time.Second)
		h.recorded("ok", "missed")
		h.restart(2 * day)
		h.recorded("ok", "missed 3 times")
		h.doctorSays("^warning.* 11 Jan at 07:30 CET, missed 3 times: the hub was not running")
		h.pass(day)
		h.firedAt("Jan 8 07:35:00 CET", "Jan 12 07:30:00 CET")
		h.doctorSays("^ok")
	})
}

func TestAClockSetBackDoesNotRepeatIt(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		h.pass(day + time.Hour)
		h.setClock("2027-01-08 07:00")
		h.pass(2*day + time.Hour)
		h.firedAt("Jan 8 07:30:00 CET", "Jan 9 07:30:00 CET", "Jan 10 07:30:00 CET")
		h.recorded("ok", "ok", "ok")
	})
}

func TestAClockThatWasYearsAheadDoesNotSilenceIt(t *testing.T) {
	inHouse(t, "2027-01-08 07:00", feedAt("07:30"), func(h *house) {
		h.setClock("2037-06-01 12:00")
		h.pass(time.Minute)
		h.setClock("2027-01-08 07:01")
		h.pass(time.Hour)
		h.firedAt("Jan 8 07:30:00 CET")
		h.restart(day)
		h.recorded("missed 366 times", "ok", "missed")
	})
}

func TestARoomThatMovesWestDoesNotRepeatIt(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		h.pass(10 * time.Minute)
		h.SetZone("kitchen", zoneOf(t, "Europe/London"))
		h.pass(day + 2*time.Hour)
		h.firedAt("Jan 8 07:30:00 CET", "Jan 9 08:30:00 CET")
		h.recorded("ok", "ok")
	})
}

func TestNoMixOfMishapsFiresASlotTwiceOrLate(t *testing.T) {
	random := rand.New(rand.NewPCG(18, 1))
	inHouse(t, "2027-10-30 12:00", feedAt("[02:30, 08:00, 14:00, 20:00]"), func(h *house) {
		for range 100 {
			length := time.Duration(random.IntN(180)) * time.Minute
			switch random.IntN(5) {
			case 0:
				h.restart(length)
			case 1:
				h.setClock(h.clock().Add(2 * (length - 100*time.Minute)).In(h.zone).Format("2006-01-02 15:04"))
			case 2:
				h.reload(h.text)
			default:
				h.pass(length)
			}
		}
		var slots []string
		for _, text := range h.times {
			fired, err := time.Parse("Jan 2 15:04:05 MST", text)
			check(t, err)
			slot := fired.Format("Jan 2 15")
			if late := fired.Minute() % 30; slices.Contains(slots, slot) || late > 5 || fired.Hour()%6 != 2 {
				t.Fatalf("it fired at %q", h.times)
			}
			slots = append(slots, slot)
		}
		if len(slots) < 5 {
			t.Errorf("it fired only at %q", h.times)
		}
	})
}

func TestAFiringIsOnDiskBeforeItActsAndACrashLeavesItUnknown(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		var atTheCrash []byte
		h.setDevice(func(context.Context) (err error) {
			atTheCrash, err = os.ReadFile(h.file)
			return err
		})
		h.pass(time.Minute)
		h.stop()
		check(t, os.WriteFile(h.file, atTheCrash, 0o600))
		h.start()
		h.pass(time.Hour)
		h.firedAt("Jan 8 07:30:00 CET")
		h.recorded("UNKNOWN")
	})
}

func TestOnlyACallThatNeverRanIsTriedAgain(t *testing.T) {
	for code, want := range map[tool.Code]int{tool.Unavailable: 60, tool.Unknown: 1, tool.Timeout: 1, tool.DeviceError: 1} {
		inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
			tries := 0
			h.setDevice(func(context.Context) error { tries++; return tool.Faultf(code, "hunter2 was refused") })
			h.pass(time.Hour)
			h.recorded(string(code))
			h.doctorSays("^warning.*hunter2 was refused")
			if stored, _ := os.ReadFile(h.file); tries != want || strings.Contains(string(stored), "hunter2") {
				t.Errorf("after %d tries that gave %s, the record is %s", tries, code, stored)
			}
		})
	}
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		h.setDevice(func(context.Context) error { return tool.Faultf(tool.Unavailable, "offline") })
		h.pass(72 * time.Second)
		h.setDevice(nil)
		h.pass(time.Hour)
		h.firedAt("Jan 8 07:30:15 CET")
	})
}

func TestItsTriesEndWhenItIsRemovedOrTheClockJumps(t *testing.T) {
	for _, mishap := range []func(*house){func(h *house) { h.reload("") }, func(h *house) { h.setClock("2027-01-08 12:00") }} {
		inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
			h.setDevice(func(context.Context) error { return tool.Faultf(tool.Unavailable, "offline") })
			h.pass(72 * time.Second)
			mishap(h)
			h.setDevice(nil)
			h.pass(time.Hour)
			h.firedAt()
		})
	}
}

func TestItDoesNotOverlapItself(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("[07:30, 07:30:10]"), func(h *house) {
		h.takes(20 * time.Second)
		h.pass(time.Hour)
		h.firedAt("Jan 8 07:30:00 CET")
		h.recorded("ok", "missed")
	})
}

func TestItDoesNotFireUnrecorded(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", feedAt("07:30"), func(h *house) {
		folder := filepath.Dir(h.file)
		h.pass(time.Second)
		check(t, os.RemoveAll(folder))
		h.pass(time.Hour)
		h.firedAt()
		h.doctorSays("^failed: a firing could not be recorded")
		h.pass(23*time.Hour + 2*time.Minute)
		check(t, os.Mkdir(folder, 0o700))
		h.pass(time.Hour)
		h.firedAt("Jan 9 07:31:30 CET")
		h.recorded("missed", "ok")
	})
}

func TestARecordThatCannotBeReadIsLeftAloneAndNothingFires(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2}`: "upgrade comstar", `{"version": 1, "rou`: "damaged", `{"version": 1, "routines": {"cat": null}}`: "damaged",
	} {
		inHouse(t, "2027-01-08 07:29", feedAt("07:30")+", bell: {on: button, room: kitchen, user: ada, tool: feed}", func(h *house) {
			h.stop()
			check(t, os.WriteFile(h.file, []byte(text), 0o600))
			h.start()
			h.happens("button", "bell")
			h.pass(time.Hour)
			h.doctorSays("^failed.*" + want)
			_, err := h.Try(h.t.Context(), Trial{Name: "cat"})
			if stored, _ := os.ReadFile(h.file); string(stored) != text || err == nil {
				t.Errorf("a trial gives %v, and the record is now %s", err, stored)
			}
			h.firedAt()

			check(t, os.Remove(h.file))
			h.SetZone("kitchen", h.zone)
			h.reload(h.text)
			h.pass(day)
			h.firedAt("Jan 9 07:30:00 CET")
		})
	}
}

func TestNoRoutinesWriteNothing(t *testing.T) {
	inHouse(t, "2027-01-08 07:29", "", func(h *house) {
		h.pass(time.Hour)
		if _, err := os.Stat(h.file); !os.IsNotExist(err) {
			t.Errorf("the record gives %v", err)
		}
	})
}

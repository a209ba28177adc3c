package media

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/audio"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newPlayer plays on the virtual speaker.
func newPlayer(t *testing.T) *Player {
	system, err := audio.Open(audio.Config{Backend: "virtual", MicMuted: true, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	p := &Player{Room: &room.Room{}, Audio: system}
	var running sync.WaitGroup
	running.Go(func() { p.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		system.Close()
	})
	return p
}

// withPlayer simulates time. That stands still while one track waits for the lock and another fades, so it suits only one.
func withPlayer(t *testing.T, test func(t *testing.T, p *Player)) {
	synctest.Test(t, func(t *testing.T) { test(t, newPlayer(t)) })
}

// second is one second of a track, from the given one on.
func second(track string, at int64) terminal.Piece {
	return terminal.Piece{
		Track: track, Title: track, Offset: at * terminal.MediaRate, PCM: make([]byte, 2*terminal.MediaRate), First: at == 0,
	}
}

func send(t *testing.T, p *Player, piece terminal.Piece) {
	t.Helper()
	if taken, _ := p.Take(t.Context(), piece); taken.Fault != nil {
		t.Fatal(taken.Fault)
	}
}

func is(t *testing.T, p *Player, state string, seconds int, screen string, ended error) {
	t.Helper()
	got := p.Media()
	if got.State != state || got.Seconds != seconds || p.Room.Snapshot().Playing != screen || ended != nil && got.Ended != ended.Error() {
		t.Fatalf("%+v, and %q on the screen", got, p.Room.Snapshot().Playing)
	}
}

func TestAPieceSentTwiceIsPlayedOnceAndAStallIsToldAndSurvived(t *testing.T) {
	withPlayer(t, func(t *testing.T, p *Player) {
		send(t, p, second("a", 0))
		send(t, p, second("a", 1))
		send(t, p, second("a", 1))
		is(t, p, "playing", 0, "a", nil)
		time.Sleep(terminal.MediaPatience - time.Second)
		is(t, p, "buffering", 2, "a", nil)
		last := second("a", 2)
		last.Last = true
		send(t, p, last)
		time.Sleep(time.Second)
		is(t, p, "stopped", 3, "", errFinished)
	})
}

func TestATrackThatTheHubAbandonsEnds(t *testing.T) {
	withPlayer(t, func(t *testing.T, p *Player) {
		send(t, p, second("a", 0))
		time.Sleep(terminal.MediaPatience + time.Second)
		is(t, p, "stopped", 1, "", errAbandoned)
		if _, err := p.ResumeMedia(); err == nil {
			t.Error("it was resumed")
		}
	})
}

func TestAPauseHoldsTheHubBackUntilItsLimit(t *testing.T) {
	withPlayer(t, func(t *testing.T, p *Player) {
		send(t, p, second("a", 0))
		began := time.Now()
		_, _ = p.PauseMedia()
		send(t, p, second("a", 1))
		taken, _ := p.Take(t.Context(), second("a", 2))
		if taken.Fault == nil || time.Since(began) != maxPause {
			t.Errorf("%+v after %v", taken, time.Since(began))
		}
		synctest.Wait()
		is(t, p, "stopped", 0, "", errForgotten)
	})
}

func TestMusicWaitsForAnnouncementsWhichWaitForEachOther(t *testing.T) {
	t.Parallel()
	p := newPlayer(t)
	send(t, p, second("music", 0))
	announcement := second("one", 0)
	announcement.Announce = true
	send(t, p, announcement)
	music := p.music.stream.Load()
	held := music.Position()

	began := make(chan terminal.Taken)
	announcement.Track = "two"
	go func() {
		taken, _ := p.Take(t.Context(), announcement)
		began <- taken
	}()
	overfull := terminal.Piece{Track: "one", Offset: terminal.MediaRate, PCM: make([]byte, 2*terminal.MediaRate*5/4)}
	if send(t, p, overfull); music.Position() != held {
		t.Error("the music plays on under the announcement")
	}
	send(t, p, terminal.Piece{Track: "one", Offset: terminal.MediaRate, Last: true}) // fails if the second has cut in
	if taken := <-began; taken.Fault != nil {
		t.Fatal(taken.Fault)
	}
	held = music.Position()
	send(t, p, terminal.Piece{Track: "two", Offset: terminal.MediaRate, Last: true})
	wait.For(t, "the music to go on", func() bool { return music.Position() > held })
}

func TestTheWakeWordLeavesMusicAndStopOrAnotherTrackEndsIt(t *testing.T) {
	t.Parallel()
	p := newPlayer(t)
	send(t, p, second("a", 0))
	send(t, p, second("b", 0))
	if taken, _ := p.Take(t.Context(), second("a", 1)); taken.Fault == nil || !strings.Contains(taken.Fault.Message, "no longer") {
		t.Errorf("the replaced track got %+v", taken)
	}
	p.Room.Playback.Interrupt(room.Addressed)
	if media, err := p.ToggleMedia(); err != nil || media.State != "paused" || p.Room.Snapshot().Playing != "Paused: b" {
		t.Errorf("%+v, %v, and %q on the screen", media, err, p.Room.Snapshot().Playing)
	}
	p.Room.Playback.Interrupt(room.Stopped)
	wait.For(t, "the title to leave the screen", func() bool { return p.Room.Snapshot().Playing == "" })
	if media := p.Media(); media.Ended != room.Stopped.Error() {
		t.Errorf("%+v", media)
	}
}

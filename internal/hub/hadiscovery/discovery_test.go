package hadiscovery

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/linktest"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/status"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// simulated terminals are all online. The one in "old" has no state route, and the one in "slow" holds its calls.
type simulated struct {
	rooms   []string
	release chan struct{}

	mu    sync.Mutex
	calls map[string][]string
	reads map[string]int
	told  time.Time // when the board last read the terminals
}

func (s *simulated) List() (list []fleet.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, room := range s.rooms {
		list = append(list, fleet.Status{Room: room, Online: true})
	}
	return list
}

func (s *simulated) Hub() status.Report { return nil }

func (s *simulated) Room(string) status.Room {
	s.mu.Lock()
	defer s.mu.Unlock()
	return status.Room{Read: s.told}
}

func (s *simulated) readsOf(room string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads[room]
}

func (s *simulated) State(_ context.Context, room string) (terminal.State, time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads[room]++
	if room == "old" {
		return terminal.State{}, 0, errors.New("too old for this")
	}
	return terminal.State{Mode: "clock", Volume: &terminal.Level{Percent: 40}, Announces: room == "new"}, 0, nil
}

func (s *simulated) call(ctx context.Context, call tool.Call) (tool.Result, error) {
	s.mu.Lock()
	s.calls[call.Room] = append(s.calls[call.Room], string(call.Arguments))
	s.mu.Unlock()
	if call.Room == "slow" {
		select {
		case <-s.release:
		case <-ctx.Done():
		}
	}
	return tool.Faultf(tool.Timeout, "no answer").Result(), nil
}

func (s *simulated) await(t *testing.T, room string, count int) (calls []string) {
	t.Helper()
	wait.For(t, "calls in "+room, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		calls = slices.Clone(s.calls[room])
		return len(calls) >= count
	})
	return calls
}

func run(t *testing.T, mosquitto *brokertest.Broker, rooms ...string) (*Discovery, *simulated, topics) {
	terminals := &simulated{rooms: rooms, release: make(chan struct{}), calls: map[string][]string{}, reads: map[string]int{}}
	m := &Discovery{Hub: make([]byte, ed25519.PublicKeySize), Terminals: terminals, Health: terminals, Call: terminals.call}
	m.Log = slog.New(slog.DiscardHandler)
	m.IDs = &roomid.Table{}
	names := topicsOf("homeassistant", m.Hub)
	status := mosquitto.Watch(names.status())
	m.Apply(Settings{broker.Config{URL: mosquitto.URL}, names.prefix})
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	group.Go(func() { m.Run(t.Context()) })
	brokertest.Next(t, status)
	return m, terminals, names
}

func TestASlowRoomKeepsItsOrderAndItsLimitAndDelaysNoOther(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	_, terminals, names := run(t, mosquitto, "slow", "quick")
	client := mosquitto.Client()
	set := func(room string, percent int) {
		if err := client.Publish(t.Context(), names.room(room, volumeKey)+commandLevel, []byte(strconv.Itoa(percent)), false); err != nil {
			t.Fatal(err)
		}
	}
	set("slow", 0)
	want := terminals.await(t, "slow", 1)
	for percent := 1; percent <= maxWaiting+1; percent++ {
		set("slow", percent)
		want = append(want, fmt.Sprintf(`{"percent":%d}`, percent))
	}
	set("quick", 1)
	terminals.await(t, "quick", 1)
	close(terminals.release)
	terminals.await(t, "slow", maxWaiting+1)
	set("slow", 100)
	want[maxWaiting+1] = `{"percent":100}` // in place of the one too many
	if got := terminals.await(t, "slow", len(want)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACommandThatWaitedTooLongIsDropped(t *testing.T) {
	terminals := &simulated{calls: map[string][]string{}}
	l := &link{Discovery: &Discovery{Call: terminals.call, Log: slog.New(slog.DiscardHandler)}, warnings: rate.NewLimiter(1, 1)}
	l.execute(t.Context(), &room{id: "late"}, command{expires: time.Now()})
	l.execute(t.Context(), &room{id: "prompt"}, command{expires: time.Now().Add(time.Hour)})
	if len(terminals.calls["late"]) != 0 || len(terminals.calls["prompt"]) != 1 {
		t.Errorf("got %q", terminals.calls)
	}
}

func TestATerminalThatAnnouncesItsChangesIsNotPolled(t *testing.T) {
	t.Parallel()
	_, terminals, _ := run(t, brokertest.Start(t), "new", "polled")
	wait.For(t, "two polls", func() bool { return terminals.readsOf("polled") > 2 })
	if reads := terminals.readsOf("new"); reads != 1 {
		t.Errorf("it was read %d times", reads)
	}
	terminals.mu.Lock()
	terminals.told = time.Now()
	terminals.mu.Unlock()
	wait.For(t, "a reading after its change", func() bool { return terminals.readsOf("new") == 2 })
}

func TestABridgeWithNoStateRouteShowsOnline(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	_, _, names := run(t, mosquitto, "old")
	for leaf, want := range map[string]string{onlineLeaf: on, answersLeaf: unavailable, speakerLeaf: unavailable} {
		if got := brokertest.Next(t, mosquitto.Watch(names.room("old", leaf))).Payload; string(got) != want {
			t.Errorf("%s is %s, want %s", leaf, got, want)
		}
	}
}

func TestARenamedRoomKeepsItsDevice(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	m, terminals, names := run(t, mosquitto, "hall")
	configs := mosquitto.Watch(names.config("hall"))
	brokertest.Next(t, configs)
	m.IDs.Put(m.IDs.Renaming("hall", "porch")...)
	terminals.mu.Lock()
	terminals.rooms = []string{"Porch"}
	terminals.mu.Unlock()
	if got := brokertest.Next(t, configs); !strings.Contains(string(got.Payload), "Porch terminal") {
		t.Errorf("%s has %s", got.Topic, got.Payload)
	}
	if err := mosquitto.Client().Publish(t.Context(), names.room("hall", volumeKey)+commandLevel, []byte("40"), false); err != nil {
		t.Fatal(err)
	}
	terminals.await(t, "porch", 1)
}

func TestWithdrawalWaitsForTheBroker(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	m, _, names := run(t, mosquitto, "hall")
	path, err := linktest.Listen(mosquitto.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(path.Close)
	status, configs := mosquitto.Watch(names.status()), mosquitto.Watch(names.config("hall"))
	m.Apply(Settings{broker.Config{URL: "tcp://" + path.Addr()}, names.prefix})
	for _, want := range []string{available, unavailable, available} {
		if got := brokertest.Next(t, status).Payload; string(got) != want {
			t.Fatalf("the status is %s, want %s", got, want)
		}
	}
	for range 2 {
		if len(brokertest.Next(t, configs).Payload) == 0 {
			t.Fatal("another address for the broker removed the device")
		}
	}
	path.Stall()
	path.Cut()
	brokertest.Next(t, status) // the will
	m.Apply(Settings{})
	path.Resume()
	wait.For(t, "the device to go", func() bool { return len(brokertest.Next(t, configs).Payload) == 0 })
}

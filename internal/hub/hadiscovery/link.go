package hadiscovery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/platform/broker"
	"comstar/internal/protocol/caller"
)

const (
	tick         = time.Second // between looks at the roster
	maxLeftovers = 4096        // at once; the rest wait for a later connection
)

// A link publishes to one broker, across any number of connections.
type link struct {
	*Discovery
	topics   topics
	client   *broker.Client
	wake     chan struct{}
	warnings *rate.Limiter
	resend   atomic.Bool // the broker or Home Assistant may have forgotten everything
	signedOn atomic.Bool // the status topic says that the hub is there
	hubSent  verdict     // by the link's goroutine

	mu    sync.Mutex
	rooms map[string]*room // by id
	// gone holds the ids of rooms with no terminal, and whether their messages have been removed.
	// The next resend removes them once more, for a Home Assistant that reached the broker after the hub.
	gone map[string]bool
}

func connect(m *Discovery, settings Settings) *link {
	l := &link{
		Discovery: m, topics: topicsOf(settings.Prefix, m.Hub), wake: make(chan struct{}, 1),
		warnings: rate.NewLimiter(rate.Every(10*time.Second), 5), rooms: map[string]*room{}, gone: map[string]bool{},
	}
	l.client = broker.Connect(settings.Broker, broker.Options{
		Will: &broker.Message{Topic: l.topics.status(), Payload: []byte(unavailable), Retained: true},
		Log:  m.Log,
		OnConnect: func(context.Context, *broker.Client) {
			l.resend.Store(true)
			nudge(l.wake)
		},
	})
	l.client.Subscribe(l.topics.room("+", "+")+commandLevel, l.onCommand)
	l.client.Subscribe(l.topics.room("+", onlineLeaf), l.onLeftover)
	l.client.Subscribe(l.topics.status(), l.onWill)
	l.client.Subscribe(birthTopic, l.onBirth)
	if own := settings.Prefix + "/status"; own != birthTopic {
		l.client.Subscribe(own, l.onBirth)
	}
	return l
}

// run keeps the broker up to date, until ctx ends or done closes.
func (l *link) run(ctx context.Context, done <-chan struct{}) {
	var running sync.WaitGroup
	defer running.Wait()
	defer l.dropRooms(nil)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		l.followRoster(ctx, &running)
		if l.client.Connected() {
			if err := l.publish(ctx); err != nil && ctx.Err() == nil {
				l.warn("could not update Home Assistant; trying again", "why", err)
			}
		}
		select {
		case <-l.wake:
		case <-ticker.C:
		case <-done:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (l *link) followRoster(ctx context.Context, running *sync.WaitGroup) {
	paired := map[string]bool{}
	defer l.dropRooms(paired)
	roster := l.Terminals.List()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, status := range roster {
		lasting := l.IDs.ID(caller.RoomKey(status.Room))
		id := roomID(lasting)
		paired[id] = true
		r, known := l.rooms[id], l.Health.Room(caller.RoomKey(status.Room))
		if r == nil {
			ctx, stop := context.WithCancel(ctx)
			r = &room{id: lasting, commands: make(chan command, maxWaiting), pollNow: make(chan struct{}, 1), stop: stop}
			r.announcements = make(chan command, maxWaiting)
			l.rooms[id] = r
			delete(l.gone, id)
			running.Go(func() { l.runRoom(ctx, r) })
			running.Go(func() { l.runAnnouncements(ctx, r) })
		} else if status.Online != r.view.online || !known.Read.Equal(r.read) {
			nudge(r.pollNow)
		}
		r.view.name, r.view.version, r.view.online = status.Room, status.Version, status.Online
		r.view.verdict, r.read = verdictOf(known.Parts), known.Read
	}
}

func (l *link) dropRooms(except map[string]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, r := range l.rooms {
		if !except[id] {
			r.stop()
			delete(l.rooms, id)
			l.gone[id] = false
		}
	}
}

func (l *link) onCommand(m broker.Message) {
	if m.Retained || len(m.Payload) == 0 { // of unknown age, or the removal of such a one
		return
	}
	if err := l.enqueue(level(m.Topic, 2), level(m.Topic, 1), m.Payload); err != nil {
		l.warn("refused a command from MQTT", "topic", fmt.Sprintf("%.200s", m.Topic), "why", err)
	}
}

func (l *link) enqueue(id, control string, payload []byte) error {
	call, err := callFor(control, payload)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.rooms[id]
	if r == nil {
		return errors.New("no terminal is paired with that room")
	}
	queue, life := r.commands, commandLife
	if control == announceKey {
		queue, life = r.announcements, announcementLife
	}
	select {
	case queue <- command{call, time.Now().Add(life)}:
		return nil
	default:
		return fmt.Errorf("%d commands are already waiting for that room", maxWaiting)
	}
}

// onLeftover learns from the broker what an earlier run left there.
func (l *link) onLeftover(m broker.Message) {
	id := level(m.Topic, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.Retained && l.rooms[id] == nil && len(l.gone) < maxLeftovers && len(id) <= maxID && broker.CheckTopic(id) == nil {
		l.gone[id] = false
	}
}

// onWill undoes the will of an earlier connection, whose end the broker noticed late.
func (l *link) onWill(m broker.Message) {
	if string(m.Payload) != available {
		l.signedOn.Store(false)
	}
}

func (l *link) onBirth(m broker.Message) {
	if !m.Retained && string(m.Payload) == available {
		l.resend.Store(true)
	}
}

// warn logs a line that others can cause at will. Past its rate, the line is dropped.
func (l *link) warn(message string, attributes ...any) {
	if l.warnings.Allow() {
		l.Log.Warn(message, attributes...)
	}
}

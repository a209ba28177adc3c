package routine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// lookEvery bounds how long a change of the clock, or a disk with room again, goes unnoticed.
const lookEvery = 30 * time.Second

// Router is *router.Router.
type Router interface {
	Lists(who caller.Caller, name string) bool
	Find(name string) (tool.Listing, bool)
	Call(context.Context, tool.Call) (tool.Result, error)
	CallProvider(ctx context.Context, address string, call tool.Call) (tool.Result, error)
}

// Options are what a Runner needs of the hub. All are required.
type Options struct {
	File   string // the record
	Router Router
	// Prompt has who's agent answer aloud in who's room. After UNAVAILABLE, nothing has been done or said.
	Prompt func(ctx context.Context, who caller.Caller, text string) (muted bool, _ error)
	Paired func(room string) bool
	Now    func() time.Time // the wall clock, which may jump
	Log    *slog.Logger
}

// A Runner fires routines, each one at a time.
type Runner struct {
	options Options
	events  chan event
	changed wakeup.Signal
	firings sync.WaitGroup

	mu       sync.Mutex
	alive    context.Context // nil unless Run is running
	routines []*Routine
	record   record
	unread   error // why the record could not be read; then nothing fires, and the file is left alone
	unsaved  error // why its last write failed
	dirty    bool
	zones    map[string]*time.Location // by room; nil for the hub's
	linked   map[string]time.Time      // by room, when its terminal came online
	chain    chain
	timers   []setTimer
}

// New returns a Runner with no routines.
func New(options Options) *Runner {
	return &Runner{
		options: options, events: make(chan event, maxEvents), zones: map[string]*time.Location{}, linked: map[string]time.Time{},
	}
}

func (r *Runner) now() time.Time { return r.options.Now().UTC() } // UTC drops the monotonic reading

// Apply replaces the routines. One that keeps its name keeps its record, and a call under way goes on.
func (r *Runner) Apply(routines []*Routine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Raise()
	r.routines = routines
	if r.record.Routines == nil {
		r.read()
	}
	if r.unread != nil {
		return
	}
	for name, h := range r.record.Routines {
		if find(routines, name) == nil && !h.running {
			delete(r.record.Routines, name)
			r.dirty = true
		}
	}
	for _, routine := range routines {
		h := r.record.Routines[routine.Name]
		if h == nil {
			h = &history{}
			r.record.Routines[routine.Name] = h
		}
		if zone := r.zones[routine.Room]; zone != nil && r.record.Zones[routine.Room] != zone.String() {
			r.dirty = true
		}
		if h.Trigger != routine.trigger() {
			h.Trigger, h.Settled, r.dirty = routine.trigger(), r.now(), true
		}
	}
	r.flush()
}

// read needs mu.
func (r *Runner) read() {
	r.record, r.unread = loadRecord(r.options.File)
	if r.unread != nil {
		r.options.Log.Error("no routine runs, since their record cannot be read", "why", r.unread)
		return
	}
	if r.record.Routines == nil {
		r.record.Routines = map[string]*history{}
	}
	for room, name := range r.record.Zones {
		_, newer := r.zones[room]
		if zone, err := time.LoadLocation(name); err == nil && !newer {
			r.zones[room] = zone
		}
	}
}

// SetZone takes the zone that a room's terminal has named, or nil if it names none.
func (r *Runner) SetZone(room string, zone *time.Location) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.zone(room)
	r.zones[room] = zone
	if r.zone(room).String() != before.String() && slices.ContainsFunc(r.routines, func(x *Routine) bool { return x.Room == room }) {
		r.dirty = true
		r.flush()
		r.changed.Raise()
	}
}

// CopyZone gives a renamed room its zone, since its terminal may be long in naming it again.
func (r *Runner) CopyZone(from, to string) {
	r.mu.Lock()
	zone := r.zones[from]
	r.mu.Unlock()
	r.SetZone(to, zone)
}

// zone needs mu.
func (r *Runner) zone(room string) *time.Location {
	if zone := r.zones[room]; zone != nil {
		return zone
	}
	return time.Local
}

// flush writes the record if it has changed. It needs mu.
func (r *Runner) flush() {
	if !r.dirty || r.unread != nil {
		return
	}
	r.record.Zones = map[string]string{}
	for _, routine := range r.routines {
		if zone := r.zones[routine.Room]; zone != nil {
			r.record.Zones[routine.Room] = zone.String()
		}
	}
	err := jsonfile.Save(r.options.File, r.record)
	if err != nil && r.unsaved == nil {
		r.options.Log.Error("no routine runs until their record can be written; free some space on its disk", "why", err)
	}
	r.unsaved, r.dirty = err, err != nil
}

// Run fires routines until ctx ends, and then waits for those under way.
func (r *Runner) Run(ctx context.Context) error {
	r.setAlive(ctx)
	defer r.firings.Wait()
	defer r.setAlive(nil) //nolint:staticcheck // nil marks the end
	for ctx.Err() == nil {
		changed := r.changed.Next()
		select {
		case <-time.After(r.fireDue()):
		case e := <-r.events:
			r.fireOn(e)
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

func (r *Runner) setAlive(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.alive = ctx
}

var errRunning = errors.New("it was still running from the time before")

// fire puts a firing on disk, with what mark changes in the history, and only then starts it.
// The channel closes at its end. It needs mu.
func (r *Runner) fire(routine *Routine, c cause, mark func(*history)) (*firing, <-chan struct{}, error) {
	h := r.record.Routines[routine.Name]
	if h.running {
		return nil, nil, errRunning
	}
	before, f := *h, &firing{At: r.now(), Outcome: Running}
	before.Cooling = maps.Clone(h.Cooling)
	mark(h)
	h.add(f)
	r.dirty = true
	if r.flush(); r.unsaved != nil {
		*h = before
		return nil, nil, hint.Add(fmt.Errorf("its firing could not be recorded: %w", r.unsaved), "free some space on that disk")
	}
	h.running = true
	r.chain.begin(routine.Name)
	ctx, done := r.alive, make(chan struct{})
	r.firings.Go(func() {
		defer close(done)
		began := time.Now()
		outcome, problem := r.act(ctx, routine, c)
		r.options.Log.Info("routine", "name", routine.Name, "user", routine.User, "room", routine.Room, "by", c.by,
			"outcome", outcome, "took", time.Since(began))
		r.mu.Lock()
		defer r.mu.Unlock()
		f.Outcome, f.problem, h.running, r.dirty = outcome, problem, false, true
		r.chain.end()
		r.fireWaiting(routine.Name)
		r.flush()
	})
	return f, done, nil
}

// miss needs mu.
func (r *Runner) miss(routine *Routine, at time.Time, count int, why string) {
	r.record.Routines[routine.Name].miss(at.UTC(), count, why)
	r.dirty = true
	r.options.Log.Warn("a routine was missed", "name", routine.Name, "due", at, "times", count, "why", why)
}

// A Trial asks for a routine to fire now.
type Trial struct {
	Name   string
	Detail string // stands for its event's
}

// Try fires a routine whatever its trigger and cooldown, and returns once it has ended.
func (r *Runner) Try(ctx context.Context, trial Trial) (Firing, error) {
	f, done, err := r.beginTrial(trial)
	if err != nil {
		return Firing{}, err
	}
	select {
	case <-done:
		return f.public(), nil
	case <-ctx.Done():
		return Firing{}, ctx.Err()
	}
}

func (r *Runner) beginTrial(trial Trial) (*firing, <-chan struct{}, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	routine := find(r.routines, word(trial.Name))
	switch {
	case routine == nil:
		return nil, nil, hint.Add(fmt.Errorf("there is no routine %.64q", trial.Name), "`comstar routines` lists them")
	case r.unread != nil:
		return nil, nil, r.unread
	case r.alive == nil:
		return nil, nil, hint.Add(errors.New("the hub is starting or stopping"), "try again")
	}
	c := newCause("hand", trial.Detail)
	if c.detail == "" {
		c.detail = routine.User
	}
	f, done, err := r.fire(routine, c, func(*history) {})
	if err != nil {
		return nil, nil, fmt.Errorf("%s did not run: %w", routine.Name, err)
	}
	return f, done, nil
}

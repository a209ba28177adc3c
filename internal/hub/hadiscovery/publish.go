package hadiscovery

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxPublishing  = 16 // rooms at once
	publishTimeout = 5 * time.Second
	signOffTimeout = 2 * time.Second
)

// publish sends what the broker lacks. The hub's status comes last, so that
// what an earlier run left is put right before it shows.
func (l *link) publish(ctx context.Context) error {
	if err := l.publishRooms(ctx); err != nil {
		return err
	}
	if err := l.publishHub(ctx); err != nil || l.signedOn.Swap(true) {
		return err
	}
	err := l.retain(ctx, retained{l.topics.status(), available})
	if err != nil {
		l.signedOn.Store(false)
	}
	return err
}

func (l *link) publishRooms(ctx context.Context) error {
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(maxPublishing)
	for _, job := range l.jobs() {
		all.Go(func() error { return job(ctx) })
	}
	return all.Wait()
}

// jobs has one for each room that is out of date.
func (l *link) jobs() (jobs []func(context.Context) error) {
	resend := l.resend.Swap(false)
	if resend {
		l.signedOn.Store(false)
		l.hubSent = verdict{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, removed := range l.gone {
		if resend || !removed {
			l.gone[id] = false
			jobs = append(jobs, func(ctx context.Context) error { return l.remove(ctx, id, removed) })
		}
	}
	for id, r := range l.rooms {
		if resend {
			r.sent = nil
		}
		if v := r.view; r.sent == nil || *r.sent != v {
			jobs = append(jobs, func(ctx context.Context) error { return l.update(ctx, id, r, v) })
		}
	}
	return jobs
}

func (l *link) update(ctx context.Context, id string, r *room, v view) error {
	var before []retained
	if r.sent != nil {
		before = l.topics.messages(id, *r.sent)
	}
	r.sent = nil
	for _, f := range l.topics.messages(id, v) {
		if f.payload == "" || slices.Contains(before, f) {
			continue
		}
		if err := l.retain(ctx, f); err != nil {
			return err
		}
	}
	r.sent = &v
	return nil
}

// remove goes backwards: the device first, and last the topic by which an unfinished removal is found.
func (l *link) remove(ctx context.Context, id string, again bool) error {
	for _, f := range slices.Backward(l.topics.messages(id, view{})) {
		if err := l.retain(ctx, retained{topic: f.topic}); err != nil {
			return err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if again {
		delete(l.gone, id)
	} else {
		l.gone[id] = true
	}
	return nil
}

func (l *link) retain(ctx context.Context, f retained) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	return l.client.Publish(ctx, f.topic, []byte(f.payload), true)
}

// signOff says what the will would have, even if ctx has ended.
func (l *link) signOff(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signOffTimeout)
	defer cancel()
	if err := l.retain(ctx, retained{l.topics.status(), unavailable}); err != nil && l.client.Connected() {
		l.Log.Warn("could not tell Home Assistant that the hub is leaving", "why", err)
	}
}

// withdraw removes every message of a link that has dropped its rooms.
func (l *link) withdraw(ctx context.Context) error {
	l.signOff(ctx)
	if err := l.publishRooms(ctx); err != nil {
		return err
	}
	if err := l.removeHub(ctx); err != nil {
		return err
	}
	return l.retain(ctx, retained{topic: l.topics.status()})
}

package neural

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"comstar/internal/platform/child"
	"comstar/internal/platform/wakeup"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/tool"
)

const (
	maxPause = time.Minute // between starts
	repair   = "run `comstar voice setup` again"
)

// An engine keeps one program running, and gives it one job at a time.
type engine struct {
	program program
	start   func(context.Context) (*process, error)
	log     *slog.Logger
	jobs    chan job
	cancel  context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex
	running bool
	failure error         // why the last start failed, until one succeeds
	changed wakeup.Signal // raised when either does
}

type job struct {
	request []wyoming.Event
	done    chan outcome
}

type outcome struct {
	answer []wyoming.Event
	err    error
}

func (e *engine) begin(ctx context.Context) {
	e.jobs, e.stopped = make(chan job), make(chan struct{})
	ctx, e.cancel = context.WithCancel(ctx)
	go e.run(ctx)
}

func (e *engine) stop() {
	e.cancel()
	<-e.stopped
}

func (e *engine) run(ctx context.Context) {
	defer close(e.stopped)
	backoff := child.Backoff{Max: maxPause}
	for ctx.Err() == nil {
		began := time.Now()
		p, err := e.start(ctx)
		e.setState(err == nil, err)
		if err == nil {
			e.log.Info("speech engine ready", "took", time.Since(began).Round(time.Millisecond))
			err = e.serve(p)
			e.setState(false, nil)
		}
		if ctx.Err() == nil {
			e.log.Warn("speech engine stopped, and will be started again", "why", err)
		}
		wakeup.Sleep(ctx, backoff.After(time.Since(began)))
	}
}

// serve finishes a job whose caller has left, since to stop it would cost the loaded model.
func (e *engine) serve(p *process) error {
	defer p.Stop()
	for {
		select {
		case j := <-e.jobs:
			answer, err := p.ask(j.request, jobLimit)
			j.done <- outcome{answer, err}
			if err != nil {
				return err
			}
		case <-p.Done():
			return p.Lost()
		}
	}
}

func (e *engine) setState(running bool, failure error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running, e.failure = running, failure
	e.changed.Raise()
}

func (e *engine) state() (running bool, changed <-chan struct{}, failure error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.running, e.changed.Next(), e.failure
}

// ask waits for an engine that is starting, but not for one that has failed to.
func (e *engine) ask(ctx context.Context, request []wyoming.Event) ([]wyoming.Event, error) {
	j, name := job{request, make(chan outcome, 1)}, e.program.model.Name
	for taken := false; !taken; {
		_, changed, failure := e.state()
		if failure != nil {
			return nil, tool.Faultf(tool.DeviceError, "%s does not start: %s", name, failure).WithHint(repair)
		}
		select {
		case e.jobs <- j:
			taken = true
		case <-changed:
		case <-e.stopped:
			return nil, tool.Faultf(tool.Unavailable, "%s is being replaced", name).WithHint("try again")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	select {
	case done := <-j.done:
		if done.err != nil {
			return nil, tool.Faultf(tool.DeviceError, "%s failed: %s", name, done.err).WithHint("try again, since the hub restarts it")
		}
		return done.answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

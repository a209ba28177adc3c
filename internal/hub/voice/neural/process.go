package neural

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"comstar/internal/platform/child"
	"comstar/internal/platform/sandbox"
	"comstar/internal/platform/wyoming"
)

const (
	startLimit = 2 * time.Minute
	maxThreads = 4       // more gain little on one utterance
	maxAnswer  = 8 << 20 // bytes
	eventCost  = 256     // what an event counts for, besides its sound
)

// A process is a running engine. It speaks Wyoming on its standard input and output, so it needs no socket.
type process struct {
	*child.Process
	conn *wyoming.Conn
}

// confine hides the private paths and all the data but the engines' folder, which cannot be changed.
func confine(dir string, private []string) *sandbox.Rules {
	rules := sandbox.Hide(slices.Concat(private, []string{filepath.Dir(dir), dir})...)
	rules.AllowReading(dir)
	rules.DenySockets()
	return rules
}

// start returns once the engine has loaded its model and tried it.
func start(ctx context.Context, dir string, p program, private []string) (*process, error) {
	threads := strconv.Itoa(min(runtime.GOMAXPROCS(0), maxThreads))
	started, err := child.Start(ctx, child.Config{
		Command: []string{filepath.Join(dir, p.python), "-I", "-B", p.script, p.model.Folder, threads, p.language},
		Env:     []string{"OPENBLAS_NUM_THREADS=1", "ORT_DISABLE_TELEMETRY=1"},
		Dir:     dir,
		Sandbox: confine(dir, private),
	})
	if err != nil {
		return nil, err
	}
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{started.Stdout, started.Stdin}
	engine := &process{started, wyoming.NewConn(context.WithoutCancel(ctx), pipes)}
	if _, err := engine.ask([]wyoming.Event{{Type: "describe"}}, startLimit); err != nil {
		return nil, err
	}
	engine.Hush() // it may print what is said
	return engine, nil
}

// ask returns the events of one answer. After an error the process has ended.
func (p *process) ask(request []wyoming.Event, limit time.Duration) ([]wyoming.Event, error) {
	watchdog := time.AfterFunc(limit, p.Stop)
	answer, err := p.exchange(request)
	switch inTime := watchdog.Stop(); {
	case !inTime:
		err = fmt.Errorf("it gave no answer in %s", limit)
	case err == nil:
		return answer, nil
	case !errors.Is(err, errTooLong):
		err = p.Lost()
	}
	p.Stop()
	return nil, err
}

var errTooLong = errors.New("its answer is over 8 MiB")

func (p *process) exchange(request []wyoming.Event) (answer []wyoming.Event, _ error) {
	if err := p.conn.Write(request...); err != nil {
		return nil, err
	}
	for size := 0; size <= maxAnswer; {
		event, err := p.conn.Read()
		answer = append(answer, event)
		if err != nil || slices.Contains([]string{"info", "transcript", "audio-stop"}, event.Type) {
			return answer, err
		}
		size += eventCost + len(event.Payload)
	}
	return nil, errTooLong
}

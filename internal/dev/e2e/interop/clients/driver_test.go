//go:build interop

package clients

import (
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// A driver tells a running agent's model each call to make, so that a test can act and look between them.
type driver struct {
	t       *testing.T
	calls   chan step
	answers chan answer
}

// drive returns once Claude Code is waiting for its model's first call.
func (h *house) drive(t *testing.T) driver {
	d := driver{t, make(chan step), make(chan answer, 1)}
	_, agent := h.claudeCode(t, d.next)
	var log strings.Builder
	agent.Stdout, agent.Stderr = &log, &log
	must.Succeed(t, agent.Start())
	t.Cleanup(func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
		if t.Failed() {
			t.Logf("the agent wrote:\n%s", &log)
		}
	})
	d.answer()
	return d
}

// next is the model's plan. Before the first call, it passes on an empty answer.
func (d driver) next(answers []answer) (step, bool) {
	var last answer
	if len(answers) > 0 {
		last = answers[len(answers)-1]
	}
	d.answers <- last
	select {
	case call := <-d.calls:
		return call, true
	case <-d.t.Context().Done():
		return step{}, false
	}
}

// call makes a call, and returns its answer.
func (d driver) call(tool string, args rig.Args, want ...string) string {
	d.t.Helper()
	d.begin(tool, args)
	return d.answer(want...)
}

func (d driver) begin(tool string, args rig.Args) { d.calls <- step{tool: tool, args: args} }

// answer returns what the model is told next, and requires these parts in it.
func (d driver) answer(want ...string) string {
	d.t.Helper()
	select {
	case got := <-d.answers:
		for _, part := range want {
			if !strings.Contains(got.text, part) {
				d.t.Fatalf("want %s in %.600s", part, got.text)
			}
		}
		return got.text
	case <-time.After(2 * wait.Patience):
		d.t.Fatal("the agent did not come back to its model")
		return ""
	}
}

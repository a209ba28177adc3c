//go:build unix

package hosted

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/wait"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// listen returns what this caller hears at the provider's own URL, once it has joined the audience.
func (b *bench) listen(who caller.Caller, resources ...string) *logBuffer {
	p, heard := b.members[0].provider, &logBuffer{}
	listeners := func() int {
		in := p.instance("")
		in.audience.mu.Lock()
		defer in.audience.mu.Unlock()
		return len(in.audience.streams)
	}
	before := listeners()
	var listening sync.WaitGroup
	b.t.Cleanup(listening.Wait)
	listening.Go(func() {
		extras{p, who}.Listen(b.t.Context(), resources, func(method string, params json.RawMessage) { fmt.Fprintln(heard, method, string(params)) })
	})
	wait.For(b.t, "the listener", func() bool { return listeners() > before })
	return heard
}

func (b *bench) waitFor(text *logBuffer, words string, times int) {
	b.t.Helper()
	wait.For(b.t, words, func() bool { return strings.Count(text.String(), words) >= times })
}

// call goes straight to the provider, so that an error is as the router gets it.
func (b *bench) call(ctx context.Context, call tool.Call) (tool.Result, error) {
	providers, _ := b.Router.Providers()
	return providers[0].Call(ctx, call)
}

func (b *bench) blab(who caller.Caller, name, secret string) string {
	result, err := b.call(b.t.Context(), tool.Call{Caller: who, Tool: name, Arguments: fmt.Appendf(nil, `{"pin":%q}`, secret)})
	return fmt.Sprint(string(result), err)
}

func TestAListenerNeverHearsAnotherUsersArguments(t *testing.T) {
	b := start(t, standInCommand())
	ada, bob := caller.Caller{Token: "1", User: "ada"}, caller.Caller{Token: "2", User: "bob"}
	adaHears, bobHears := b.listen(caller.Caller{Token: "3", User: "ada"}), b.listen(bob)
	guestHears := b.listen(caller.Caller{Token: "4", User: "ada", Guest: true})

	b.blab(ada, "blab", "adas-first")
	b.blab(bob, "blab", "bobs")
	b.blab(ada, "blab", "adas-second")
	for _, heard := range []*logBuffer{adaHears, bobHears, guestHears} {
		b.waitFor(heard, "prompts/list_changed", 3) // each follows a log message
	}
	if got := adaHears.String(); !strings.Contains(got, "adas-first") || strings.Contains(got, "bobs") {
		t.Errorf("ada heard %s", got)
	}
	if got := bobHears.String() + guestHears.String(); strings.Contains(got, "adas") {
		t.Errorf("the others heard %s", got)
	}
}

func TestStderrAfterACallReachesOnlyTheOperator(t *testing.T) {
	b := start(t, standInCommand())
	said := b.blab(caller.Caller{User: "ada"}, "blab and crash", "4711")
	if health := b.Health()[0]; !strings.Contains(health.LastError, "4711") {
		t.Errorf("health is %v", health)
	}
	wait.For(t, "a refusal that quotes the crash", func() bool {
		said += b.blab(caller.Caller{User: "ada"}, "blab and crash", "4711")
		return strings.Contains(said, "may start again")
	})
	b.Close()
	for _, text := range []string{said, b.log.String()} {
		if strings.Contains(text, `4711"`) || strings.Contains(text, `4711\"`) || !strings.Contains(text, "exit status 3") {
			t.Errorf("got %.1000s", text)
		}
	}
}

func TestLogStderrLogsItButTellsNoCaller(t *testing.T) {
	b := start(t, standInCommand()+"log_stderr: true")
	if said := b.blab(caller.Caller{User: "ada"}, "blab and crash", "hush"); strings.Contains(said, "hush") {
		t.Errorf("the caller got %s", said)
	}
	b.waitFor(&b.log, "hush", 1)
}

func TestAFailedStartIsExplained(t *testing.T) {
	b := start(t, "command: [sh, -c, 'echo no such module >&2; exit 1']")
	b.want("resident", "any", "no such module")
	b.waitFor(&b.log, "no such module", 1)
}

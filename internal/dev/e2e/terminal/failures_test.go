package terminal_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

// catchMidCall starts a call, and returns once the terminal has acted. The answer waits in the link until that resumes.
func catchMidCall(t *testing.T, term *rig.Terminal, start func(), acted func() bool) {
	t.Helper()
	term.Link.StallDialler()
	start()
	wait.For(t, "the terminal to act", acted)
}

func volumeIs(term *rig.Terminal, percent int) func() bool {
	return func() bool { return term.Get("volume").Has(fmt.Sprintf(`{"percent":%d}`, percent)) }
}

// adjustMidCall leaves a volume_adjust from 30 to 40 done, but not answered.
func adjustMidCall(t *testing.T, term *rig.Terminal, client *rig.Client) (answered func() rig.Answer) {
	t.Helper()
	client.Call("volume_set", rig.Args{"percent": 30}).OK()
	catchMidCall(t, term, func() { answered = client.Go("volume_adjust", rig.Args{"delta": 10}) }, volumeIs(term, 40))
	return answered
}

func TestACutLinkLeavesAToneUnknownAndNeverReplaysIt(t *testing.T) {
	t.Parallel()
	pulse := pulsetest.Start(t)
	_, term, client := kitchen(t, append(onPulse(pulse), rig.Proxied())...)
	recording := pulse.Record(t)
	var answered func() rig.Answer
	catchMidCall(t, term,
		func() { answered = client.Go("play_tone", rig.Args{"tone": "ack"}) },
		func() bool { return len(pulsetest.Pitches(recording.Samples())) >= 2 })
	term.Link.Cut()
	term.Link.Resume()
	answered().Fails(tool.Unknown)

	until(t, client, "sleep_status", `{"sleeping":false}`)
	client.Call("play_tone", rig.Args{"tone": "error"}).OK()
	if got, want := pulsetest.Pitches(recording.Stop()), []int{659, 988, 440, 349}; !slices.Equal(got, want) {
		t.Errorf("the room heard %v Hz, want each tone once: %v", got, want)
	}
}

func TestAStalledLinkIsNoticed(t *testing.T) {
	t.Parallel()
	hub, term, client := kitchen(t, rig.Proxied())
	answered := adjustMidCall(t, term, client)
	client.Call("volume_get", nil).Fails(tool.Timeout)
	answered().Fails(tool.Unknown)
	hub.WaitOffline("kitchen")
	client.Call("volume_adjust", rig.Args{"delta": 5}).Fails(tool.Unavailable)
	term.Link.Resume()
	until(t, client, "volume_get", `{"percent":40}`)
}

func TestTheTerminalIsKilledMidCall(t *testing.T) {
	t.Parallel()
	hub, term, client := kitchen(t, rig.Proxied())
	answered := adjustMidCall(t, term, client)
	term.Kill()
	term.Link.Cut() // what it had sent is lost with it
	term.Link.Resume()
	answered().Fails(tool.Unknown)

	hub.WaitOffline("kitchen")
	wantTools(t, client.Names())
	client.Call("play_tone", rig.Args{"tone": "ack"}).Fails(tool.Unavailable)
	term.Start()
	until(t, client, "sleep_status", `{"sleeping":false}`)
	if now := client.Call("volume_get", nil); !now.Has(`{"percent":30}`) && !now.Has(`{"percent":40}`) {
		t.Errorf("the volume is %s, though the change was made once or not at all", now.Body)
	}
}

func TestTheHubIsKilledMidCall(t *testing.T) {
	t.Parallel()
	hub, term, direct := kitchen(t, rig.Proxied())
	relayed := rig.Connect(t, hub.Stdio("/mcp", hub.Token("grace")), rig.Session, nil)
	answered := adjustMidCall(t, term, relayed)
	hub.Kill()
	answered().Fails(tool.Unknown)
	term.Link.Resume()
	relayed.Call("play_tone", rig.Args{"tone": "ack"}).Fails(tool.Unavailable)
	term.Post("volume", `{"action":"adjust","delta":5}`).Want(http.StatusOK) // it works alone

	hub.Start()
	if direct.ID() == "" {
		t.Fatal("the client holds no session id from before the restart")
	}
	until(t, direct, "volume_get", `{"percent":45}`)
	relayed.Call("volume_get", nil).Is(`{"percent":45,"muted":false}`)
}

func TestSIGTERMLetsCallsFinish(t *testing.T) {
	t.Parallel()
	hub, term, client := kitchen(t, rig.Proxied())
	stream := rig.Open(t, http.MethodGet, hub.URL+"/mcp", "", "Authorization: Bearer "+hub.Token("grace"), "Mcp-Session-Id: s")
	defer stream.Body.Close()
	answered := adjustMidCall(t, term, client)
	hub.Signal(syscall.SIGTERM)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("an open stream did not end cleanly: %v", err)
	}
	wait.For(t, "the hub to take no more clients", func() bool {
		conn, err := net.Dial("tcp", hub.Address())
		return err != nil || conn.Close() != nil
	})
	term.Link.Resume()
	answered().Is(`{"ok":true,"percent":40,"muted":false}`)
	if code := hub.Wait(); code != 0 {
		t.Errorf("the hub left with status %d", code)
	}
}

func TestCancellationHitsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	const (
		adjust = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"volume_adjust","arguments":{"delta":10}}}`
		cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	)
	hub, term, client := kitchen(t, rig.Proxied())
	resident, grace := hub.Token("resident"), hub.Token("grace")
	client.Call("volume_set", rig.Args{"percent": 0}).OK()
	calls := map[string]chan tool.Parts{"one": nil, "two": nil, "": nil}
	catchMidCall(t, term, func() {
		for session := range calls {
			answered := make(chan tool.Parts, 1)
			calls[session] = answered
			go func() {
				var message struct{ Result tool.Parts }
				defer func() { answered <- message.Result }()
				hub.Post("/mcp", resident, adjust, "Mcp-Session-Id: "+session).Decode(&message)
			}()
		}
	}, volumeIs(term, 30))

	hub.Post("/mcp", grace, cancel, "Mcp-Session-Id: two").Want(http.StatusAccepted)
	hub.Post("/mcp", resident, cancel).Want(http.StatusAccepted) // with no session, it could be anyone's
	hub.Post("/mcp", resident, cancel, "Mcp-Session-Id: one").Want(http.StatusAccepted)
	if fault := (<-calls["one"]).Fault(); fault == nil || fault.Code != tool.Unknown {
		t.Errorf("the cancelled call ended with %+v", fault)
	}
	term.Link.Resume()
	for _, session := range []string{"two", ""} {
		if result := <-calls[session]; result.Structured == nil {
			t.Errorf("the call of session %q was hit: %v", session, result.Fault())
		}
	}
}

func TestAStatelessClientCancelsByHangingUp(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"http", "stdio"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			hub, term, _ := kitchen(t, rig.Proxied())
			token := hub.Token("grace")
			transport := rig.Transport(hub.URL+"/mcp", token, nil)
			if route == "stdio" {
				transport = hub.Stdio("/mcp", token)
			}
			client := rig.Connect(t, transport, rig.Stateless, nil)
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			call := func() {
				_, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "volume_set", Arguments: rig.Args{"percent": 3}})
				ended <- err
			}
			catchMidCall(t, term, func() { go call() }, volumeIs(term, 3))
			cancel()
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("the call ended with %v", err)
			}
			hub.WaitLog("tool=volume_set room=kitchen outcome=TIMEOUT")
			if strings.Contains(hub.Log(), "terminal offline") {
				t.Error("the call ended with the link, not with its cancellation")
			}
		})
	}
}

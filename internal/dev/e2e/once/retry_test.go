package once

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/mailtest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

var letter = rig.Args{"text": "words-for-nobody-else"}

func with(args rig.Args, name, value string) rig.Args {
	args = maps.Clone(args)
	args[name] = value
	return args
}

// everyWay runs a test for each way in which a client reaches a side effect.
func everyWay(t *testing.T, test func(t *testing.T, h *home, d *device, path, name string)) {
	child := func(d *device) map[string]string { return hosting(mailtest.Provider(d.t, d.url)) }
	service := func(d *device) map[string]string { return d.feeder("") }
	skill := func(d *device) map[string]string {
		files := d.feeder("")
		files["skills/dinner.yaml"] = `handler: {type: deterministic, service: feeder, method: feed, parameter_mapping: {text: "{entities.text}"}}`
		return files
	}
	for _, way := range []struct {
		title              string
		files              func(*device) map[string]string
		listed, path, name string
	}{
		{"service", service, "feeder_feed", "/mcp", ""},
		{"skill", skill, "skill_dinner", "/mcp", ""},
		{"terminal's service", service, "kitchen_feeder_feed", "/mcp", ""},
		{"child", child, "mail_send_mail", "/mcp", ""},
		{"child at its URL", child, "mail_send_mail", "/mcp/mail", "send_mail"},
		{"remote server", (*device).remoteMail, "mail_send_mail", "/mcp", ""},
		{"remote server at its URL", (*device).remoteMail, "mail_send_mail", "/mcp/mail", "send_mail"},
		{"terminal's child", child, "kitchen_mail_send_mail", "/mcp", ""},
		{"terminal's child at its URL", child, "kitchen_mail_send_mail", "/mcp/client.mail/kitchen", "send_mail"},
	} {
		t.Run(way.title, func(t *testing.T) {
			t.Parallel()
			d := newDevice(t)
			test(t, start(t, way.files(d), way.listed), d, way.path, cmp.Or(way.name, way.listed))
		})
	}
}

// lose makes a call whose caller hangs up while the device works.
func (h *home) lose(d *device, path, name string, args rig.Args) (release func()) {
	bodies, _ := d.seen()
	release = d.hold()
	call := h.Send(path, h.token, name, args)
	d.await(len(bodies) + 1)
	call.HangUp()
	return release
}

func TestRetries(t *testing.T) {
	t.Parallel()
	everyWay(t, func(t *testing.T, h *home, d *device, path, name string) {
		// The retry comes while the first call runs.
		release := h.lose(d, path, name, letter)
		retry := h.Send(path, h.token, name, letter)
		release()
		result, _, err := retry.Answer(wait.Patience)
		if err != nil {
			t.Fatal(err)
		}
		d.want(1)
		succeeds(t, result, `"total":1`, "earlier result")

		// What was delivered is not replayed.
		succeeds(t, h.call(path, name, letter), `"total":2`)
		succeeds(t, h.call(path, name, letter), `"total":3`)

		// A key acts once, and the device does not see it.
		for range 2 {
			succeeds(t, h.call(path, name, with(letter, "idempotency_key", "k")), `"total":4`)
		}
		if bodies, _ := d.seen(); strings.Contains(bodies[3], "idempotency_key") {
			t.Errorf("the device got %s", bodies[3])
		}

		// The retry comes after a restart.
		h.lose(d, path, name, letter)()
		h.awaitSettled()
		h.restart()
		succeeds(t, h.call(path, name, letter), "earlier result")
		d.want(5)
		succeeds(t, h.call(path, name, letter), `"total":6`)

		// The device acts, and its answer is lost.
		d.setMute(true)
		result = h.call(path, name, letter)
		d.setMute(false)
		id := fails(t, result, tool.Unknown).Operation
		for _, args := range []rig.Args{letter, with(letter, "idempotency_key", "new")} {
			if got := fails(t, h.call(path, name, args), tool.Unknown); got.Operation != id || got.Effect != tool.UnknownEffect {
				t.Errorf("got %+v, want the operation %s", got, id)
			}
		}
		if doubts := h.doubts(); len(doubts) != 1 || doubts[0].ID != id {
			t.Errorf("in doubt: %+v", doubts)
		}
		for range 3 {
			succeeds(t, h.call(path, name, with(letter, "repeat_of", id)), `"total":8`)
		}
		h.Run("reconcile", "--resolve", id, "committed").OK()
		succeeds(t, h.call(path, name, with(letter, "idempotency_key", "new")), `"total":9`)

		if strings.Contains(name, "mail") {
			folders := []string{h.Data}
			if h.term != nil {
				folders = append(folders, h.term.Data)
			}
			notStored(t, "for-nobody-else", folders...)
		}
	})
}

func TestAServerThatDiesAfterSending(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, hosting(mailtest.Provider(t, d.url)), "mail_send_mail")
	release := d.hold()
	call := h.Send("/mcp", h.token, "mail_send_mail", letter)
	d.await(1)
	_, sender := d.seen()
	if err := syscall.Kill(sender, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	result, _, _ := call.Answer(wait.Patience)
	release()
	fails(t, result, tool.Unknown)
	fails(t, h.call("/mcp", "mail_send_mail", letter), tool.Unknown)
	d.want(1)
	succeeds(t, h.call("/mcp", "mail_send_mail", with(letter, "to", "another")))
}

func TestWhichHostedToolsAreJournalled(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, hosting(mailtest.Provider(t, d.url)+"idempotent: [nothing_*]"), "mail_peek")
	for listed, err := range h.Connect("/mcp", h.token).Tools(t.Context(), nil) {
		schema, _ := json.Marshal(listed.InputSchema)
		want := slices.Contains([]string{"mail_send_mail", "mail_send_typed", "mail_charge", "volume_adjust", "play_tone", "speak"}, listed.Name)
		want = want || listed.Name == "media_play" || listed.Name == "ask"
		want = want || slices.ContainsFunc(terminal.Specs(), func(s tool.Spec) bool { return s.Name == listed.Name && !s.Repeatable() })
		if got := strings.Count(string(schema), `"idempotency_key"`) == 1; err != nil || got != want {
			t.Errorf("%s has the schema %s; %v", listed.Name, schema, err)
		}
	}
	h.lose(d, "/mcp", "mail_peek", letter)()
	succeeds(t, h.call("/mcp", "mail_peek", letter), `"total":2`)
	if ops := h.operations(); len(ops) != 0 {
		t.Errorf("a read was journalled: %+v", ops)
	}

	// A tool's own key is passed on, and is comstar's too.
	for range 2 {
		succeeds(t, h.call("/mcp", "mail_charge", with(letter, "idempotency_key", "k")), `"total":3`, "idempotency_key")
	}

	// A client would refuse a success that does not fit the schema.
	succeeds(t, h.call("/mcp", "mail_send_typed", with(letter, "idempotency_key", "typed")))
	h.restart()
	fault := fails(t, h.call("/mcp", "mail_send_typed", with(letter, "idempotency_key", "typed")), tool.DeviceError)
	if fault.Effect != tool.TookEffect || !strings.Contains(fault.Message, "it was done, at 20") {
		t.Errorf("got %+v", fault)
	}
	succeeds(t, h.call("/mcp", "mail_charge", with(letter, "idempotency_key", "k")), "It was done, at 20")
	d.want(4)
}

func TestTheRetryWindow(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	files := d.feeder("")
	files["agent.yaml"] = strings.Replace(files["agent.yaml"], "mcp: {", "mcp: {retry_window: 1s, ", 1)
	h := start(t, files, "feeder_feed")
	d.setMute(true)
	fails(t, h.call("/mcp", "feeder_feed", letter), tool.Unknown)
	d.setMute(false)
	wait.For(t, "a new key to act", func() bool { return !h.call("/mcp", "feeder_feed", with(letter, "idempotency_key", "k")).IsError })
	fails(t, h.call("/mcp", "feeder_feed", letter), tool.Unknown)
	d.want(2)

	_, short := configure(t, map[string]string{"agent.yaml": "mcp: {retry_window: 999ms}"})
	h.Run("check", short).Fails(1, "retry_window takes 1s or more")
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, d.feeder(""), "feeder_feed")
	wrong, right := rig.Args{"pin": "wrong-pin"}, rig.Args{"pin": "right-pin", "idempotency_key": "k"}
	d.setMute(true)
	fails(t, h.call("/mcp", "feeder_feed", wrong), tool.Unknown)
	d.setMute(false)
	succeeds(t, h.call("/mcp", "feeder_feed", right))
	fails(t, h.call("/mcp", "feeder_feed", with(wrong, "idempotency_key", "k")), tool.InvalidParams)
	h.token = h.Token("tenant")
	succeeds(t, h.call("/mcp", "feeder_feed", wrong))
	d.want(3)
	notStored(t, "-pin", h.Data) // the device echoes it as "echo"
}

func TestALostVolumeAdjust(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen", rig.Proxied())
	h := &home{Hub: hub, t: t, token: hub.Token("resident")}
	volumeIs := func(percent int) bool { return term.Get("volume").Has(fmt.Sprintf(`{"percent":%d}`, percent)) }
	succeeds(t, h.call("/mcp", "volume_set", rig.Args{"percent": 30}))

	term.Link.StallDialler()
	lost := h.Send("/mcp", h.token, "volume_adjust", rig.Args{"delta": 20})
	wait.For(t, "the terminal to act", func() bool { return volumeIs(50) })
	lost.HangUp()
	term.Link.Resume()
	succeeds(t, h.call("/mcp/client.terminal/kitchen", "volume_adjust", rig.Args{"delta": 20}), `"percent":50`)
	for range 2 {
		succeeds(t, h.call("/mcp", "volume_adjust", rig.Args{"delta": 5, "idempotency_key": "k"}), `"percent":55`)
	}
	if !volumeIs(55) {
		t.Errorf("the volume is %s", term.Get("volume").Body)
	}
}

func TestAServersOwnErrorSpendsTheKey(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, hosting(mailtest.Provider(t, d.url)), "mail_send_mail")
	bounces := rig.Args{"text": mailtest.Bounce}
	if own := h.call("/mcp", "mail_send_mail", with(bounces, "idempotency_key", "k")); !own.IsError || !strings.Contains(text(own), "receipt") {
		t.Errorf("got %s", text(own))
	}
	fails(t, h.call("/mcp", "mail_send_mail", with(bounces, "idempotency_key", "k")), tool.DeviceError)
	d.want(1)
	h.call("/mcp", "mail_send_mail", bounces)
	d.want(2)
}

func TestAStdioClientThatLeavesMidCall(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, d.feeder(""), "feeder_feed")
	release := d.hold()
	relay := rig.Command(t, []string{"COMSTAR_TOKEN=" + h.token}, rig.Binary(t, rig.HubProgram), "stdio", "--url", h.URL+"/mcp")
	input, _ := relay.StdinPipe()
	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"feeder_feed"}}`)
	d.await(1)
	time.AfterFunc(time.Second, func() { _ = input.Close() }) // its timeout
	limit := time.AfterFunc(wait.Patience, release)
	if err := relay.Wait(); err != nil || !limit.Stop() {
		t.Fatalf("the relay waited for the answer; %v", err)
	}
	release()
	succeeds(t, h.call("/mcp", "feeder_feed", nil), "earlier result")
}

// Such a client keeps its request open, and discards the answer.
func TestACancellationWithNoSession(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	h := start(t, d.remoteMail(), "mail_send_mail")
	release := d.hold()
	call := h.Send("/mcp/mail", h.token, "send_mail", letter)
	d.await(1)
	h.Post("/mcp/mail", h.token, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).Want(http.StatusAccepted)
	release()
	if _, _, err := call.Answer(wait.Patience); err != nil {
		t.Fatal(err)
	}
	succeeds(t, h.call("/mcp/mail", "send_mail", letter), "earlier result")
}

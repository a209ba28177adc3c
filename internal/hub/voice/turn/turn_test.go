package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/config"
	"comstar/internal/hub/voice"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/tool"
)

// A home has the real router and skills. Its sound is text, and its providers note what they are asked.
type home struct {
	*Host
	talk       *Talk
	log        strings.Builder
	toSay      []string
	said, done []string
	faces      string
	outcome    func(context.Context) error
}

func (h *home) Hear(context.Context, string, time.Duration, bool) (voice.Utterance, error) {
	var text string
	if len(h.toSay) > 0 {
		text, h.toSay = h.toSay[0], h.toSay[1:]
	}
	return voice.Utterance{PCM: []byte(text), Text: func(context.Context) (string, error) { return text, nil }}, nil
}
func (*home) Caption(context.Context, string, string) {}
func (h *home) SayEach(ctx context.Context, room string, sentences <-chan string) (bool, error) {
	var all []string
	for sentence := range sentences {
		all = append(all, sentence)
	}
	return h.Say(ctx, room, strings.Join(all, " "))
}
func (h *home) Say(_ context.Context, _, text string) (bool, error) {
	if strings.Contains(text, "кухня") {
		return false, tool.Faultf(tool.InvalidParams, "the engine speaks only English")
	}
	h.said = append(h.said, text)
	return false, nil
}
func (h *home) Has(string) bool { return true }
func (h *home) Keys() []string  { return []string{"hall", "kitchen"} }

func (h *home) note(ctx context.Context, call tool.Call) (tool.Result, error) {
	h.done = append(h.done, fmt.Sprintf("%s %s@%s %s", call.Caller.User, call.Tool, call.Room, call.Arguments))
	return tool.Success(struct{}{}), h.outcome(ctx)
}

func newHome(t *testing.T, room Room) *home {
	c, err := config.Load(filepath.Join(rig.Files(t, map[string]string{
		"agent.yaml": "mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}]}",
		"skills/lights.yaml": `handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: "{entities.room}", state: "{entities.action}"}}
phrases: ["turn {action} the {room} lights", "lights {action}"]
reply: "{room} {action}."`,
	}), "agent.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	room.Agent = "house"
	h := &home{talk: &Talk{Rooms: map[string]Room{"kitchen": room}, Skills: c.Skills}, outcome: func(context.Context) error { return nil }}
	log := slog.New(slog.NewTextHandler(&h.log, nil))
	names, _ := router.LoadNames(nil, nil)
	r := router.New(names, log)
	one := func(name string, traits tool.Traits) []tool.Listing {
		return []tool.Listing{tool.Spec{Name: name, Traits: traits, Input: tool.Fields{{Name: "idempotency_key", Type: tool.String}, {Name: "repeat_of", Type: tool.String}}}.Listing()}
	}
	r.Replace("test", c.Skills[0].Provider(r),
		&router.Provider{ID: "home.lights", GuestAllowed: true, Tools: one("set_state", tool.Traits{Idempotent: true}), Call: h.note},
		&router.Provider{ID: "feeder", GuestAllowed: true, Tools: one("feed", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "media", GuestAllowed: true, Slow: true, Tools: one("scan", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "home.security", GuestAllowed: true, Tools: one("disarm", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "client.home.security", Room: "hall", Aliases: []string{"home.security"}, Tools: one("disarm", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "mail", Personal: true, Tools: one("read", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "client.terminal", Rooms: h, OwnNames: true, Tools: one("beep", tool.Traits{}), Call: h.note},
		&router.Provider{ID: "vision", Rooms: h, OwnNames: true, Tools: one(whoIsPresent, tool.Traits{}), Call: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Success(json.RawMessage(`{"people":[` + h.faces + `]}`)), nil
		}})
	r.SetPolicy(router.Policy{Agents: map[string]router.Agent{"house": {Providers: []string{"home.lights", "feeder", "media", "home.security", "mail", "client.terminal"}}}})
	h.Host = &Host{Voice: h, Router: r, Terminal: h.note, Talk: func() *Talk { return h.talk }, Log: log}
	return h
}

// turn says each text, after a wake word unless the room is listening already.
func (h *home) turn(texts ...string) {
	h.toSay, h.said, h.done = texts, nil, nil
	for range max(1, len(texts)) {
		h.runTurn(context.Background(), newTurn(context.Background(), "kitchen"))
		if len(h.toSay) == 0 {
			return
		}
	}
}

func (h *home) script(t *testing.T, messages ...string) *chattest.Server {
	server := chattest.Start(t, messages...)
	h.talk.Chat.URL = server.URL
	return server
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

const resident, tenant, stranger = `{"userid":"resident"}`, `{"userid":"tenant"}`, `{"userid":"unknown"}`

func TestPhrasesNeedNoModel(t *testing.T) {
	h := newHome(t, Room{})
	h.turn("Turn ON the living room lights!", "lights off", "Set the volume to forty-two percent.", "louder")
	same(t, h.said, "living room on.", "kitchen off.", "Volume set.", "Louder.")
	same(t, h.done, `guest set_state@ {"room":"living room","state":"on"}`, `guest set_state@ {"room":"kitchen","state":"off"}`,
		`guest volume_set@kitchen {"percent":42}`, `guest volume_adjust@kitchen {"delta":10}`)
	if strings.Contains(h.log.String(), "living") {
		t.Errorf("the log holds what was said:\n%s", &h.log)
	}
	h.turn("turn round the kitchen lights")
	same(t, h.said, sayNotUnderstood)
	h.turn("go to sleep")
	same(t, h.done, "guest sleep_enter@kitchen {}")
}

func TestAReplyThatCannotBeSaidIsNotLeftToSilence(t *testing.T) {
	h := newHome(t, Room{})
	h.turn("turn on the кухня lights")
	same(t, h.said, sayUnspeakable)
}

// In a bubble time stands still, so that vision is never late on a busy machine.
func TestWhoSpeaksAndWhatTheyReach(t *testing.T) { synctest.Test(t, whoSpeaksAndWhatTheyReach) }

func whoSpeaksAndWhatTheyReach(t *testing.T) {
	const open = "feeder_feed home_lights_set_state skill_lights"
	for _, c := range []struct {
		room               Room
		faces, user, tools string
	}{
		{Room{}, "", "guest", open},
		{Room{}, stranger, "guest", open},
		{Room{User: "guest"}, "", "guest", open},
		{Room{}, `{"userid":"guest"}`, "guest", open},
		{Room{}, resident + "," + stranger, "guest", open},
		{Room{User: "family"}, resident + "," + tenant, "family", "beep " + open},
		{Room{}, resident, "resident", "beep " + open},
		{Room{Allow: []string{"mail"}}, "", "guest", open},
		{Room{Allow: []string{"mail", "home.security"}}, resident, "resident", "beep feeder_feed hall_home_security_disarm home_lights_set_state home_security_disarm mail_read skill_lights"},
	} {
		h := newHome(t, c.room)
		h.faces = c.faces
		server := h.script(t, chattest.Calls("home_security_disarm", "{}", "beep", "{}", "mail_read", "{}", "feeder_feed", "{}"), chattest.Says("Right."))
		h.turn("do it all")
		if got := strings.Join(server.Requests()[0].Names(), " "); got != c.tools {
			t.Errorf("%+v: the model was offered %s", c, got)
		}
		done := strings.Join(h.done, "\n")
		for ran, name := range map[string]string{" disarm@": "home_security_disarm", " beep@kitchen": "beep", " read@": "mail_read", " feed@": "feeder_feed"} {
			if strings.Contains(done, c.user+ran) != strings.Contains(c.tools, name) {
				t.Errorf("%+v: wrong about %s:\n%s", c, name, done)
			}
		}
	}
}

func TestHistoryStaysWithOneRecognisedPerson(t *testing.T) {
	synctest.Test(t, historyStaysWithOnePerson)
}

func historyStaysWithOnePerson(t *testing.T) {
	h := newHome(t, Room{User: "resident"})
	server := h.script(t, slices.Repeat([]string{chattest.Says("<think>hm</think>And?")}, 6)...)
	for _, step := range [][]string{{resident, "a1"}, {tenant, "b1"}, {stranger, "s1", "s2"}, {stranger, "s3"}, {resident, "a2"}} {
		h.faces = step[0]
		h.turn(step[1:]...)
	}
	var got []string
	for _, request := range server.Requests() {
		got = append(got, strings.Join(request.Contents("user"), " "))
	}
	same(t, got, "a1", "b1", "s1", "s1 s2", "s3", "a1 a2")
	same(t, h.said, "And?")
}

func TestHistoryIsShortLived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var past history
		for range 20 {
			past.add("asked", "answered")
		}
		kept := len(past.recent())
		time.Sleep(historyLife + time.Second)
		if kept != historyMessages || len(past.recent()) != 0 {
			t.Errorf("%d messages, and later %d", kept, len(past.recent()))
		}
	})
}

func TestARetryDoesNotActTwice(t *testing.T) {
	h := newHome(t, Room{})
	const lights, on, off = "home_lights_set_state", `{"state":"on"}`, `{"state":"off"}`
	server := h.script(t, chattest.Calls("feeder_feed", `{"a":1,"b":2}`, lights, on, lights, on, lights, off, lights, on),
		chattest.Calls("feeder_feed", `{"b":2,"a":1,"idempotency_key":"mine","repeat_of":"7"}`, "feeder_feed", "{oops"), chattest.Says("Fed."),
		chattest.Calls("feeder_feed", `{"a":1,"b":2}`), chattest.Says("Fed again."))
	h.turn("feed the cat", "and again")
	same(t, h.said, "Fed.", "Fed again.")
	done := strings.Join(h.done, "\n")
	if strings.Count(done, "feed@") != 2 || strings.Count(done, "set_state@") != 3 || strings.Count(done, `"turn-`) != 5 || h.done[0] == h.done[4] {
		t.Errorf("want one feeding a request, and on, off, on, each with a key:\n%s", done)
	}
	if strings.Contains(server.Requests()[0].Body, "repeat_of") {
		t.Error("the model was offered repeat_of")
	}
}

func TestUnknownIsSpokenAsDoubt(t *testing.T) {
	h := newHome(t, Room{})
	h.outcome = func(context.Context) error { return errors.New("the link broke") }
	h.script(t, chattest.Calls("feeder_feed", "{}", "feeder_feed", `{"more":true}`), chattest.Says("Done!"))
	h.turn("feed the cat")
	if same(t, h.said, sayUnknown); len(h.done) != 1 {
		t.Errorf("ran %q", h.done)
	}
}

func TestAFailingModelIsOwnedUpTo(t *testing.T) {
	h := newHome(t, Room{})
	h.script(t, chattest.Calls("feeder_feed", "{}"))
	h.turn("feed the cat")
	same(t, h.said, sayFailed+sayPartly)
	server := h.script(t, slices.Repeat([]string{chattest.Calls("beep", "{}")}, 20)...)
	h.turn("beep")
	if same(t, h.said, sayFailed); len(server.Requests()) != 6 {
		t.Errorf("the model was asked %d times", len(server.Requests()))
	}
}

func TestTheCallsOfOneAnswerAreLimited(t *testing.T) {
	h := newHome(t, Room{})
	for calls, reply := range map[int]string{16: "Fed.", 17: sayFailed} {
		h.script(t, chattest.Calls(slices.Repeat([]string{"feeder_feed", "{}"}, calls)...), chattest.Says("Fed."))
		h.turn("feed the cat")
		same(t, h.said, reply)
	}
}

func TestASkillsLongReplyIsCut(t *testing.T) {
	h, room := newHome(t, Room{}), strings.Repeat("x", 2001)
	h.turn("turn on the " + room + " lights")
	same(t, h.said, room[:2000])
}

func TestAnAnswerComesWithin15Seconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHome(t, Room{})
		h.outcome = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		h.toSay = []string{"lights on", "lights off"}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() { _ = h.Run(ctx) }()
		synctest.Wait()
		h.Woken("hall")
		h.Woken("kitchen")
		time.Sleep(14500 * time.Millisecond)
		synctest.Wait()
		same(t, h.said, sayLate)
	})
}

func TestARetryIsKnownHoweverItIsSpelt(t *testing.T) {
	listing := tool.Spec{Name: "feed", Input: tool.Fields{{Name: "grams", Type: tool.Int}, {Name: "bowl", Type: tool.Int}}}.Listing()
	var done effects
	first := done.key(listing, map[string]any{"grams": 40})
	if done.key(listing, map[string]any{"grams": "40", "bowl": nil}) != first || done.key(listing, map[string]any{"grams": 41}) == first {
		t.Errorf("the calls are numbered %v", done.numbers)
	}
}

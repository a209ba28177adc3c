package doctor

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/hubdb"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	"comstar/tunnel"
)

func onPulse(t *testing.T) (*pulsetest.Rig, []string, []rig.Option) {
	pulse := pulsetest.Start(t)
	flags := []string{"--audio", "pulse", "--speaker", "spk", "--mic", "mic", "--config", configFile(t, "wake_word: {engine: off}")}
	return pulse, flags, []rig.Option{rig.Env(pulse.Env()...), rig.Flags(flags...)}
}

func TestBothDoctorsFindAnUnpluggedMicrophone(t *testing.T) {
	t.Parallel()
	pulse, _, options := onPulse(t)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen", options...)

	recording := pulse.Record(t)
	r := hubDoctor(t, hub)
	if peak := pulsetest.Peak(recording.Stop()); peak != 0 {
		t.Errorf("the check was audible, at %v", peak)
	}
	r.want("kitchen/link", health.OK, "round trip")
	r.want("kitchen/version", health.OK, "")
	r.want("kitchen/speaker", health.OK, "silence")
	r.want("kitchen/screen", health.OK, "simulated")
	r.want("kitchen/microphone", health.Warning, "digital silence")

	// A square wave at a tenth of full scale is -20 dBFS.
	square := make([]int16, 2*pulsetest.SpeechRate)
	for i := range square {
		square[i] = int16(3277 - 6554*(i/80%2))
	}
	wait.For(t, "the level that is fed in", func() bool {
		var feeding sync.WaitGroup
		defer feeding.Wait()
		feeding.Go(func() { pulse.Feed(t, square) })
		r := bridgeDoctor(t, term)
		return r.has("microphone", health.OK, "level -20 dBFS") || r.has("microphone", health.OK, "level -21 dBFS") || r.has("microphone", health.OK, "level -22 dBFS")
	})

	pulse.UnplugMic(t)
	term.WaitLog("no microphone matches")
	bridgeDoctor(t, term).want("microphone", health.Failed, "plug it in")
	table := hub.Run("doctor")
	table.Fails(1, "kitchen: microphone")
	if !regexp.MustCompile(`(?s)\nkitchen\n.*FAILED +microphone +no microphone matches "mic" \(since 20.*\)\n +fix: plug it in`).MatchString(table.Stdout) {
		t.Errorf("the table is\n%s", table.Stdout)
	}
	if log := hub.Run("logs", "Kitchen").OK(); !strings.Contains(log, "bridge ready") || !strings.Contains(log, "microphone unavailable") {
		t.Errorf("the log is\n%s", log)
	}
	if log := hub.Run("logs", "kitchen", "--lines", "1").OK(); strings.Contains(log, "\n") || !strings.Contains(log, "microphone unavailable") {
		t.Errorf("the last line is\n%s", log)
	}

	pulse.PlugMic(t)
	term.Post("mic", `{"muted":true}`)
	term.Post("volume", `{"action":"mute","muted":true}`)
	r = hubDoctor(t, hub)
	r.want("kitchen/microphone", health.Off, "muted")
	r.want("kitchen/speaker", health.Warning, "muted")
	if n := pulse.CaptureStreams(t); n != 0 {
		t.Errorf("%d streams are open on a muted microphone", n)
	}
	pulse.UnplugSpeaker(t)
	hubDoctor(t, hub).want("kitchen/speaker", health.Failed, "plug")
}

func TestAStoppedBridgesDoctorOpensTheDevicesItself(t *testing.T) {
	t.Parallel()
	pulse, flags, options := onPulse(t)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen", options...)

	bridgeDoctor(t, term, "--control", rig.Reserve(t)).want("bridge", health.Failed, "`--control`")

	term.Stop()
	before, _ := os.ReadDir(term.Data)
	r := bridgeDoctor(t, term, flags...)
	r.want("bridge", health.Warning, "none is running")
	r.want("link", health.OK, "as kitchen")
	r.want("speaker", health.OK, "silence")
	r.want("microphone", health.Warning, "digital silence")
	if after, _ := os.ReadDir(term.Data); len(after) != len(before) {
		t.Errorf("the data folder went from %v to %v", before, after)
	}

	term.Start()
	hub.WaitOnline("kitchen")
	if strings.Contains(hub.Log(), "twin") {
		t.Error("the hub took the doctor for a twin")
	}
	term.Post("mic", `{"muted":true}`)
	term.Stop()
	bridgeDoctor(t, term, flags...).want("microphone", health.Off, "muted")

	hub.WaitOffline("kitchen")
	hubDoctor(t, hub).want("kitchen/link", health.Failed, "check its power")
	hub.Run("logs", "kitchen").Fails(1, "offline")
	hub.Run("logs", "attic").Fails(1, "no terminal is paired")
	hub.Run("logs", "kitchen", "--lines", "1001").Fails(2, "1 to 1000")

	hub.Run("unpair", "kitchen").OK()
	must.Succeed(t, os.Remove(filepath.Join(term.Data, "settings.json")))
	pulse.UnplugMic(t)
	r = bridgeDoctor(t, term, append(flags, "--display", "/dev/fb99")...)
	r.want("link", health.Failed, "`comstar invite ROOM`")
	r.want("microphone", health.Failed, "plug it in")
	r.want("screen", health.Failed, "")
	bridgeDoctor(t, term, "--config", configFile(t, "screen: {rotate: 7}")).want("config", health.Failed, "rotate takes")
}

func TestThePolledStateShowsAnUnpluggedMicrophone(t *testing.T) {
	t.Parallel()
	log := slog.New(slog.DiscardHandler)
	db, err := hubdb.Open(filepath.Join(t.TempDir(), "hub.db"))
	must.Succeed(t, err)
	defer db.Close()
	store, err := hubdb.OpenStore(db, t.TempDir(), log)
	must.Succeed(t, err)
	rooms, err := fleet.Load(store, log)
	must.Succeed(t, err)
	names, err := router.LoadNames(db, nil)
	must.Succeed(t, err)
	rooms.Publish(router.New(names, log), nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	public, key, _ := ed25519.GenerateKey(nil)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() { _ = (&tunnel.Server{Key: key, Roster: rooms, Log: log}).Serve(ctx, listener) })
	ticket, err := rooms.Invite(hubdb.FromHub, "kitchen", tunnel.Ticket{Hub: public, Addresses: []string{listener.Addr().String()}}, time.Hour)
	must.Succeed(t, err)

	pulse, _, options := onPulse(t)
	term := rig.NewTerminal(t, options...)
	term.Run("pair", ticket).OK()
	term.Start()
	await := func(state health.State, words string) {
		t.Helper()
		wait.For(t, "a microphone that is "+string(state), func() bool {
			now, _, _ := rooms.State(ctx, "kitchen")
			return report{t, now.Parts}.has("microphone", state, words)
		})
	}
	await(health.OK, "")
	pulse.UnplugMic(t)
	await(health.Failed, "plug it in")
	pulse.PlugMic(t)
	await(health.OK, "")
	term.Post("mic", `{"muted":true}`)
	await(health.Off, "muted")
}

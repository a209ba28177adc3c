//go:build image

package image

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/signing"
	"comstar/internal/platform/signature"
)

// The two tests here share the 20 power cuts. They take longest, so their file is named to come first.
const cutsInAnUpdate = 10

func systemFile() string { return strings.TrimSuffix(*imageFile, ".img.xz") + ".system" }

func pairedLife(t *testing.T, c card, stream uint64) *life {
	l := &life{t: t, card: c, hub: rig.StartHub(t), random: rand.New(rand.NewPCG(*seed, stream))}
	l.network = routeTo(l.hub)
	l.board = []string{"-smp", "1"} // waking a second processor is much of what a transfer costs the emulator
	l.writeCard()
	l.powerOn()
	l.awaitOnline()
	l.client = l.hub.Connect("/mcp", l.hub.Token("resident"))
	return l
}

func TestUpdatesOfTheSystem(t *testing.T) {
	t.Parallel()
	l := pairedLife(t, flash(t), 1)
	good := readFile(t, systemFile())

	l.send(unsigned(t, good)).expect("refused", "not signed")
	l.send(rig.Signed(t, systemFile())).expect("refused", "this terminal trusts")
	l.hub.Run("update", "kitchen", unsigned(t, good[:len(good)/2])).Fails(1, "cut short")
	// With its end left on, a truncated file gets as far as the terminal.
	truncated := unsigned(t, good[:1<<20]+good[rootSize(t, good):])
	must.Succeed(t, os.Symlink(systemFile()+signature.Suffix, truncated+signature.Suffix))
	l.send(truncated).expect("refused", "not the one that was signed")

	unbootable := signed(t, good[:1100]+good[rootSize(t, good):])
	l.send(unbootable).expect("rolled back", "did not start")
	l.expectSystem("")

	l.updateThroughCuts(systemFile(), "")
	l.expectMemory()
	l.fallsBackFromADamagedSystem()
}

func TestACardOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	l := pairedLife(t, flashFile(t, *releasedImage), 2)
	l.await("the terminal's service", time.Second, func() bool { return slices.Contains(l.client.Names(), setState) })
	for brightness := range 3 {
		l.client.Call(setState, rig.Args{"room": "before", "state": "on", "brightness": brightness}).OK()
		l.acknowledged = append(l.acknowledged, setting{"before", brightness})
	}
	l.client.Call("volume_set", rig.Args{"percent": 33}).OK()

	l.send(systemFile()).expect("refused", "send it today's comstar-bridge first")
	l.send(*updateFile).expect("updated", "")
	l.awaitOnline()
	l.send(systemFile()).expect("staged", "comstar card DRIVE --system")
	l.cut()
	drive := l.card.bootFiles()
	rig.Run(t, nil, rig.HubProgram, "card", drive, "--system", systemFile()).OK()
	run(t, "mcopy", "-so", "-i", l.card.fat(), filepath.Join(drive, "a"), filepath.Join(drive, "config.txt"), "::")
	l.powerOn()
	l.awaitOnline()
	l.expectSystem(systemFile())
	l.expect("hostname", "kitchen")
	l.client.Call("volume_get", nil).OK().Is(`{"percent":33,"muted":false}`)

	next := signed(t, readFile(t, systemFile())+"\n")
	l.updateThroughCuts(next, systemFile())
	l.cut()
	l.expectJournalled()
}

// updateThroughCuts ends with the new system kept. After each cut, the terminal must come back, paired, as the old one.
func (l *life) updateThroughCuts(file, old string) {
	size, _ := measure(l.t, file)
	bootFiles := size - int64(rootSize(l.t, readFile(l.t, file)))
	first := l.cuts
	sending := l.send(file)
	for range cutsInAnUpdate - 6 {
		l.awaitWritten(l.written() + 1 + l.random.Int64N(size/5))
		l.cutAndReturn("during the transfer", old)
	}

	sending.await("installing")
	if !strings.Contains(sending.progress(), "is there already") {
		l.t.Errorf("the transfer was never resumed:\n%s", sending.progress())
	}
	l.awaitWritten(l.written() + 1 + l.random.Int64N(size/2))
	l.cutAndReturn("as it copied the system", old)
	sending.expect("rolled back", "while it installed")

	for range 2 {
		began := l.written()
		sending = l.send(file)
		l.awaitWritten(began + size + 1<<20 + l.random.Int64N(bootFiles/2))
		l.cutAndReturn("as it wrote the boot drive", old)
		sending.expect("rolled back", "")
	}

	sending = l.send(file)
	l.awaitTrial()
	l.awaitConsole([]string{"Starting comstar-data.service", "Starting comstar-card.service"}[l.random.IntN(2)])
	l.cutAndReturn("as the new system started", old)
	sending.expect("rolled back", "did not start")

	sending = l.send(file)
	l.awaitTrial()
	l.awaitConsole("Started comstar-update.service")
	l.await("the trial to begin", 100*time.Millisecond, func() bool {
		return strings.Contains(l.shell("cat /data/system/state.json"), "connecting")
	})
	l.cutAndReturn("during the trial", old)
	sending.expect("rolled back", "during its trial")

	if old == "" {
		l.endsATrialThatHangs(file)
	}

	config := l.card.read("config.txt")
	sending = l.send(file)
	l.awaitTrial()
	l.await("the new system to be chosen", 5*time.Millisecond, func() bool { return l.card.read("config.txt") != config })
	l.cutAndReturn("as the new system was chosen", file)
	sending.expect("updated", "")
	l.expect("ls /data/system/*.system /data/bridge/updates | grep -c -e '\\.system$' -e incoming", "1")
	if l.cuts-first != cutsInAnUpdate {
		l.t.Errorf("that was %d cuts", l.cuts-first)
	}
}

func (l *life) cutAndReturn(moment, system string) {
	l.t.Helper()
	l.powerCut(moment)
	l.powerOn()
	l.awaitOnline()
	l.expectSystem(system)
}

func (l *life) awaitWritten(total int64) {
	l.t.Helper()
	l.await("the card to be written to", 25*time.Millisecond, func() bool { return l.written() >= total })
}

// awaitTrial waits for the terminal to restart by itself, and to ask for the new system.
func (l *life) awaitTrial() {
	l.t.Helper()
	l.awaitExit()
	l.restart()
	if !l.card.tryboot {
		l.t.Fatal("it restarted without asking for a trial")
	}
}

func (l *life) restart() {
	l.card.tryboot = l.askedForTryboot()
	l.start()
}

// expectSystem takes the running system's file, or "" for the flashed one.
func (l *life) expectSystem(file string) {
	l.t.Helper()
	want := "ext4"
	if file != "" {
		want = fmt.Sprintf("erofs\n.*/%x.system", sha256.Sum256([]byte(readFile(l.t, file))))
	}
	l.expect("findmnt -nro FSTYPE /; cat /sys/block/loop*/loop/backing_file 2>/dev/null || true", want)
}

// endsATrialThatHangs starts the new system without the service that would decide, and with little time.
func (l *life) endsATrialThatHangs(file string) {
	sending := l.send(file)
	l.awaitExit()
	l.card.write("a/trial.txt", strings.TrimSpace(l.card.read("a/trial.txt"))+" systemd.mask=comstar-update.service comstar.trial=20")
	l.restart()
	sending.expect("rolled back", "did not start")
	l.expectSystem("")
}

func (l *life) fallsBackFromADamagedSystem() {
	// The file still mounts, and three starts are said to have failed.
	l.shell("echo >>$(ls /data/system/*.system); printf ... >/data/system/starts; sync")
	l.cut()
	l.powerOn()
	l.awaitConsole("the updated system is damaged")
	l.awaitExit()
	l.restart()
	l.awaitOnline()
	l.expectSystem("")
	if report := l.hub.Run("doctor").Stdout; !strings.Contains(report, "the updated one could not be started") {
		l.t.Errorf("the doctor says:\n%s", report)
	}
}

// A sending is one run of `comstar update`.
type sending struct {
	*life
	dir   string
	began time.Time
	ended chan struct{}
}

func (l *life) send(file string) sending {
	s := sending{l, l.t.TempDir(), time.Now(), make(chan struct{})}
	cmd := rig.Command(l.t, nil, "sh", "-c", `exec "$@" >out 2>progress`, "-",
		rig.Binary(l.t, rig.HubProgram), "update", "--data", l.hub.Data, "--json", "--within", "5m", "kitchen", file)
	cmd.Dir = s.dir
	must.Succeed(l.t, os.WriteFile(filepath.Join(s.dir, "progress"), nil, 0o600))
	must.Succeed(l.t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(s.ended)
	}()
	l.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-s.ended
	})
	return s
}

func (s sending) progress() string { return readFile(s.t, s.dir, "progress") }

func (s sending) await(stage string) {
	s.t.Helper()
	s.life.await("the stage "+stage, 20*time.Millisecond, func() bool { return strings.Contains(s.progress(), "kitchen: "+stage) })
}

// expect starts the machine again whenever it restarts, until the command has ended.
func (s sending) expect(outcome, why string) {
	s.t.Helper()
	for waiting := true; waiting; {
		select {
		case <-s.ended:
			waiting = false
		case <-s.exited:
			s.restart()
		case <-time.After(3 * patience):
			s.t.Fatalf("the update has no outcome:\n%s", s.progress())
		}
	}
	var got []struct{ Outcome, Why string }
	out := readFile(s.t, s.dir, "out")
	if json.Unmarshal([]byte(out), &got) != nil || len(got) != 1 || got[0].Outcome != outcome || !strings.Contains(got[0].Why, why) {
		s.t.Fatalf("want the outcome %q with %q, got %s%s", outcome, why, out, s.progress())
	}
	s.t.Logf("%s after %s: %s", outcome, time.Since(s.began).Round(time.Second), got[0].Why)
}

func unsigned(t *testing.T, content string) string {
	return filepath.Join(rig.Files(t, map[string]string{"update": content}), "update")
}

// signed uses the key that built the image.
func signed(t *testing.T, content string) string {
	key, err := signing.OwnKey(io.Discard)
	must.Succeed(t, err)
	file := unsigned(t, content)
	must.Succeed(t, signing.Sign(key, file))
	return file
}

// rootSize is where a system's boot files begin.
func rootSize(t *testing.T, system string) int {
	files, err := zip.NewReader(strings.NewReader(system), int64(len(system)))
	must.Succeed(t, err)
	first, err := files.File[0].DataOffset()
	must.Succeed(t, err)
	return strings.LastIndex(system[:first], "PK\x03\x04")
}

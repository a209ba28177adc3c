//go:build unix

package appliance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/slot"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/update"
)

const received = "/data/bridge/updates/"

// newUpdatable is a machine whose bridge has received a system, and asks for its trial.
func newUpdatable(t *testing.T, change func(m *machine, request *update.Request)) *machine {
	t.Setenv(signature.KeyVariable, rig.TrustedKey())
	m := newMachine(t)
	if err := errors.Join(os.Mkdir(m.path("/proc"), 0o700), os.Mkdir(m.path(received), 0o700)); err != nil {
		t.Fatal(err)
	}
	m.put("/card/config.txt", "#os_prefix=a/\n")
	file := rig.System(t, nil)
	offer := terminal.UpdateOffer{System: true, SHA256: fmt.Sprintf("%x", sha256.Sum256(file)), Signature: rig.Signature(t, file)}
	m.put(received+update.IncomingPrefix+offer.SHA256, string(file))
	request := update.Request{ID: "a", Offer: offer, Trial: terminal.UpdateTrial{Within: time.Minute}}
	if change != nil {
		change(m, &request)
	}
	if err := jsonfile.Save(m.path(received+update.RequestFile), request); err != nil {
		t.Fatal(err)
	}
	return m
}

// bootAs runs the updater under a command line on the card, with a hub that answers during a part of the boot.
func (m *machine) bootAs(cmdline string, from, until time.Duration) update.SystemAttempt {
	m.t.Helper()
	m.put("/proc/cmdline", m.get("/card/"+cmdline))
	synctest.Test(m.t, func(t *testing.T) {
		began := time.Now()
		online := func(context.Context) bool { return time.Since(began) >= from && time.Since(began) < until }
		if err := m.update(t.Context(), online); err != nil {
			t.Fatal(err)
		}
	})
	state, err := update.Image(m.root).Load()
	if err != nil {
		m.t.Fatal(err)
	}
	return state.Last
}

func (m *machine) systems() []string {
	systems, _ := filepath.Glob(m.path(update.SystemDir + "/*.system"))
	return systems
}

func TestASystemIsKeptOnlyOnceTheHubHasAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		from, until time.Duration
		want        terminal.UpdateOutcome
		chosen      slot.Slot
		restarts    int
	}{
		"in time":      {59 * time.Second, time.Hour, terminal.Updated, slot.A, 1},
		"too late":     {62 * time.Second, time.Hour, terminal.RolledBack, slot.Flashed, 2},
		"for a moment": {10 * time.Second, 13 * time.Second, terminal.RolledBack, slot.Flashed, 2},
	} {
		m := newUpdatable(t, nil)
		if got := m.bootAs("cmdline.txt", 0, 0); got.Stage != update.Restarting || m.get(received+update.RequestFile) != "" {
			t.Fatalf("the request came to %+v", got)
		}
		got := m.bootAs("a/trial.txt", c.from, c.until)
		chosen, _ := slot.Chosen(m.path("/card"))
		_, notKept := os.Stat(m.path(keptFile))
		if got.Outcome != c.want || chosen != c.chosen || m.restarts != c.restarts || (notKept == nil) != (c.want == terminal.Updated) {
			t.Errorf("%s: %+v, with %q chosen after %d restarts", name, got, chosen, m.restarts)
		}
		m.bootAs(filepath.Join(string(chosen), "cmdline.txt"), 0, 0)
		if (len(m.systems()) == 1) != (c.want == terminal.Updated) {
			t.Errorf("%s: the card holds %q", name, m.systems())
		}
	}
}

func TestAStoredRequestOpens(t *testing.T) {
	sample, err := os.OpenRoot("../../dev/e2e/formats/testdata/12-system-request")
	if err != nil {
		t.Fatal(err)
	}
	defer sample.Close()
	const sum = "00de4b456eaff7d3938e64bb9dfc8bb18278d9252fb56e24efbe8348a3e9a92c"
	got, err := (&updater{bridge: sample}).readRequest()
	offer := terminal.UpdateOffer{System: true, Size: 1561, SHA256: sum, Signature: got.Offer.Signature}
	if err != nil || got.ID != "a" || got.Offer != offer || !strings.Contains(offer.Signature, "trusted comment") || got.Trial.Within != time.Minute {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestASystemThatDidNotStartIsNotTriedAgain(t *testing.T) {
	m := newUpdatable(t, nil)
	request := m.get(received + update.RequestFile)
	m.bootAs("cmdline.txt", 0, 0)
	m.put(received+update.RequestFile, request) // the power went before its deletion reached the card
	if got := m.bootAs("cmdline.txt", 0, 0); got.Outcome != terminal.RolledBack || m.restarts != 1 || m.systems() != nil {
		t.Errorf("%+v, after %d restarts", got, m.restarts)
	}
}

func TestATrialWhoseStateIsLostDeletesNoSystem(t *testing.T) {
	m := newUpdatable(t, nil)
	m.bootAs("cmdline.txt", 0, 0)
	m.put(update.SystemDir+"/old.system", "")
	m.put(update.SystemDir+"/state.json", "")
	m.bootAs("a/trial.txt", 0, time.Hour)
	if _, notKept := os.Stat(m.path(keptFile)); len(m.systems()) != 2 || notKept == nil {
		t.Errorf("the card holds %q, and of the mark that ends the trial: %v", m.systems(), notKept)
	}
}

func TestASystemThatWasChosenIsKeptDespiteALaterError(t *testing.T) {
	m := newUpdatable(t, nil)
	m.bootAs("cmdline.txt", 0, 0)
	m.command = func(ctx context.Context, name string, args ...string) ([]byte, error) {
		out, err := m.run(ctx, name, args...)
		if name == "umount" {
			err = errors.New("input/output error")
		}
		return out, err
	}
	if got := m.bootAs("a/trial.txt", 0, time.Hour); got.Outcome != terminal.Updated {
		t.Errorf("%+v", got)
	}
}

// The bridge is not trusted: root makes every check again.
func TestRootRefusesWhatIsNotSigned(t *testing.T) {
	incoming := func(m *machine, r *update.Request) string { return received + update.IncomingPrefix + r.Offer.SHA256 }
	for want, change := range map[string]func(*machine, *update.Request){
		"not signed":       func(_ *machine, r *update.Request) { r.Offer.Signature = "" },
		"that was signed":  func(_ *machine, r *update.Request) { r.Offer.Signature = rig.Signature(t, nil) },
		"arrived damaged":  func(m *machine, r *update.Request) { m.put(incoming(m, r), m.get(incoming(m, r))[:1100]) },
		"escapes":          func(m *machine, r *update.Request) { m.relink(incoming(m, r), m.path("/card/config.txt")) },
		"not a plain file": func(m *machine, r *update.Request) { m.relink(incoming(m, r), ".") },
	} {
		m := newUpdatable(t, change)
		got := m.bootAs("cmdline.txt", 0, 0)
		if got.Outcome != terminal.Refused || !strings.Contains(got.Why, want) || m.writes+m.restarts > 0 || m.systems() != nil {
			t.Errorf("want %q, got %+v after %d writes and %d restarts", want, got, m.writes, m.restarts)
		}
	}
}

func (m *machine) relink(path, target string) {
	if err := errors.Join(os.Remove(m.path(path)), os.Symlink(target, m.path(path))); err != nil {
		m.t.Fatal(err)
	}
}

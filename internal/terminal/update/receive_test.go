package update

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/terminal"
)

type step = terminal.UpdateStep

// program begins as an executable for this machine does.
func program(t *testing.T, size int) []byte {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	head := make([]byte, size)
	if _, err := self.Read(head); err != nil {
		t.Fatal(err)
	}
	return head
}

func offerOf(t *testing.T, content []byte) *terminal.UpdateOffer {
	t.Setenv(signature.KeyVariable, rig.TrustedKey())
	return &terminal.UpdateOffer{
		Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Signature: rig.Signature(t, content),
	}
}

func newReceiver(t *testing.T) *Receiver {
	return &Receiver{folder: folder(t.TempDir()), image: Image(t.TempDir()), restart: func() {}}
}

// last returns the answer to the last step, or to the first that has an outcome.
func (r *Receiver) last(t *testing.T, steps ...step) (status terminal.UpdateStatus) {
	for _, s := range steps {
		status, _ = r.Step(t.Context(), s)
		if status.Outcome != "" {
			break
		}
	}
	return status
}

func whole(offer *terminal.UpdateOffer, content []byte) []step {
	return []step{{ID: "a", Offer: offer}, {ID: "a", Piece: content}, {ID: "a", Offset: int64(len(content)), Try: aMinute}}
}

var aMinute = &terminal.UpdateTrial{Within: time.Minute}

func TestFaultyTransfersStageNothing(t *testing.T) {
	content, other := program(t, 64), program(t, 65)
	offer := offerOf(t, content)
	changed := func(change func(*terminal.UpdateOffer)) []step {
		o := *offer
		change(&o)
		return whole(&o, content)
	}
	sent := whole(offer, content)[:2:2]
	for why, steps := range map[string][]step{
		"arrived damaged":             whole(offer, content[:63]),
		"longer than was offered":     whole(offer, other),
		"came with no signature":      whole(offer, content)[1:],
		"is not signed":               changed(func(o *terminal.UpdateOffer) { o.Signature = "" }),
		"not the one that was signed": changed(func(o *terminal.UpdateOffer) { o.Signature = rig.Signature(t, other) }),
		"has no SHA-256":              changed(func(o *terminal.UpdateOffer) { o.SHA256 = "../../identity.json" }),
		"does not run the card image": changed(func(o *terminal.UpdateOffer) { o.System = true }),
		"a trial lasts":               append(sent, step{ID: "a", Offset: 64, Try: &terminal.UpdateTrial{}}),
		"interrupted":                 append(sent, step{ID: "a", Offset: 65, Piece: content}),
		"another update":              append(sent, step{ID: "b", Offset: 64, Try: aMinute}),
	} {
		r := newReceiver(t)
		got := r.last(t, steps...)
		if s, _ := r.folder.load(); got.Outcome != terminal.Refused || !strings.Contains(got.Why, why) || s != (state{}) {
			t.Errorf("want a refusal with %q, got %+v and the state %+v", why, got, s)
		}
	}
}

func TestATransferGoesOnAfterAnyRestart(t *testing.T) {
	content, random := program(t, 50_000), rand.New(rand.NewPCG(1, 1))
	offer, r := offerOf(t, content), newReceiver(t)
	abandoned := whole(offerOf(t, content[:99]), content[:99])[:2]
	r.last(t, abandoned...)
	for sent := int64(0); sent < offer.Size; {
		r.arriving = nil
		if got := r.last(t, step{ID: "a", Offset: sent, Piece: content[:1]}); !got.OfferAgain {
			t.Fatalf("after a restart, a piece gets %+v", got)
		}
		if got := r.last(t, step{ID: "a", Offer: offer}); got.Received == nil || *got.Received != sent {
			t.Fatalf("after %d bytes, the offer gets %+v", sent, got)
		}
		end := min(sent+20+random.Int64N(9000), offer.Size)
		r.last(t, step{ID: "a", Offset: sent, Piece: content[sent:end]})
		sent = end
	}
	if got := r.last(t, step{ID: "a", Offset: offer.Size, Try: aMinute}); got.Outcome != terminal.OnTrial {
		t.Errorf("the trial gets %+v", got)
	}
	if left, _ := filepath.Glob(r.folder.path(IncomingPrefix + "*")); left != nil {
		t.Errorf("%q is left", left)
	}
}

func TestASystemIsHandedToRootOrStaged(t *testing.T) {
	content := []byte("a system")
	offer := offerOf(t, content)
	offer.System = true
	for want, files := range map[terminal.UpdateOutcome]map[string]string{
		terminal.Staged:  {versionFile: "1"},
		terminal.OnTrial: {versionFile: "2", installerUnit: ""},
		terminal.Refused: {versionFile: "2", installerUnit: "", systemStateFile: `{"version":2}`},
	} {
		r := newReceiver(t)
		r.image = Image(rig.Files(t, files))
		got := r.last(t, whole(offer, content)...)
		_, missing := os.Stat(r.folder.path(RequestFile))
		if got.Outcome != want || (missing == nil) != (want == terminal.OnTrial) {
			t.Errorf("want %s, got %+v, and of the request: %v", want, got, missing)
		}
		if second := r.last(t, step{ID: "b", Offer: offer}); strings.Contains(second.Why, "on trial") != (want == terminal.OnTrial) {
			t.Errorf("after %s, a second offer gets %+v", want, second)
		}
	}
}

func TestADamagedStateRefusesNoUpdate(t *testing.T) {
	r, content := newReceiver(t), program(t, 64)
	if err := os.WriteFile(r.folder.path(stateFile), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := r.last(t, whole(offerOf(t, content), content)...); got.Outcome != terminal.OnTrial {
		t.Errorf("got %+v", got)
	}
}

package cpace

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/gtank/ristretto255"
	"pgregory.net/rapid"
)

// The numbers are those that draft-irtf-cfrg-cpace publishes for ristretto255.
func TestTheDraftsVector(t *testing.T) {
	unhex := func(text string) []byte { data, _ := hex.DecodeString(text); return data }
	party := func(role Role, secret, share string) *Exchange {
		scalar := ristretto255.NewScalar()
		if err := scalar.Decode(unhex(secret)); err != nil {
			t.Fatal(err)
		}
		channel := join([]byte("A_initiator"), []byte("B_responder"))
		e := start(role, []byte("Password"), channel, unhex("7E4B4791D6A8EF019B936C79FB7F2C57"), scalar)
		if !bytes.Equal(e.Share, unhex(share)) {
			t.Errorf("share %X, want %s", e.Share, share)
		}
		return e
	}
	a := party(Initiator, "DA3D23700A9E5699258AEF94DC060DFDA5EBB61F02A5EA77FAD53F4FF0976D08",
		"D6BAC480F2C386C394EFC7C47ADB9925DCD2630B64F240C50F8D0EEC482B9157")
	b := party(Responder, "D2316B454718C35362D83D69DF6320F38578ED5984651435E2949762D900B80D",
		"3EA7E0B19560D7C0B0F5734F63B955286DFA8232B5EBE63324E2D9E7433F7258")
	want := unhex("B69EFFBF61B51D56401C0F65601ABE428DE8206FEAAF0E32198896DCAE7B35CD" +
		"2B38950A39DFD5D4A79164614C2984F7DAA460B588C1E80C3FA2068AF7900447")
	keyA, _ := a.key(b.Share, []byte("ADa"), []byte("ADb"))
	keyB, _ := b.key(a.Share, []byte("ADb"), []byte("ADa"))
	if !bytes.Equal(keyA, want) || !bytes.Equal(keyB, want) {
		t.Errorf("keys %X and %X, want %X", keyA, keyB, want)
	}
}

func TestProofsAreAcceptedOnlyIfAllInputsAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SliceOfN(rapid.Byte(), 0, 200)
		mine := [3][]byte{input.Draw(t, "password"), input.Draw(t, "channel"), input.Draw(t, "session")}
		theirs, changed := mine, rapid.IntRange(0, 2).Draw(t, "changed")
		if rapid.Bool().Draw(t, "differ") {
			theirs[changed] = input.Draw(t, "other")
		}
		a, b := Start(Initiator, mine[0], mine[1], mine[2]), Start(Responder, theirs[0], theirs[1], theirs[2])
		ofA, errA := a.Finish(b.Share)
		ofB, errB := b.Finish(a.Share)
		same := bytes.Equal(mine[changed], theirs[changed])
		if errA != nil || errB != nil || ofA.Accepts(ofB.Mine) != same || ofB.Accepts(ofA.Mine) != same || ofA.Accepts(ofA.Mine) {
			t.Fatalf("same inputs: %t; accepted: %t, %t; errors: %v, %v", same, ofA.Accepts(ofB.Mine), ofB.Accepts(ofA.Mine), errA, errB)
		}
	})
}

func TestBadSharesAreRefused(t *testing.T) {
	e := Start(Responder, []byte("password"), nil, nil)
	for name, share := range map[string][]byte{
		"none": nil, "short": e.Share[:31], "the identity": make([]byte, 32),
		"no point": bytes.Repeat([]byte{0xff}, 32), "an echo": e.Share,
	} {
		if proofs, err := e.Finish(share); err == nil || proofs.Accepts(nil) {
			t.Errorf("%s was taken", name)
		}
	}
}

// Package cpace is the password-authenticated key exchange CPACE-RISTR255-SHA512 of draft-irtf-cfrg-cpace, with
// the draft's key confirmation. A party that lacks the password learns from one exchange only whether its one guess was right.
package cpace

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/gtank/ristretto255"
)

const domain = "CPaceRistretto255"

// A Role is which of the two parties this is.
type Role int

// The roles.
const (
	Initiator Role = iota
	Responder
)

// An Exchange is one party's side of one run, and must not be used for another.
type Exchange struct {
	Share []byte // to send to the other party

	role    Role
	session []byte
	scalar  *ristretto255.Scalar
}

// Start begins a run. It succeeds only if both parties give the same password, channel (who they are) and session (new for each run).
func Start(role Role, password, channel, session []byte) *Exchange {
	random := make([]byte, 64)
	_, _ = rand.Read(random)
	return start(role, password, channel, session, ristretto255.NewScalar().FromUniformBytes(random))
}

func start(role Role, password, channel, session []byte, scalar *ristretto255.Scalar) *Exchange {
	padding := make([]byte, max(0, sha512.BlockSize-1-len(join([]byte(domain), password))))
	hash := sha512.Sum512(join([]byte(domain), password, padding, channel, session))
	generator := ristretto255.NewElement().FromUniformBytes(hash[:])
	share := ristretto255.NewElement().ScalarMult(scalar, generator)
	return &Exchange{Share: share.Encode(nil), role: role, session: session, scalar: scalar}
}

// Proofs show that both parties had the same password, channel and session.
type Proofs struct {
	Mine   []byte // to send
	theirs []byte
}

// Accepts reports whether the other party's proof is right.
func (p Proofs) Accepts(proof []byte) bool { return p.theirs != nil && hmac.Equal(proof, p.theirs) }

// Finish takes the other party's share.
func (e *Exchange) Finish(share []byte) (Proofs, error) {
	key, err := e.key(share, nil, nil)
	if err != nil {
		return Proofs{}, err
	}
	macKey := sha512.Sum512(slices.Concat([]byte("CPaceMac"), e.session, key))
	prove := func(share []byte) []byte {
		mac := hmac.New(sha512.New, macKey[:])
		mac.Write(join(share, nil))
		return mac.Sum(nil)
	}
	return Proofs{Mine: prove(e.Share), theirs: prove(share)}, nil
}

var errShare = errors.New("the other party's share is not valid")

// key is the draft's ISK. Only its test vectors have associated data.
func (e *Exchange) key(share, myData, theirData []byte) ([]byte, error) {
	point := ristretto255.NewElement()
	if point.Decode(share) != nil || slices.Equal(share, e.Share) { // with an echoed share, an echoed proof would be right
		return nil, errShare
	}
	shared := ristretto255.NewElement().ScalarMult(e.scalar, point)
	if shared.Equal(ristretto255.NewElement()) == 1 {
		return nil, errShare
	}
	first, second := join(e.Share, myData), join(share, theirData)
	if e.role == Responder {
		first, second = second, first
	}
	key := sha512.Sum512(slices.Concat(join([]byte(domain+"_ISK"), e.session, shared.Encode(nil)), first, second))
	return key[:], nil
}

// join is the draft's lv_cat: each part after its length.
func join(parts ...[]byte) (joined []byte) {
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return joined
}

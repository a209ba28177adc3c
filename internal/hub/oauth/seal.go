package oauth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// A kind begins a sealed text, and is bound into it. Clients keep these for years: a new layout takes a new kind.
type kind string

const (
	clientID     kind = "csc1_"
	accessToken  kind = "csa1_"
	refreshToken kind = "csr1_"
	pending      kind = "csp1_"
)

var encoding = base64.RawURLEncoding.Strict()

// A sealer makes texts that only this hub can read or make. Its keys follow from the hub's, so a backup holds them.
type sealer struct {
	aead      cipher.AEAD
	secretKey []byte
}

// newSealer cannot fail: the errors are all about sizes, which are fixed.
func newSealer(seed []byte) sealer {
	keys, _ := hkdf.Key(sha256.New, seed, nil, "comstar oauth 1", 64)
	block, _ := aes.NewCipher(keys[:32])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer{aead: aead, secretKey: keys[32:]}
}

func (s sealer) seal(k kind, content []byte) string {
	return string(k) + encoding.EncodeToString(s.aead.Seal(nil, nil, content, []byte(k)))
}

func (s sealer) open(k kind, text string) (content []byte, ok bool) {
	encoded, ok := strings.CutPrefix(text, string(k))
	if !ok {
		return nil, false
	}
	sealed, err := encoding.DecodeString(encoded)
	if err != nil {
		return nil, false
	}
	content, err = s.aead.Open(sealed[:0], nil, sealed, []byte(k))
	return content, err == nil
}

// clientSecret is the secret of the confidential client with this id.
func (s sealer) clientSecret(id string) string {
	mac := hmac.New(sha256.New, s.secretKey)
	mac.Write([]byte(id))
	return encoding.EncodeToString(mac.Sum(nil))
}

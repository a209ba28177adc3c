// Package signature checks minisign signatures against the keys that this program trusts:
// the one that it was built with, and any in $COMSTAR_UPDATE_KEY.
package signature

import (
	"fmt"
	"io"
	"os"
	"strings"

	"aead.dev/minisign"

	"comstar/internal/build"
	"comstar/internal/platform/hint"
)

const (
	// Suffix is added to a file's name to give its signature's.
	Suffix = ".minisig"
	// KeyVariable holds more keys to trust, with spaces between them.
	KeyVariable = "COMSTAR_UPDATE_KEY"
	// MaxSize is far above what minisign writes.
	MaxSize = 16 << 10
)

// Check tells, without the file, whether a trusted key claims to have made a signature.
func Check(text string) error {
	_, _, err := signer(text)
	return err
}

// Verify reads content to its end, and returns nil only if a trusted key has signed exactly that.
func Verify(content io.Reader, text string) error {
	key, clean, err := signer(text)
	if err != nil {
		return err
	}
	digest := minisign.NewReader(content)
	if _, err := io.Copy(io.Discard, digest); err != nil {
		return err
	}
	if !digest.Verify(key, clean) {
		return hint.New("the file is not the one that was signed", "it may be cut short, or from another build than its "+Suffix)
	}
	return nil
}

// signer also returns the signature without what an editor or a transfer as text may have added.
func signer(text string) (key minisign.PublicKey, clean []byte, _ error) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	if text == "" {
		return key, nil, hint.New("the file is not signed", "keep its "+Suffix+" beside it; `make build` and `make image` write one")
	}
	var signed minisign.Signature
	if err := signed.UnmarshalText([]byte(text)); err != nil {
		return key, nil, hint.Add(fmt.Errorf("its %s is damaged: %w", Suffix, err), "copy it again")
	}
	if signed.Algorithm != minisign.HashEdDSA {
		return key, nil, hint.New("its signature is in minisign's legacy format", "sign it again, without -l")
	}
	var trusted []string
	for word := range strings.FieldsSeq(build.UpdateKey + " " + os.Getenv(KeyVariable)) {
		if err := key.UnmarshalText([]byte(word)); err != nil {
			return key, nil, hint.New("the terminal's $"+KeyVariable+" holds something other than a public key",
				"give it the second line of a minisign.pub")
		}
		if key.ID() == signed.KeyID {
			return key, []byte(text), nil
		}
		trusted = append(trusted, fmt.Sprintf("%016X", key.ID()))
	}
	if trusted == nil {
		return key, nil, hint.New("this terminal's bridge was built with no key, so it trusts no update", "set $"+KeyVariable+" there")
	}
	return key, nil, hint.Add(fmt.Errorf("the key %016X signed it, and this terminal trusts %s", signed.KeyID, strings.Join(trusted, " and ")),
		"build it with the key that the terminal's own build was made with")
}

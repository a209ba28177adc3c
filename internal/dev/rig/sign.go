package rig

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"aead.dev/minisign"

	"comstar/internal/dev/signing"
	"comstar/internal/platform/signature"
)

// testKey is no secret. Only programs that a rig starts trust it.
var _, testKey, _ = minisign.GenerateKey(rand.NewChaCha8([32]byte{}))

// TrustedKey is that key's public half, as signature.KeyVariable takes it.
func TrustedKey() string { return fmt.Sprint(testKey.Public()) }

// Signed returns another path to a file, beside which is a signature that a rig's terminals trust.
func Signed(t testing.TB, file string) string {
	t.Helper()
	link := filepath.Join(t.TempDir(), filepath.Base(file))
	check(t, os.Symlink(file, link))
	check(t, signing.Sign(testKey, link))
	return link
}

// Signature signs content with that key.
func Signature(t testing.TB, content []byte) string {
	t.Helper()
	file := filepath.Join(Files(t, map[string]string{"file": string(content)}), "file")
	text, err := os.ReadFile(Signed(t, file) + signature.Suffix)
	check(t, err)
	return string(text)
}

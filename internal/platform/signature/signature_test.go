package signature_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/signing"
	"comstar/internal/platform/signature"
)

func minisign(t *testing.T, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "minisign", args...).CombinedOutput(); err != nil {
		t.Fatalf("minisign %q (`make test` installs it): %v\n%s", args, err, out)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAgainstTheRealMinisign(t *testing.T) {
	dir := rig.Files(t, map[string]string{"file": "content"})
	file, public, secret := filepath.Join(dir, "file"), filepath.Join(dir, "pub"), filepath.Join(dir, "key")
	minisign(t, "-V", "-P", rig.TrustedKey(), "-m", rig.Signed(t, file))

	minisign(t, "-G", "-W", "-p", public, "-s", secret)
	theirs := strings.Split(read(t, public), "\n")[1]
	minisign(t, "-S", "-l", "-s", secret, "-m", file)
	legacy := read(t, file+signature.Suffix)
	minisign(t, "-S", "-s", secret, "-m", file)
	good := read(t, file+signature.Suffix)
	for _, c := range []struct{ keys, content, signature, want string }{
		{theirs, "content", good, ""},
		{" " + rig.TrustedKey() + " " + theirs, "content", "\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n") + "\r\n", ""},
		{theirs, "conten", good, "not the one that was signed"},
		{theirs, "content", strings.Replace(good, "timestamp", "timestump", 1), "not the one that was signed"},
		{theirs, "content", good[:80], "is damaged"},
		{theirs, "content", "", "not signed"},
		{theirs, "content", legacy, "legacy"},
		{rig.TrustedKey(), "content", good, "this terminal trusts"},
		{"", "content", good, "trusts no update"},
		{"minisign.pub", "content", good, "other than a public key"},
	} {
		t.Setenv(signature.KeyVariable, c.keys)
		err := signature.Verify(strings.NewReader(c.content), c.signature)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}

	t.Setenv(signature.SecretKeyVariable, secret)
	if _, err := signing.OwnKey(io.Discard); err != nil {
		t.Errorf("minisign's key cannot be the builder's: %v", err)
	}
}

func TestTheBuildersKeyIsMadeOnceAndPrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	t.Setenv(signature.SecretKeyVariable, path)
	var news strings.Builder
	first, err := signing.OwnKey(&news)
	if err != nil {
		t.Fatal(err)
	}
	second, err := signing.OwnKey(&news)
	if err != nil || !first.Equal(second) || strings.Count(news.String(), path) != 1 {
		t.Errorf("the second use: %v, after %q", err, &news)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("its file: %v, %v", info, err)
	}
}

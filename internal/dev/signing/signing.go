// Package signing keeps the key of whoever builds comstar, and signs what they build. Terminals check with package signature.
package signing

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"aead.dev/minisign"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/signature"
)

// OwnKey reads the builder's key. If there is none it makes one, and says so on news.
func OwnKey(news io.Writer) (key minisign.PrivateKey, _ error) {
	path, err := signature.SecretKeyFile()
	if err != nil {
		return key, err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = create(path, news)
	}
	if err == nil {
		err = key.UnmarshalText(text)
	}
	if err != nil {
		return key, hint.Add(fmt.Errorf("read the signing key %s: %w", path, err),
			"restore it, or name a minisign key that has no password in $%s", signature.SecretKeyVariable)
	}
	return key, nil
}

// create never replaces a key, even one that another build has made this moment.
func create(path string, news io.Writer) ([]byte, error) {
	_, key, err := minisign.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	text, err := key.MarshalText()
	if err != nil {
		return nil, err
	}
	draft := fmt.Sprint(path, ".", os.Getpid())
	if err := datadir.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := datadir.Replace(draft, append(text, '\n'), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); err == nil {
		datadir.SyncFolder(filepath.Dir(path))
		fmt.Fprintf(news, "Made the signing key %s. Keep a copy: terminals built here take only updates that it has signed.\n", path)
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// Sign writes a file's signature beside it.
func Sign(key minisign.PrivateKey, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := minisign.NewReader(file)
	if _, err := io.Copy(io.Discard, digest); err != nil {
		return err
	}
	return os.WriteFile(path+signature.Suffix, digest.Sign(key), 0o644)
}

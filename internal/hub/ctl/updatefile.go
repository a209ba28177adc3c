package ctl

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/signature"
	"comstar/internal/protocol/slot"
	"comstar/internal/protocol/terminal"
)

// An updateFile is a bridge or a system, open for reading.
type updateFile struct {
	*os.File
	terminal.UpdateOffer
}

// openUpdate leaves a missing signature for the terminal to refuse, as one of the first release needs none.
func openUpdate(path string) (updateFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return updateFile{}, fmt.Errorf("read the update: %w", err)
	}
	f := updateFile{File: file}
	if err := errors.Join(f.measure(), f.readSignature()); err != nil {
		return updateFile{}, errors.Join(fmt.Errorf("read the update %s: %w", path, err), file.Close())
	}
	return f, nil
}

func (f *updateFile) measure() (err error) {
	head := make([]byte, 2048)
	filled, _ := f.ReadAt(head, 0)
	f.System = slot.IsSystem(head[:filled])
	hash := sha256.New()
	f.Size, err = io.Copy(hash, io.LimitReader(f.File, f.Limit()+1))
	if err != nil {
		return err
	}
	if f.Size == 0 || f.Size > f.Limit() {
		return hint.Add(fmt.Errorf("it is empty or over %d MiB", f.Limit()>>20), "send a comstar-bridge executable or a .system")
	}
	f.SHA256 = fmt.Sprintf("%x", hash.Sum(nil))
	if f.System {
		_, err = slot.Open(f, f.Size, f.SHA256)
	}
	return err
}

func (f *updateFile) readSignature() error {
	file, err := os.Open(f.Name() + signature.Suffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, signature.MaxSize))
	f.Signature = string(text)
	return err
}

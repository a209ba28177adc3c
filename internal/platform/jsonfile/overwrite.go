package jsonfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"comstar/internal/platform/datadir"
)

// Reserve saves the record if the file is missing, so that SaveOrOverwrite has a block to write in.
func Reserve(path string, record any) error {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Save(path, record)
	}
	return err
}

// SaveOrOverwrite is Save for a record that must also hold on a full disk. With no room for a
// second file, it writes over the first. A power cut can tear that write, so the reader
// must cope with ErrDamaged.
func SaveOrOverwrite(path string, record any) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	err = datadir.Replace(path, data, 0o600)
	if err != nil && overwrite(path, data) == nil {
		return nil
	}
	return err
}

// overwrite keeps the old record if the new one does not fit. Spaces, which JSON ignores, pad the shorter one.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	growth := len(data) - int(info.Size())
	if growth > 0 {
		if _, err := file.WriteAt(spaces(growth), info.Size()); err != nil {
			return err
		}
	} else {
		data = append(data, spaces(-growth)...)
	}
	if _, err := file.WriteAt(data, 0); err != nil {
		return err
	}
	return file.Sync()
}

func spaces(count int) []byte { return bytes.Repeat([]byte{' '}, count) }

package rig

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"io"
	"maps"
	"slices"
	"testing"
)

// System makes a small system file, whose root is only a signature. Files are added to its boot files, or replace them.
func System(t testing.TB, files map[string]string) []byte {
	t.Helper()
	all := map[string]string{"vmlinuz": "kernel", "initrd.img": "initramfs", "cmdline.txt": "quiet\n", "config.txt": "[all]\n"}
	maps.Copy(all, files)
	var boot bytes.Buffer
	archive := zip.NewWriter(&boot)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, name := range slices.Sorted(maps.Keys(all)) {
		file, err := archive.Create(name)
		check(t, err)
		_, err = file.Write([]byte(all[name]))
		check(t, err)
	}
	check(t, archive.Close())
	return slices.Concat(make([]byte, 1024), []byte("\xe2\xe1\xf5\xe0"), boot.Bytes())
}

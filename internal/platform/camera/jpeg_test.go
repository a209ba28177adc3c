package camera

import (
	"bufio"
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/dev/cameratest"
)

func TestPicturesAreFoundInAnyStream(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var want [][]byte
		for _, n := range rapid.SliceOfN(rapid.Int(), 1, 3).Draw(t, "pictures") {
			whole := cameratest.Picture(n)
			stream = append(stream, rapid.String().Draw(t, "headers")...)
			sent := whole
			switch rapid.SampledFrom([]string{"plain", "no tables", "thumbnail", "after a cut"}).Draw(t, "kind") {
			case "no tables":
				if sent = bytes.Replace(whole, standardTables(), nil, 1); (picture{jpeg: sent}).decode() == nil {
					t.Fatal("it decodes unmended")
				}
			case "thumbnail":
				whole = slices.Insert(whole, 2, 0xFF, 0xE1, 0, 6, 0xFF, startOfImage, 0xFF, endOfImage)
				sent = whole
			case "after a cut":
				stream = append(stream, whole[:len(whole)-5]...)
			}
			stream, want = append(stream, sent...), append(want, whole)
		}
		r := bufio.NewReaderSize(bytes.NewReader(stream), rapid.IntRange(16, 4096).Draw(t, "buffer"))
		for i, whole := range want {
			if p, err := readPicture(r); err != nil || !bytes.Equal(p.jpeg, whole) {
				t.Fatalf("picture %d differs: %v", i, err)
			}
		}
	})
}

func FuzzReadPicture(f *testing.F) {
	f.Add(cameratest.Picture(5))
	f.Add([]byte("\xff\xd8\xff\xda\x00\x00\xff\xff\xd9"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := readPicture(bufio.NewReader(bytes.NewReader(data)))
		if err != nil {
			return
		}
		if again, err := readPicture(bufio.NewReader(bytes.NewReader(p.jpeg))); err != nil || !bytes.Equal(again.jpeg, p.jpeg) {
			t.Errorf("a picture changes on a second reading: %v", err)
		}
	})
}

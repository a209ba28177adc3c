package screen

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"slices"
	"strings"
	"testing"

	"comstar/display"
	"comstar/internal/platform/exif"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func openVirtual(t *testing.T) *Screen {
	virtual, err := display.Open(display.Config{Device: "virtual"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = virtual.Close() })
	return &Screen{Room: &room.Room{}, Display: virtual}
}

// progressive is a grey JPEG of 8×8 pixels, in which each scan repeats the first.
func progressive(scans int) string {
	const (
		frame = "\xff\xc2\x00\x0b\x08\x00\x08\x00\x08\x01\x01\x11\x00"
		table = "\xff\xc4\x00\x14\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00"
		scan  = "\xff\xda\x00\x08\x01\x01\x00\x00\x00\x00" + "\x7f"
	)
	return base64.StdEncoding.EncodeToString([]byte("\xff\xd8" + frame + table + strings.Repeat(scan, scans) + "\xff\xd9"))
}

func TestAJPEGAtAndOverItsScans(t *testing.T) {
	s := openVirtual(t)
	if _, err := s.makeCard(terminal.Card{Image: progressive(32)}); err != nil {
		t.Errorf("32 scans: %v", err)
	}
	for _, scans := range []int{33, 80_000} {
		if _, err := s.makeCard(terminal.Card{Image: progressive(scans)}); err == nil || !strings.Contains(err.Error(), "scans") {
			t.Errorf("%d scans: %v", scans, err)
		}
	}
}

// photo is 32×16, black with its top left corner white, and has an EXIF orientation.
func photo(order binary.AppendByteOrder, mark string, orientation uint16) []byte {
	img := image.NewGray(image.Rect(0, 0, 32, 16))
	draw.Draw(img, image.Rect(0, 0, 8, 8), image.NewUniform(color.White), image.Point{}, draw.Src)
	var file bytes.Buffer
	_ = jpeg.Encode(&file, img, nil)
	tags := order.AppendUint32(order.AppendUint16([]byte("Exif\x00\x00"+mark), 42), 8)
	tags = order.AppendUint16(order.AppendUint16(order.AppendUint16(tags, 1), 0x112), 3)
	tags = append(order.AppendUint16(order.AppendUint32(tags, 1), orientation), 0, 0)
	return slices.Concat([]byte{0xff, 0xd8, 0xff, 0xe1, 0, byte(len(tags) + 2)}, tags, file.Bytes()[2:])
}

func TestAPhotoIsShownUpright(t *testing.T) {
	s := openVirtual(t)
	corners := []image.Point{{0, 0}, {0, 0}, {31, 0}, {31, 15}, {0, 15}, {0, 0}, {15, 0}, {15, 31}, {0, 31}, {0, 0}}
	for orientation, corner := range corners {
		for mark, order := range map[string]binary.AppendByteOrder{"II": binary.LittleEndian, "MM": binary.BigEndian} {
			card, err := s.makeCard(terminal.Card{Image: base64.StdEncoding.EncodeToString(photo(order, mark, uint16(orientation)))})
			if err != nil {
				t.Fatal(err)
			}
			red, _, _, _ := card.Image.At(corner.X, corner.Y).RGBA()
			tall := card.Image.Bounds().Dy() == 32
			if red < 0x8000 || tall != (orientation >= 5 && orientation <= 8) {
				t.Errorf("orientation %d in %s: the size is %v, and %v is not white", orientation, mark, card.Image.Bounds(), corner)
			}
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(photo(binary.BigEndian, "MM", 6)[2:40])
	f.Fuzz(func(_ *testing.T, data []byte) { exif.OfJPEG(append([]byte("\xff\xd8"), data...)) })
}

package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/dev/phototest"
	"comstar/internal/protocol/terminal"
)

var small = Target{Screen: image.Pt(80, 48)}

func asPNG(t testing.TB, img image.Image) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func withChunk(file []byte, name, content string) []byte {
	const afterHeader = 33
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), name+content...)
	return slices.Concat(file[:afterHeader], binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])), file[afterHeader:])
}

func ffmpeg(t *testing.T, img image.Image, output string) []byte {
	command := exec.CommandContext(t.Context(), "ffmpeg", strings.Fields("-v error -i - "+output+" -")...)
	command.Stdin = bytes.NewReader(asPNG(t, img))
	file, err := command.Output()
	if err != nil {
		t.Fatalf("ffmpeg %s: %v", output, err)
	}
	return file
}

func scaled(t *testing.T, file []byte, to Target) (image.Image, string) {
	t.Helper()
	out, err := Scale(t.Context(), bytes.NewReader(file), to)
	if err != nil {
		t.Fatal(err)
	}
	img, format, err := image.Decode(bytes.NewReader(out))
	if err != nil || len(out) > terminal.MaxImageBytes {
		t.Fatalf("%d bytes: %v", len(out), err)
	}
	return img, format
}

func TestEachKindComesOutUprightAndFitting(t *testing.T) {
	upright, sideways, portrait := phototest.Picture(120, 160), phototest.Sideways(160, 120), phototest.Portrait(t, 160, 120)
	turnedWebP := append(ffmpeg(t, sideways, "-f webp"), "EXIF\x1a\x00\x00\x00"+phototest.EXIF...)
	for name, c := range map[string]struct {
		file   []byte
		format string
	}{
		"a portrait":          {portrait, "jpeg"},
		"with a gain map":     {slices.Concat(portrait, phototest.JPEG(t, image.NewGray(image.Rect(0, 0, 9, 9)))), "jpeg"},
		"with a video":        {slices.Concat(portrait, []byte("\x00\x00\x00\x18ftypmp42"), bytes.Repeat([]byte{0xff, 0xd8, 7}, 999)), "jpeg"},
		"with no end":         {portrait[:len(portrait)-2], "jpeg"},
		"with XMP first":      {phototest.WithSegment(portrait, 0xe1, "http://ns.adobe.com/xap/1.0/\x00"), "jpeg"},
		"a screenshot":        {withChunk(asPNG(t, sideways), "eXIf", phototest.EXIF), "png"},
		"16 bits, interlaced": {ffmpeg(t, upright, "-pix_fmt rgb48be -flags +ildct -c png -f image2pipe"), "png"},
		"a GIF":               {ffmpeg(t, upright, "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse -f gif"), "png"},
		"a lossy WebP":        {turnedWebP, "jpeg"},
		"a lossless WebP":     {ffmpeg(t, upright, "-lossless 1 -f webp"), "jpeg"},
	} {
		t.Run(name, func(t *testing.T) {
			img, format := scaled(t, c.file, small)
			if img.Bounds().Size() != image.Pt(36, 48) || !phototest.Upright(img, img.Bounds()) || format != c.format {
				t.Errorf("got a %s of %v, whose corner is %v", format, img.Bounds(), color.RGBAModel.Convert(img.At(5, 5)))
			}
		})
	}
}

func TestWhatFitsIsLeftAsItIsUnlessForASlide(t *testing.T) {
	file := asPNG(t, phototest.Picture(80, 48))
	if out, err := Scale(t.Context(), bytes.NewReader(file), small); !bytes.Equal(out, file) {
		t.Errorf("it changed: %v", err)
	}
	if _, format := scaled(t, file, Target{Screen: small.Screen, JPEG: true}); format != "jpeg" {
		t.Errorf("a slide is a %s", format)
	}
}

func TestNoiseStillFitsATerminal(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1100, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	if file, err := encode(noise, true); err != nil || len(file) > terminal.MaxImageBytes {
		t.Errorf("%d bytes: %v", len(file), err)
	}
}

// displayP3 is a profile with that space's primaries, adapted to D50.
func displayP3() string {
	profile := binary.BigEndian.AppendUint32(make([]byte, 128), 3)
	var values []byte
	for i, xyz := range [][3]float64{{0.51512, 0.24120, -0.00105}, {0.29198, 0.69225, 0.04189}, {0.15710, 0.06657, 0.78407}} {
		profile = append(profile, "rgb"[i:i+1]+"XYZ"...)
		profile = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(profile, uint32(168+20*i)), 20)
		values = append(values, "XYZ \x00\x00\x00\x00"...)
		for _, value := range xyz {
			values = binary.BigEndian.AppendUint32(values, uint32(int32(value*65536)))
		}
	}
	return string(profile) + string(values)
}

func TestDisplayP3BecomesSRGB(t *testing.T) {
	red := image.NewPaletted(image.Rect(0, 0, 8, 8), color.Palette{color.RGBA{234, 51, 35, 255}}) // sRGB's red, in P3
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write([]byte(displayP3()))
	_ = packer.Close()
	for _, file := range [][]byte{
		phototest.WithSegment(phototest.JPEG(t, red), 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3()),
		withChunk(asPNG(t, red), "iCCP", "P3\x00\x00"+packed.String()),
	} {
		if img, format := scaled(t, file, small); !phototest.Near(img.At(4, 4), color.RGBA{R: 255}, 5) {
			t.Errorf("%s: %v", format, color.RGBAModel.Convert(img.At(4, 4)))
		}
	}
}

// frame is the start of a JPEG in 4:2:0.
func frame(marker byte, width, height uint16) []byte {
	size := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16([]byte{8}, height), width)
	return phototest.WithSegment([]byte("\xff\xd8\xff\xda\x00\x02"), marker, string(size)+"\x03\x01\x22\x00\x02\x11\x01\x03\x11\x01")
}

func TestTheLimitsAdmitAPhonesLargestPhotos(t *testing.T) {
	for name, file := range map[string][]byte{
		"200 megapixels": frame(0xc0, 16320, 12240), "71 progressive": frame(0xc2, 10000, 7158),
		"32 scans": append(frame(0xc2, 8, 8), strings.Repeat("\xff\xda\x00", 31)...),
	} {
		if _, err := readHeader(file); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARefusalNamesTheCause(t *testing.T) {
	t.Setenv("PATH", "")
	portrait := phototest.Portrait(t, 160, 120)
	for want, file := range map[string]string{
		"empty": "", "web page": "<html>", "SVG": `<?xml version="1.0"?><svg>`, "raw file": "II*\x00", "JPEG XL": "\xff\x0a",
		"application/pdf": "%PDF-1.7", "no known format": "\x01\x02", "damaged": string(portrait[:len(portrait)-200]),
		"HEIC, and the hub has no heif-convert": "\x00\x00\x00\x18ftypheic\x00\x00\x00\x00",
		"animated WebP": "RIFF\x24\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x12\x00\x00\x00\x07\x00\x00\x07\x00\x00" +
			"ANIM\x06\x00\x00\x00\x00\x00\x00\x00\x00\x00",
		"to 71 megapixels": string(frame(0xc2, 10000, 7159)), "65535×65535": string(frame(0xc0, 65535, 65535)),
		"33 scans": string(frame(0xc2, 8, 8)) + strings.Repeat("\xff\xda\x00", 32),
	} {
		if _, err := Scale(t.Context(), strings.NewReader(file), small); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnySizeFitsItsScreenAndATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := image.Pt(rapid.IntRange(1, maxSide).Draw(t, "width"), rapid.IntRange(1, maxSide).Draw(t, "height"))
		screen := rapid.SampledFrom([]image.Point{{480, 320}, {480, 800}, {1920, 1080}, {7680, 4320}}).Draw(t, "screen")
		got := fitted(size, screen)
		if got.X > min(size.X, screen.X, terminal.MaxImageSide) || got.Y > min(size.Y, screen.Y) || got.X*got.Y > terminal.MaxImagePixels {
			t.Errorf("%v is too large", got)
		}
		if screen.X <= 1920 && got != size && got.X != screen.X && got.Y != screen.Y {
			t.Errorf("%v meets no edge", got)
		}
	})
}

func TestShrinkingKeepsTheAverageAndWhitensWhatIsClear(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := image.NewGray(image.Rect(0, 0, rapid.IntRange(1, 12).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height")))
		from.Pix = rapid.SliceOfN(rapid.Byte(), len(from.Pix), len(from.Pix)).Draw(t, "pixels")
		to := shrink(from, image.Pt(rapid.IntRange(1, from.Rect.Dx()).Draw(t, "x"), rapid.IntRange(1, from.Rect.Dy()).Draw(t, "y")))
		average := func(pixels []byte, step int) (sum float64) {
			for i := 0; i < len(pixels); i += step {
				sum += float64(pixels[i]) * float64(step) / float64(len(pixels))
			}
			return sum
		}
		if before, after := average(from.Pix, 1), average(to.Pix, 4); math.Abs(before-after) > 0.51 {
			t.Errorf("%.2f became %.2f", before, after)
		}
	})
	if got := shrink(image.NewNRGBA(image.Rect(2, 2, 9, 9)), image.Pt(3, 3)).RGBAAt(1, 1); got != (color.RGBA{255, 255, 255, 255}) {
		t.Errorf("clear became %v", got)
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(phototest.WithSegment(phototest.Portrait(f, 8, 8), 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3()))
	f.Add(withChunk(asPNG(f, phototest.Picture(2, 2)), "eXIf", phototest.EXIF))
	f.Add([]byte("RIFF\x24\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x12\x00\x00\x00\x07\x00\x00\x07\x00\x00ICCP\x01\x00\x00\x00a"))
	f.Add([]byte(displayP3()))
	f.Fuzz(func(_ *testing.T, file []byte) {
		_, _ = readHeader(file)
		heifSize(file)
		toSRGB(phototest.Picture(2, 2), file)
	})
}

func BenchmarkScale12Megapixels(b *testing.B) {
	file := phototest.Portrait(b, 4032, 3024)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := scale(b.Context(), file, Target{Screen: image.Pt(1920, 1080)}); err != nil {
			b.Fatal(err)
		}
	}
}

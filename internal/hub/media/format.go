package media

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"

	"comstar/internal/platform/hint"
)

// A format is the name of one of ffmpeg's demuxers, or playlistFormat. Since ffmpeg is told it, no other demuxer sees a stranger's bytes.
type format string

const (
	mp3Format      format = "mp3"
	aacFormat      format = "aac"
	mp4Format      format = "mov"
	oggFormat      format = "ogg"
	flacFormat     format = "flac"
	wavFormat      format = "wav"
	playlistFormat format = "playlist"
)

const sniffBytes = 64

// signatures are in lower case where they are text. One with no format is refused by its name.
var signatures = []struct {
	offset int
	bytes  string
	format format
	name   string
}{
	{0, "oggs", oggFormat, ""},
	{0, "flac", flacFormat, ""},
	{8, "wave", wavFormat, ""},
	{4, "ftyp", mp4Format, ""},
	{0, "#extm3u", playlistFormat, ""},
	{0, "#extinf", playlistFormat, ""},
	{0, "[playlist]", playlistFormat, ""},
	{0, "http://", playlistFormat, ""},
	{0, "https://", playlistFormat, ""},
	{0, "\x1ae\xdf\xa3", "", "WebM or Matroska"},
	{0, "0&\xb2u", "", "WMA"},
	{8, "aif", "", "AIFF"},
	{8, "avi ", "", "AVI"},
	{0, "#!amr", "", "AMR"},
	{0, "mthd", "", "MIDI"},
	{0, "mac ", "", "Monkey's Audio"},
	{0, "wvpk", "", "WavPack"},
	{0, "<asx", "", "an ASX playlist"},
	{0, "<!doctype html", "", "a web page"},
	{0, "<html", "", "a web page"},
}

// byType is for what has no signature: a station joined in the middle of a frame, or a playlist of files' names.
var byType = map[string]format{
	"audio/mpeg": mp3Format, "audio/mp3": mp3Format, "audio/aac": aacFormat, "audio/aacp": aacFormat, "audio/x-aac": aacFormat,
	"audio/x-mpegurl": playlistFormat, "audio/mpegurl": playlistFormat, "application/x-mpegurl": playlistFormat,
	"application/vnd.apple.mpegurl": playlistFormat,
}

var refusedTypes = map[string]string{
	"text/html": "a web page", "application/dash+xml": "MPEG-DASH", "application/xspf+xml": "an XSPF playlist",
	"application/rss+xml": "a podcast's feed, not an episode", "video/mp2t": "MPEG-TS",
}

var errNotPlayed = errors.New("is not played")

func refuse(name string) error {
	return hint.Add(fmt.Errorf("it is %s, which %w", name, errNotPlayed),
		"give the URL of MP3, AAC, Ogg, Opus, FLAC or WAV, or of an M3U or PLS playlist of those")
}

// formatOf trusts the first bytes above the server's word, and leaves them unread.
func formatOf(content *bufio.Reader, contentType string) (format, error) {
	head, err := content.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if len(head) == 0 {
		return "", errNoSound
	}
	if size := id3Size(head); size > 0 {
		tagged, _ := content.Peek(size + sniffBytes)
		if len(tagged) > size && bySync(tagged[size:]) == aacFormat {
			return aacFormat, nil
		} else if len(tagged) > size && strings.HasPrefix(string(tagged[size:]), "fLaC") {
			return flacFormat, nil
		}
		return mp3Format, nil
	}
	for _, s := range signatures {
		text := string(head)
		if s.offset == 0 {
			text = strings.TrimLeft(strings.TrimPrefix(text, byteOrder), " \t\r\n")
		}
		if len(text) < s.offset || !hasPrefixFold(text[s.offset:], s.bytes) {
			continue
		}
		if s.format == "" {
			return "", refuse(s.name)
		}
		return s.format, nil
	}
	kind, _, _ := mime.ParseMediaType(contentType)
	switch {
	case bySync(head) != "":
		return bySync(head), nil
	case byType[kind] != "":
		return byType[kind], nil
	case refusedTypes[kind] != "":
		return "", refuse(refusedTypes[kind])
	}
	return "", refuse(fmt.Sprintf("of an unknown format, sent as %.60q", kind))
}

// hasPrefixFold ignores the case of ASCII letters alone, so that it also suits bytes that are no text.
func hasPrefixFold(text, lower string) bool {
	for i := range len(lower) {
		if i == len(text) || text[i] != lower[i] && (text[i] < 'A' || text[i] > 'Z' || text[i]+'a'-'A' != lower[i]) {
			return false
		}
	}
	return true
}

// id3Size is that of the ID3v2 tag at the start, or 0.
func id3Size(head []byte) int {
	const header = 10
	if len(head) < header || string(head[:3]) != "ID3" {
		return 0
	}
	size := 0
	for _, b := range head[6:header] {
		size = size<<7 | int(b&0x7f)
	}
	return header + size
}

// bySync knows the header of a frame of ADTS, and of MPEG layer III.
func bySync(head []byte) format {
	switch {
	case len(head) < 2 || head[0] != 0xff:
		return ""
	case head[1]&0xf6 == 0xf0:
		return aacFormat
	case head[1]&0xe6 == 0xe2:
		return mp3Format
	}
	return ""
}

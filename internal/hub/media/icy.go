package media

import (
	"cmp"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"comstar/internal/hub/fetch"
)

const maxTitle = 120 // characters

// isRadio goes by the headers of Icecast and SHOUTcast, since speech made on demand has no length either.
func isRadio(response *fetch.Response) bool {
	h := response.Header
	return response.Length < 0 && cmp.Or(h.Get("Icy-Metaint"), h.Get("Icy-Name"), h.Get("Icy-Br"), h.Get("Icy-Pub")) != ""
}

// withoutTitles takes out the metadata that a station puts between its sound, and reports each title.
func withoutTitles(body io.Reader, header http.Header, found func(title string)) io.Reader {
	interval, err := strconv.Atoi(header.Get("Icy-Metaint"))
	if err != nil || interval <= 0 {
		return body
	}
	return &icyReader{body: body, interval: interval, left: interval, found: found}
}

type icyReader struct {
	body           io.Reader
	interval, left int
	found          func(title string)
}

func (r *icyReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		if err := r.readMetadata(); err != nil {
			return 0, err
		}
		r.left = r.interval
	}
	n, err := r.body.Read(p[:min(len(p), r.left)])
	r.left -= n
	return n, err
}

func (r *icyReader) readMetadata() error {
	var sixteens [1]byte
	if _, err := io.ReadFull(r.body, sixteens[:]); err != nil {
		return err
	}
	block := make([]byte, 16*int(sixteens[0]))
	if _, err := io.ReadFull(r.body, block); err != nil {
		return err
	}
	if _, rest, ok := strings.Cut(string(block), "StreamTitle='"); ok {
		title, _, _ := strings.Cut(rest, "';") // quotes within are not escaped
		r.found(tidy(title))
	}
	return nil
}

// tidy makes a stranger's text one short line. What is not UTF-8 is taken for Windows-1252, as old stations send.
func tidy(title string) string {
	if !utf8.ValidString(title) {
		title, _ = charmap.Windows1252.NewDecoder().String(title)
	}
	words := strings.FieldsFunc(title, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Trim(strings.Join(words, " "), " -"))
	return string(runes[:min(len(runes), maxTitle)])
}

package media

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"comstar/internal/platform/child"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/sandbox"
	"comstar/internal/protocol/terminal"
)

const (
	codecs = "mp3,mp3float,mp2,mp2float,aac,alac,vorbis,opus,flac,pcm_u8,pcm_s16le,pcm_s24le,pcm_s32le,pcm_f32le,pcm_f64le," +
		"pcm_alaw,pcm_mulaw,adpcm_ms,adpcm_ima_wav"
	maxAllocation = 32 << 20 // bytes in one block, whatever a header asks for
	maxMemory     = 256 << 20
	maxTags       = 64 << 10
	auHeader      = 24
)

var errNoDecoder = hint.New("ffmpeg is not installed on the hub", "install it, as with `sudo apt install ffmpeg`")

// A decoder runs ffmpeg on a pipe, with no network and no sight of the hub's data, so that a bad file can only end that process.
type decoder struct {
	format  format
	private func() []string
	hangUp  func() // ends a read of the content
	emit    func(pcm []byte, title string) error
}

func (d decoder) decodeAll(ctx context.Context, content *bufio.Reader) error {
	if d.format != oggFormat {
		return d.decode(ctx, content)
	}
	for {
		link := &oggLink{chain: content}
		if err := d.decode(ctx, link); err != nil || !link.another {
			return err
		}
	}
}

// command writes Sun's AU, the simplest stream that carries the tags.
func (d decoder) command() []string {
	tags := "0"
	if d.format == oggFormat {
		tags = "0:s:a:0"
	}
	return strings.Fields(fmt.Sprintf(`ffmpeg -nostdin -loglevel error -max_alloc %d -filter_threads 1
		-protocol_whitelist pipe -codec_whitelist %s -probesize 4096 -analyzeduration 1 -threads 1 -f %s -i pipe:0
		-map 0:a:0 -map_metadata %s -ac 1 -rematrix_maxval 1 -ar %d -c:a pcm_s16be -flush_packets 1 -f au pipe:1`,
		maxAllocation, codecs, d.format, tags, terminal.MediaRate))
}

func (d decoder) decode(ctx context.Context, content io.Reader) error {
	rules := sandbox.Hide(d.private()...)
	rules.DenySockets()
	ffmpeg, err := child.Start(ctx, child.Config{
		Command: d.command(), Sandbox: rules,
		Env: []string{"OPENBLAS_NUM_THREADS=1"}, // Debian's ffmpeg may load it, and each thread would count against maxMemory
	})
	if errors.Is(err, exec.ErrNotFound) {
		return errNoDecoder
	} else if err != nil {
		return err
	}
	defer ffmpeg.Stop()
	if err := ffmpeg.LimitMemory(maxMemory); err != nil {
		return err
	}
	fed := make(chan error, 1)
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() {
		defer ffmpeg.Stdin.Close()
		fed <- feed(ffmpeg.Stdin, content)
	})
	sounded, err := d.read(ffmpeg.Stdout)
	if err != nil {
		ffmpeg.Stop()
	}
	<-ffmpeg.Done()
	var broken error
	select {
	case broken = <-fed:
	default: // it did not read to the end
		d.hangUp()
	}
	switch {
	case err != nil:
		return err
	case broken != nil:
		return broken
	case !sounded && d.format == mp4Format:
		return hint.Add(fmt.Errorf("it is MP4 with no AAC or ALAC sound, or with its index at the end, which %w", errNotPlayed),
			"save it again with `ffmpeg -i IN -movflags +faststart OUT.m4a`")
	case ffmpeg.Err() != nil:
		said := fmt.Sprintf("%.300s", ffmpeg.Err())
		return hint.Add(fmt.Errorf("it is damaged, or %s with a codec that %w (%s)", d.format, errNotPlayed, said), "try another")
	}
	return nil
}

// feed returns only an error of reading, since the decoder has its own say on why it takes no more.
func feed(to io.Writer, from io.Reader) error {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if _, refused := to.Write(buffer[:n]); refused != nil || err == io.EOF { //nolint:errorlint // a reader's end is io.EOF itself
			return nil //nolint:nilerr // see above
		}
		if err != nil {
			return err
		}
	}
}

// read passes the decoder's output on until it ends.
func (d decoder) read(au io.Reader) (sounded bool, _ error) {
	title := readTitle(au)
	pcm := make([]byte, partBytes/5)
	for {
		n, end := io.ReadFull(au, pcm)
		n -= n % 2
		for i := 0; i < n; i += 2 {
			pcm[i], pcm[i+1] = pcm[i+1], pcm[i]
		}
		sounded = sounded || n > 0
		if err := d.emit(pcm[:n], title); err != nil || end != nil {
			return sounded, err
		}
	}
}

// readTitle reads up to the samples. It gives "artist - title", as stations do.
func readTitle(au io.Reader) string {
	var header [auHeader]byte
	if _, err := io.ReadFull(au, header[:]); err != nil {
		return ""
	}
	annotation := io.LimitReader(au, int64(binary.BigEndian.Uint32(header[4:]))-auHeader)
	text, _ := io.ReadAll(io.LimitReader(annotation, maxTags))
	_, _ = io.Copy(io.Discard, annotation)
	tags := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, "=")
		tags[strings.ToLower(name)] = tidy(value)
	}
	if tags["title"] == "" {
		return ""
	}
	return tidy(tags["artist"] + " - " + tags["title"])
}

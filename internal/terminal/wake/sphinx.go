package wake

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/internal/platform/child"
	"comstar/internal/platform/hint"
)

const (
	program = "pocketsphinx_continuous"
	// libraries finds BLAS and LAPACK in the image, which is built without Debian's alternatives.
	libraries = "LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack"
	// lifeFrames ends each child long before its 32-bit count of samples would overflow.
	lifeFrames = int64(6 * time.Hour / audio.FrameTime)
	// pipeFrames is more than a pipe holds, so a child that has taken them is reading.
	pipeFrames = 110
)

var errDue = errors.New("the child is due to be replaced")

// startSphinx may leave a file in spare, which must last as long as the child.
func (s Spotter) startSphinx(ctx context.Context, spare string) (*child.Process, error) {
	if _, err := exec.LookPath(program); err != nil {
		return nil, hint.Add(fmt.Errorf("there is no wake word, since %s is missing", program),
			"install the packages pocketsphinx and pocketsphinx-en-us")
	}
	words, err := s.Config.dictionary()
	if err != nil {
		return nil, err
	}
	path, err := writeDictionary(s.Dir, words)
	if err != nil && os.Mkdir(spare, 0o700) == nil {
		path, err = writeDictionary(spare, words)
	}
	if err != nil {
		return nil, hint.Add(fmt.Errorf("write the wake word's dictionary: %w", err), "check the disk")
	}
	threshold := math.Pow(10, -40*cmp.Or(s.Config.Sensitivity, defaultSensitivity))
	return child.Start(ctx, child.Config{Env: []string{libraries}, Command: []string{
		program, "-infile", "/dev/stdin", "-hmm", modelDir + "en-us", "-dict", path, "-time", "yes",
		"-keyphrase", strings.Join(s.Config.words(), " "), "-kws_threshold", fmt.Sprintf("%.3g", threshold),
		"-vad_postspeech", "30", // it reports only at a pause, of this many hundredths of a second
	}})
}

func writeDictionary(dir string, words []byte) (path string, _ error) {
	path = filepath.Join(dir, "wake.dict")
	if old, _ := os.ReadFile(path); bytes.Equal(old, words) {
		return path, nil
	}
	return path, os.WriteFile(path, words, 0o600)
}

// runSphinx returns nil when the child is due to be replaced.
func (s Spotter) runSphinx(ctx context.Context) error {
	spare := "/dev/shm/comstar-wake-" + rand.Text() // in memory, for when the disk is full
	defer os.RemoveAll(spare)
	process, err := s.startSphinx(ctx, spare)
	if err != nil {
		return err
	}
	defer process.Stop()
	ctx, cancel := context.WithCancel(ctx)
	var fed frameMap
	var reading sync.WaitGroup
	reading.Go(func() {
		defer cancel()
		for lines := bufio.NewScanner(process.Stdout); lines.Scan(); {
			if after, ok := fed.after(wordEnd(lines.Text())); ok {
				s.Heard(after)
			}
		}
	})
	err = s.feed(ctx, process.Stop, func(index int64, pcm []byte) error {
		count := fed.add(index)
		_, err := process.Stdin.Write(pcm)
		if err == nil && count == pipeFrames {
			s.State(nil)
		} else if err == nil && count == lifeFrames {
			return errDue
		}
		return err
	})
	_ = process.Stdin.Close() // it reports what it still holds, and exits
	defer time.AfterFunc(stuckAfter, process.Stop).Stop()
	reading.Wait()
	if errors.Is(err, errDue) {
		return nil
	}
	return fmt.Errorf("the wake word's engine stopped, and will be started again: %w", process.Lost())
}

// wordEnd reads a line "PHRASE START END SCORE" as a count of frames. Any other line is -1.
func wordEnd(line string) int64 {
	fields := strings.Fields(line)
	if len(fields) < 4 || !strings.Contains(fields[len(fields)-2], ".") {
		return -1
	}
	seconds, err := strconv.ParseFloat(fields[len(fields)-2], 64)
	if err != nil {
		return -1
	}
	return int64(seconds / audio.FrameTime.Seconds())
}

// A frameMap turns the child's time, which skips what it was not fed, into the microphone's.
type frameMap struct {
	count   atomic.Int64
	indexes [1024]atomic.Int64
}

func (l *frameMap) add(index int64) (count int64) {
	l.indexes[l.count.Load()%int64(len(l.indexes))].Store(index)
	return l.count.Add(1)
}

func (l *frameMap) after(end int64) (index int64, ok bool) {
	count, size := l.count.Load(), int64(len(l.indexes))
	end = min(end, count-1)
	if end < 0 || count-end >= size {
		return 0, false
	}
	return l.indexes[end%size].Load() + 1, true
}

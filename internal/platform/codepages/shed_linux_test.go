//go:build cgo

package codepages

import (
	"bytes"
	"encoding/binary"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The loader's own code is the subject: it has run at start-up, and little of it runs afterwards.
func TestStartUpsPagesGoAndComeBackTheSame(t *testing.T) {
	loader := regexp.MustCompile(`(?m)^(\w+)-(\w+) r-xp .*/ld-.*$`).FindSubmatch(must.Get(os.ReadFile("/proc/self/maps")))
	from, to := must.Get(strconv.ParseInt(string(loader[1]), 16, 64)), must.Get(strconv.ParseInt(string(loader[2]), 16, 64))
	read := func(file string, from, to int64) []byte {
		f, data := must.Get(os.Open(file)), make([]byte, to-from)
		defer f.Close()
		must.Get(f.ReadAt(data, from))
		return data
	}
	resident := func() (pages uint64) {
		const entry, presentBit = 8, 63
		size := int64(os.Getpagesize())
		for page := range slices.Chunk(read("/proc/self/pagemap", from/size*entry, to/size*entry), entry) {
			pages += binary.NativeEndian.Uint64(page) >> presentBit
		}
		return pages
	}
	synctest.Test(t, func(t *testing.T) {
		go Shed(t.Context())
		for _, wait := range []time.Duration{startUp, every} {
			code, all := read("/proc/self/mem", from, to), resident()
			time.Sleep(wait)
			synctest.Wait()
			if left := resident(); left >= all {
				t.Errorf("after %v, %d of %d pages are left", wait, left, all)
			}
			if !bytes.Equal(code, read("/proc/self/mem", from, to)) {
				t.Error("the code has changed")
			}
		}
	})
}

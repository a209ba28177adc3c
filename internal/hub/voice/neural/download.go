package neural

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"comstar/internal/platform/hint"
)

const (
	stallLimit  = 5 * time.Minute // a mirror may fetch a whole file before it answers
	reportEvery = 3 * time.Second
	megabyte    = 1e6
)

// download completes the file at target, whatever an earlier run left of it.
func (s Setup) download(ctx context.Context, f file, target string) error {
	out, err := os.OpenFile(target, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := s.fetchRest(ctx, f, out); err != nil {
		return hint.Add(fmt.Errorf("download %s: %w", f.path, err), "check the network and the disk, and run this again to carry on")
	}
	sum := sha256.New()
	if len(f.hash) == 2*md5.Size {
		sum = md5.New()
	}
	if _, err := io.Copy(sum, io.NewSectionReader(out, 0, f.size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.hash {
		wrong := hint.New("download "+f.path+": it does not have the pinned hash", "run this again, and check any proxy or HF_ENDPOINT")
		return errors.Join(wrong, out.Truncate(0))
	}
	return nil
}

func (s Setup) fetchRest(ctx context.Context, f file, out *os.File) error {
	have, err := out.Seek(0, io.SeekEnd)
	if err != nil || have >= f.size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing came for %s", stallLimit)) })
	defer stall.Stop()
	response, err := s.Source.get(ctx, f, have)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK { // it has ignored the range
		have = 0
		err = out.Truncate(0)
	}
	for reported := time.Now(); err == nil && have < f.size; {
		var copied int64
		copied, err = io.CopyN(out, response.Body, min(f.size-have, 256<<10))
		have += copied
		stall.Reset(stallLimit)
		if time.Since(reported) > reportEvery {
			s.Report("  %s: %.0f of %.0f MB", path.Base(f.path), float64(have)/megabyte, float64(f.size)/megabyte)
			reported = time.Now()
		}
	}
	return err
}

// get's errors quote no URL, since a mirror's may hold a password.
func (s Source) get(ctx context.Context, f file, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/"+f.path, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is not a URL")
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s answered %d %s", request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response, nil
}

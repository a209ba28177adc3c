package picture

import (
	"bytes"
	"context"
	"errors"
	"image"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"

	"comstar/internal/dev/phototest"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "work" {
		_ = Work(context.Background(), os.Stdin, os.Stdout)
		return
	}
	goleak.VerifyTestMain(m)
}

// newScaler runs this program as the worker, unless it is given another.
func newScaler(t *testing.T, command ...string) *Scaler {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if command == nil {
		command = []string{self, "work"}
	}
	return NewScaler(command, func() []string { return nil })
}

func wantFault(t *testing.T, err error, code tool.Code, words string) {
	t.Helper()
	if fault, ok := errors.AsType[*tool.Fault](err); !ok || fault.Code != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s and %q", err, code, words)
	}
}

func TestAWorkerScalesAPhoto(t *testing.T) {
	out, err := newScaler(t).Scale(t.Context(), bytes.NewReader(phototest.Portrait(t, 160, 120)), small)
	if img, _, _ := image.Decode(bytes.NewReader(out)); err != nil || !phototest.Upright(img, img.Bounds()) {
		t.Errorf("it is not upright: %v", err)
	}
}

func TestAFileAtAndOverItsLimit(t *testing.T) {
	file, scaler := make([]byte, MaxFile+1), newScaler(t, "sh", "-c", "cat >/dev/null; echo {}")
	if _, err := scaler.Scale(t.Context(), bytes.NewReader(file[:MaxFile]), small); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := scaler.Scale(t.Context(), bytes.NewReader(file), small)
	wantFault(t, err, tool.InvalidParams, "over 64 MiB")
}

func TestEachFailureIsToldApartAndLeavesNothing(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	_, err := newScaler(t, "sh", "-c", "exit 3").Scale(t.Context(), bytes.NewReader(make([]byte, 1<<20)), small)
	wantFault(t, err, tool.Unavailable, "exit status 3")
	if _, err := newScaler(t, "cat").Scale(t.Context(), iotest.ErrReader(io.ErrNoProgress), small); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("a broken source: %v", err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	if err := Work(t.Context(), strings.NewReader("{}\nhalf a file"), io.Discard); err == nil {
		t.Error("a worker went on with no go-ahead")
	}
}

func TestTheNinthPictureIsRefusedAndTheRestCanBeCancelled(t *testing.T) {
	scaler := newScaler(t, "sh", "-c", "cat >/dev/null")
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range maxOpen {
		source, sender := io.Pipe()
		calls.Go(func() {
			_, err := scaler.Scale(ctx, source, small)
			wantFault(t, err, tool.Timeout, "in time")
		})
		_, _ = sender.Write([]byte{0})
		context.AfterFunc(ctx, func() { _ = sender.Close() })
	}
	_, err := scaler.Scale(ctx, strings.NewReader(""), small)
	wantFault(t, err, tool.Unavailable, "already reading 8")
	cancel()
	calls.Wait()
}

func TestAGuestsSkillCannotNameAURL(t *testing.T) {
	_, err := Cards{}.Show(t.Context(), tool.Call{Caller: caller.Caller{Guest: true}, Arguments: []byte(`{"image":"http://127.0.0.1/a.jpg"}`)})
	wantFault(t, err, tool.PermissionDenied, "guest")
}

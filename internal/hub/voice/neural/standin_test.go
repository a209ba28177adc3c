package neural

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"comstar/internal/platform/wyoming"
)

// TestMain lets this program stand in for Python. `make interop` runs the real engines.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "-I" {
		if err := python(os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m)
}

func python(args []string) error {
	switch filepath.Base(args[0]) + " " + args[1] {
	case "-m venv":
		self, _ := os.Executable()
		_ = os.Mkdir(filepath.Join(args[2], "bin"), 0o700)
		return os.Symlink(self, filepath.Join(args[2], "bin", "python"))
	case "-m pip":
		fmt.Println("Collecting numpy==1 (from -r requirements.txt)")
	case "convert.py " + args[1]:
		return os.Link(filepath.Join(args[1], "model.safetensors"), filepath.Join(args[2], "weights"))
	case "hear.py " + args[1]:
		return serve(filepath.Join(args[1], "weights"))
	case "say.py " + args[1]:
		return serve(filepath.Join(args[1], "voice.onnx"))
	}
	return nil
}

// serve obeys the text of each event, and otherwise answers with its model.
func serve(file string) error {
	model, err := os.ReadFile(file)
	if err != nil || string(model) == "corrupt" {
		return fmt.Errorf("the model does not load")
	}
	conn := wyoming.NewConn(context.Background(), struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	for event, err := conn.Read(); err == nil; event, err = conn.Read() {
		order, object, _ := strings.Cut(event.Data.Text, " ")
		var failure error
		switch order {
		case "crash":
			return fmt.Errorf("choked on %s", object)
		case "hang":
			_, _ = io.Copy(io.Discard, os.Stdin)
		case "flood":
			for conn.Write(wyoming.Event{Type: "audio-chunk", Payload: make([]byte, 1<<20)}) == nil {
			}
		case "read":
			_, failure = os.ReadFile(object)
		case "write":
			failure = os.WriteFile(object, nil, 0o600)
		case "dial":
			network, address, _ := strings.Cut(object, " ")
			_, failure = net.Dial(network, address)
		}
		text := string(model) + object
		if failure != nil {
			text = failure.Error()
		}
		_ = conn.Write(wyoming.Event{Type: "transcript", Data: wyoming.Data{Text: text}})
	}
	os.Exit(0)
	return nil
}

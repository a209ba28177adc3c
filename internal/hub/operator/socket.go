// Package operator carries commands to the running hub through a socket in its
// data folder, so that file permissions are the operator's login.
package operator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/sandbox"
)

const socketName = "hub.sock"

// ErrNoHub means that a command was not sent.
var ErrNoHub = errors.New("no hub is running")

// atSocket calls use with a path to the socket that fits the kernel's limit of
// about 100 bytes, however deep the folder lies.
func atSocket[T any](dir string, use func(path string) (T, error)) (none T, _ error) {
	path := filepath.Join(dir, socketName)
	if len(path) < 100 || runtime.GOOS != "linux" {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return none, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName))
}

// Listen opens the socket. The caller holds the folder's lock, so any socket there is stale.
// A hosted child runs as the hub's user, but may not use it.
func Listen(dir string) (net.Listener, error) {
	listener, err := atSocket(dir, func(path string) (net.Listener, error) {
		_ = os.Remove(path)
		listener, err := machine.Listen("unix", path)
		socket, isSocket := listener.(*net.UnixListener)
		if !isSocket {
			return listener, err
		}
		socket.SetUnlinkOnClose(false) // path may by then lead elsewhere
		return sandbox.RefuseConfined(socket), os.Chmod(path, 0o660)
	})
	if err != nil {
		return nil, fmt.Errorf("open the operator's socket in %s: %w", dir, err)
	}
	return listener, nil
}

// A Command is one thing that the operator can ask of the hub. One that gains an argument
// takes a new name, so that a hub still running the older release refuses it, and does not ignore that.
type Command[In, Out any] string

// None stands for no argument or no result.
type None struct{}

// Handle serves the command.
func (c Command[In, Out]) Handle(mux *http.ServeMux, run func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST /"+string(c), func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = run(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(out)
	})
}

// Send asks the hub that runs on the data folder dir.
func (c Command[In, Out]) Send(ctx context.Context, dir string, in In) (out Out, _ error) {
	conn, err := atSocket(dir, func(path string) (net.Conn, error) { return machine.Dialer(0)(ctx, "unix", path) })
	if errors.Is(err, fs.ErrPermission) {
		return out, hint.New("you may not operate the hub in "+dir, "run this as its user, or join its group")
	} else if err != nil {
		return out, hint.Add(fmt.Errorf("%w on %s", ErrNoHub, dir), "start one with `comstar serve`, or name its folder with --data")
	}
	defer conn.Close()
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://hub/"+string(c), bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return out, fmt.Errorf("the hub gave no answer, so this may or may not have happened: %w", err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		if err := json.NewDecoder(response.Body).Decode(&out); err != nil {
			return out, fmt.Errorf("the hub did this, but its answer could not be read: %w", err)
		}
		return out, nil
	case http.StatusNotFound:
		return out, hint.New("the running hub is older than this command", "restart it")
	}
	text, _ := io.ReadAll(response.Body)
	return out, errors.New(strings.TrimSpace(string(text)))
}

// Command demo is `make demo`: the real hub and bridge, paired on loopback, with
// a few MCP calls, and the console open.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func main() {
	bin := flag.String("bin", "bin", "the folder that holds comstar and comstar-bridge")
	once := flag.Bool("once", false, "exit after the calls")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGTERM), 0, 0, 0) // end with a make that is killed
	err := run(ctx, *bin, *once, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && (*once || !interrupted) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, bin string, once bool, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "comstar-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	feederURL, stopFeeder, err := serveFeeder()
	if err != nil {
		return err
	}
	defer stopFeeder()
	h := &home{bin: bin, dir: dir, out: out}
	defer h.close()
	if err := h.open(ctx, feederURL); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.restoreVolume()) }()

	agent, err := connect(ctx, h.mcpURL, h.token)
	if err != nil {
		return err
	}
	defer agent.Close()
	if err := agent.tour(ctx, out); err != nil {
		return err
	}
	if err := h.checkConsole(ctx); err != nil || once {
		return err
	}
	link, err := h.operate(ctx, "console")
	if err != nil {
		return err
	}
	programs, err := filepath.Abs(bin)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, invitation, h.mcpURL, h.token, programs, h.data(), filepath.Join(dir, "second-terminal"), link)
	if err := h.openBrowser(ctx); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-h.hub.exited:
		return h.hub.failure("stopped")
	case <-h.bridge.exited:
		return h.bridge.failure("stopped")
	}
}

const invitation = `
Paste this into an MCP client. The token lasts until the demo ends.

{
  "mcpServers": {
    "comstar": {
      "type": "http",
      "url": %q,
      "headers": {"Authorization": "Bearer %s"}
    }
  }
}

In another shell, run this first. Then try "comstar doctor", or paste the console's lines that add a room.

  export PATH=%q:"$PATH" COMSTAR_DATA=%q COMSTAR_BRIDGE_DATA=%q

With a microphone, say "okay nabu", and after the tone, "turn off the kitchen lights".

Open the console, where the feeder's operation waits to be settled:

  %s

Ctrl-C stops everything.
`

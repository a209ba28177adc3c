// Command demo is `make demo`: the real hub and bridge, paired on loopback, with
// a few MCP calls and a page that shows the terminal's screen.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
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
	h := &home{bin: bin, dir: dir, out: out}
	defer h.close()
	if err := h.open(ctx); err != nil {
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
	page, err := servePage(h, agent)
	if err != nil {
		return err
	}
	defer page.close()
	if err := page.checkScreen(ctx); err != nil || once {
		return err
	}

	fmt.Fprintf(out, invitation, h.mcpURL, h.token, page.url)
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

See the terminal's screen, live: %s
With a microphone, say "hey comstar", and after the tone, "turn off the kitchen lights".
Ctrl-C stops everything.
`

// Command demo is `make demo`: the real hub and bridge, paired on loopback, with
// a few MCP calls, the console open, and a show of the everyday jobs.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type options struct {
	bin         string
	once, brief bool
}

func main() {
	var o options
	flag.StringVar(&o.bin, "bin", "bin", "the folder that holds comstar and comstar-bridge")
	flag.BoolVar(&o.once, "once", false, "exit after the calls and the show")
	flag.BoolVar(&o.brief, "brief", false, "exit after the calls, with no show")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGTERM), 0, 0, 0) // end with a make that is killed
	err := run(ctx, o, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && (o.once || o.brief || !interrupted) {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "comstar-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	site, stopSite, err := serveSite()
	if err != nil {
		return err
	}
	defer stopSite()
	h := &home{bin: o.bin, dir: dir, site: site, out: out}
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
	if err := h.checkConsole(ctx); err != nil || o.brief {
		return err
	}
	if o.once {
		return show{h, agent, time.Second}.run(ctx)
	}
	link, err := h.operate(ctx, "console")
	if err != nil {
		return err
	}
	programs, err := filepath.Abs(o.bin)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, invitation, h.mcpURL, h.token, programs, h.data(), filepath.Join(dir, "second-terminal"), link)
	if err := h.openBrowser(ctx); err != nil {
		return err
	}
	again := enterKey()
	for {
		// The user's own calls, such as sleep_enter, can spoil a show. That must not end the demo.
		if err := (show{h, agent, 5 * time.Second}).run(ctx); err != nil && ctx.Err() == nil {
			fmt.Fprintln(out, "\nThe show stopped:", err)
		}
		if ctx.Err() != nil {
			return nil
		}
		fmt.Fprint(out, "\nEnter runs the show again, and Ctrl-C stops everything.\n")
		select {
		case <-again:
		case <-ctx.Done():
			return nil
		case <-h.hub.exited:
			return h.hub.failure("stopped")
		case <-h.bridge.exited:
			return h.bridge.failure("stopped")
		}
	}
}

// enterKey gives a value for each line that is typed while someone is receiving.
func enterKey() <-chan struct{} {
	signal.Ignore(syscall.SIGTTIN) // or reading would suspend a demo in the background
	pressed := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			select {
			case pressed <- struct{}{}:
			default:
			}
		}
	}()
	return pressed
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

With a microphone, say "okay nabu", and after the tone, "turn off the kitchen lights" or "play the radio".

Open the console to watch the kitchen's screen. The feeder's operation waits there to be settled.

  %s
`

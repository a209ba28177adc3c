package ctl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/cli"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
	"comstar/tunnel"
)

// writeCard runs `comstar card --wifi Home`, and returns the network that the card then holds.
func writeCard(ctx context.Context, dir string, in io.Reader) (card.WiFi, error) {
	ticket, _ := tunnel.Ticket{Hub: make([]byte, 32), Addresses: []string{"127.0.0.1:8771"}}.Encode()
	command := Card{Dir: dir, Ticket: ticket, WiFi: "Home"}
	if err := command.Write(&cli.Env{Ctx: ctx, In: in, Err: io.Discard}); err != nil {
		return card.WiFi{}, err
	}
	var report yamlfile.Report
	file, err := os.ReadFile(filepath.Join(dir, card.FileName))
	return card.Parse(card.FileName, file, &report).WiFi, errors.Join(err, report.Err())
}

func TestAPipedWiFiPassword(t *testing.T) {
	for piped, want := range map[string]string{" correct #horse": " correct #horse", "\uFEFFcorrect horse\r\nmore": "correct horse", "\n": ""} {
		if wifi, err := writeCard(t.Context(), t.TempDir(), strings.NewReader(piped)); err != nil || wifi.Password != want || wifi.Open != (want == "") {
			t.Errorf("%q gave %q, open %t, %v", piped, wifi.Password, wifi.Open, err)
		}
	}
	if _, err := writeCard(t.Context(), t.TempDir(), strings.NewReader("")); err == nil || !strings.Contains(err.Error(), "no Wi-Fi password came") {
		t.Errorf("no input gave %v", err)
	}
}

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(keyboard.Close(), terminal.Close()) })
	return keyboard, terminal
}

func TestATypedWiFiPasswordIsNotEchoed(t *testing.T) {
	for _, interrupted := range []bool{false, true} {
		keyboard, terminal := openTerminal(t)
		echoes := func() bool {
			state, err := unix.IoctlGetTermios(int(keyboard.Fd()), unix.TCGETS)
			return err == nil && state.Lflag&unix.ECHO != 0
		}
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		var wifi card.WiFi
		dir, ended := t.TempDir(), make(chan error, 1)
		go func() {
			var err error
			wifi, err = writeCard(ctx, dir, terminal)
			ended <- err
		}()
		wait.For(t, "the echo to stop", func() bool { return !echoes() })
		if interrupted {
			interrupt()
		} else if _, err := keyboard.WriteString("correct horse\r"); err != nil {
			t.Fatal(err)
		}
		if err := <-ended; (err != nil) != interrupted || (wifi.Password == "correct horse") == interrupted || !echoes() {
			t.Errorf("interrupted %t: got %q, %v; the echo is back: %t", interrupted, wifi.Password, err, echoes())
		}
	}
}

//go:build image

package image

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// patience allows for emulation on a busy machine.
const patience = 6 * time.Minute

// hubAddress is all that the guest can reach.
const hubAddress = "10.0.2.100:8771"

// A machine is one run of QEMU, from power on to power cut.
type machine struct {
	t        *testing.T
	dir      string
	began    time.Time
	qemu     *exec.Cmd
	exited   chan struct{}
	keyboard io.Writer
	monitor  net.Conn
	replies  *json.Decoder
	commands int
}

// bootVirt starts QEMU's own board with a screen, a sound card and a watchdog.
// Network holds options of -netdev, and more any other arguments of QEMU.
func bootVirt(t *testing.T, c card, network string, more ...string) *machine {
	dir := t.TempDir()
	board := []string{
		"-M", "virt", "-cpu", "cortex-a53", "-smp", "2", "-m", "512", "-serial", "stdio",
		"-netdev", "user,id=net,restrict=on" + network, "-device", "virtio-net-pci,netdev=net,romfile=",
		"-device", "virtio-gpu-pci,xres=800,yres=480", "-device", "virtio-rng-pci",
		"-device", "i6300esb", "-action", "watchdog=none", // an emulated guest can starve for 14 s
		"-audiodev", "wav,id=sound,path=" + filepath.Join(dir, "sound.wav"), "-device", "intel-hda", "-device", "hda-output,audiodev=sound",
	}
	disk := []string{"-drive", "if=virtio,format=raw,file=" + c.path}
	if c.usb {
		disk = []string{"-drive", "if=none,id=stick,format=raw,file=" + c.path, "-device", "qemu-xhci", "-device", "usb-storage,drive=stick"}
	}
	drive := c.bootFiles()
	if c.tryboot { // the firmware then reads this file in place of the other
		must.Succeed(t, os.Rename(filepath.Join(drive, "tryboot.txt"), filepath.Join(drive, "config.txt")))
	}
	return boot(t, dir, drive, "ttyAMA0", "", slices.Concat(board, disk, more)...)
}

// routeTo turns off the delay of small writes, which would slow a transfer tenfold. QEMU takes a comma doubled.
func routeTo(hub *rig.Hub) string {
	return fmt.Sprintf(",guestfwd=tcp:%s-cmd:socat -lf /dev/null -b 65536 FD:0,,nodelay TCP:%s,,nodelay", hubAddress, hub.Tunnel)
}

// boot starts what is in a copy of the boot drive, and adds a root shell on the serial port to the card's command line.
func boot(t *testing.T, dir, drive, serial, extra string, args ...string) *machine {
	files := firmware(t, drive)
	line := regexp.MustCompile(`console=\S+`).ReplaceAllString(strings.TrimSpace(files.cmdline), "console="+serial)
	line += " norandmaps nokaslr mitigations=off cryptomgr.notests" // these spare the emulator work
	line += " TERM=dumb systemd.show_status=1 systemd.status_unit_format=name systemd.debug_shell=" + serial + " " + extra
	m := &machine{t: t, dir: dir, began: time.Now(), exited: make(chan struct{})}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	defer listener.Close()
	console, err := os.Create(filepath.Join(dir, "console"))
	must.Succeed(t, err)
	defer console.Close()
	m.qemu = rig.Command(t, nil, "qemu-system-aarch64", append(args, "-nodefaults", "-display", "none", "-no-reboot",
		"-kernel", files.kernel, "-initrd", files.initramfs, "-append", line,
		"-qmp", "tcp:"+listener.Addr().String())...)
	m.qemu.Stdout, m.qemu.Stderr = console, console
	m.keyboard, err = m.qemu.StdinPipe()
	must.Succeed(t, err)
	must.Succeed(t, m.qemu.Start())
	go func() {
		_ = m.qemu.Wait()
		close(m.exited)
	}()
	t.Cleanup(m.finish)

	must.Succeed(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(wait.Patience)))
	m.monitor, err = listener.Accept()
	must.Succeed(t, err)
	m.replies = json.NewDecoder(m.monitor)
	m.ask("qmp_capabilities", "{}", new(struct{}))
	return m
}

func (m *machine) finish() {
	if m.t.Failed() && m.running() {
		_, _ = io.WriteString(m.keyboard, "\njournalctl --no-pager -n 120 -o short-monotonic; echo journal''-ends\n")
		for end := time.Now().Add(wait.Patience); !m.said("journal-ends") && time.Now().Before(end); {
			time.Sleep(100 * time.Millisecond)
		}
		m.t.Logf("the console ends:\n%s", m.tail())
	}
	m.cut()
	if m.monitor != nil {
		_ = m.monitor.Close()
	}
}

// cut is the power cut. The guest's caches are lost; what it handed to the disk is not.
func (m *machine) cut() {
	_ = m.qemu.Process.Kill()
	<-m.exited
}

func (m *machine) running() bool {
	select {
	case <-m.exited:
		return false
	default:
		return true
	}
}

func (m *machine) console() string {
	return regexp.MustCompile(`\r|\x1b\[[0-9;?]*[a-zA-Z]`).ReplaceAllString(readFile(m.t, m.dir, "console"), "")
}

func (m *machine) tail() string {
	text := m.console()
	return text[max(0, len(text)-16000):]
}

func (m *machine) said(words string) bool { return strings.Contains(m.console(), words) }

// await tries the condition at this interval until it holds.
func (m *machine) await(what string, interval time.Duration, condition func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(interval) {
		if !m.running() {
			m.t.Fatalf("QEMU ended before %s:\n%s", what, m.tail())
		}
		if time.Now().After(deadline) {
			m.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (m *machine) awaitConsole(words string) {
	m.t.Helper()
	m.await(words, 100*time.Millisecond, func() bool { return m.said(words) })
}

func (m *machine) awaitBoot() {
	m.t.Helper()
	m.awaitConsole("Reached target multi-user.target")
}

// shell runs one line in the booted guest, and requires success.
func (m *machine) shell(line string) string {
	m.t.Helper()
	m.commands++
	_, err := fmt.Fprintf(m.keyboard, "out=$(set -eo pipefail; exec 2>&1; %s); printf '<%%s>%%s</%%s %%s>\\n' %d \"$out\" %[2]d $?\n", line, m.commands)
	must.Succeed(m.t, err)
	answer := regexp.MustCompile(fmt.Sprintf(`(?s)<%d>(.*)</%[1]d (\d+)>`, m.commands))
	var match []string
	m.await("the end of "+line, 100*time.Millisecond, func() bool {
		match = answer.FindStringSubmatch(m.console())
		return match != nil
	})
	if match[2] != "0" {
		m.t.Fatalf("%s: status %s\n%s", line, match[2], match[1])
	}
	return match[1]
}

// expect requires that a line's output matches the pattern, whole.
func (m *machine) expect(line, pattern string) {
	m.t.Helper()
	if got := m.shell(line); !regexp.MustCompile(`\A(?:` + pattern + `)\z`).MatchString(got) {
		m.t.Errorf("%s gives %q, want %s", line, got, pattern)
	}
}

// ask sends QEMU's monitor a command.
func (m *machine) ask(command, arguments string, into any) {
	m.t.Helper()
	must.Succeed(m.t, m.monitor.SetDeadline(time.Now().Add(patience)))
	_, err := fmt.Fprintf(m.monitor, `{"execute":%q,"arguments":%s}`, command, arguments)
	must.Succeed(m.t, err)
	for {
		var reply struct{ Return, Error json.RawMessage }
		must.Succeed(m.t, m.replies.Decode(&reply))
		if reply.Error != nil {
			m.t.Fatalf("%s: %s", command, reply.Error)
		}
		if reply.Return != nil { // not a greeting or an event
			must.Succeed(m.t, json.Unmarshal(reply.Return, into))
			return
		}
	}
}

// A usage is what the guest has handed to its disk.
type usage struct {
	Writes int   `json:"wr_operations"`
	Bytes  int64 `json:"wr_bytes"`
}

func (m *machine) usage() (total usage) {
	var disks []struct{ Stats usage }
	m.ask("query-blockstats", "{}", &disks)
	for _, disk := range disks {
		total.Writes += disk.Stats.Writes
		total.Bytes += disk.Stats.Bytes
	}
	return total
}

func (m *machine) writes() int    { return m.usage().Writes }
func (m *machine) written() int64 { return m.usage().Bytes }

// awaitExit waits for the guest to restart, which ends QEMU.
func (m *machine) awaitExit() {
	m.t.Helper()
	select {
	case <-m.exited:
	case <-time.After(2 * patience):
		m.t.Fatal("it did not restart")
	}
}

func (m *machine) age() time.Duration { return time.Since(m.began).Round(time.Second) }

func (m *machine) number(line string) int64 {
	m.t.Helper()
	n, err := strconv.ParseInt(m.shell(line), 10, 64)
	must.Succeed(m.t, err)
	return n
}

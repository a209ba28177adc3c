//go:build linux

// Command bench measures comstar beside the other ways to reach a terminal, and
// prints the table in docs/performance.md. Run it with `make bench`.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// nobody is who root becomes in the namespace, where sshd would otherwise want folders under /run.
const nobody = 65534

type bench struct {
	self, tools string
	table       []string
	missed      int
}

func main() {
	log.SetFlags(0)
	bin := flag.String("bin", "bin", "the folder of the two programs")
	rows := flag.String("rows", "calls,journal,scale,start,bulk,shaped,silence,sound,screen,memory,fleet", "what to measure")
	role := flag.String("role", "", "the part that a child of the run plays")
	flag.Parse()
	self := must(os.Executable())
	switch *role {
	case "":
		isolate(self)
	case "stdio", "http":
		servePlain(*role, flag.Arg(0))
	case "terminals":
		runTerminals(kind(flag.Arg(0)))
	case "measure":
		raiseLoopback()
		check(os.Setenv("COMSTAR_TEST_BIN", must(filepath.Abs(*bin))))
		(&bench{self: self, tools: filepath.Dir(self)}).measure(strings.Split(*rows, ","))
	}
}

// measure runs under the testing package, which the rigs report to.
func (b *bench) measure(rows []string) {
	known := map[string]func(*testing.T){
		"calls": b.calls, "start": b.start, "bulk": b.bulk, "shaped": b.shaped, "silence": b.silence,
		"sound": b.sound, "screen": b.screen, "memory": b.memory, "fleet": b.fleet, "journal": b.journal, "scale": b.scale,
	}
	if i := slices.IndexFunc(rows, func(row string) bool { return known[row] == nil }); i >= 0 {
		log.Fatalf("there is no row %q; choose from %s", rows[i], flag.Lookup("rows").DefValue)
	}
	out := os.Stdout
	os.Stdout = os.Stderr // so that the table stands alone
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "bench", F: func(t *testing.T) {
		before := look()
		for _, row := range rows {
			log.Println("Measuring", row)
			if !t.Run(row, known[row]) {
				b.row(row, "the measurement failed", "", "FAILED")
			}
		}
		b.print(out, before)
		if b.missed > 0 {
			t.Errorf("targets missed: %d; see MISSED in the table", b.missed)
		}
	}}}, nil, nil)
}

func (b *bench) print(out io.Writer, before weather) {
	processor := runtime.GOARCH
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo"))); model != nil {
		processor = string(model[1])
	}
	fmt.Fprintf(out, "\n%s, %d cores, %s; %s.\n\n", processor, runtime.NumCPU(), runtime.Version(), look().since(before))
	fmt.Fprintf(out, "| Measure | Median (least to most) | Target | Verdict |\n| --- | --- | --- | --- |\n%s\n\n", strings.Join(b.table, "\n"))
}

// isolate runs the measurements in a network that has loopback alone, since supergateway listens everywhere.
func isolate(self string) {
	runtime.LockOSThread() // Pdeathsig follows the thread
	cmd := exec.Command(self, append([]string{"-role", "measure"}, os.Args[1:]...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Getuid(), nobody), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Getgid(), nobody), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatalf("make a user and network namespace: %v; run this where they are allowed, or as root", err)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

func raiseLoopback() {
	socket, request := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)), must(unix.NewIfreq("lo"))
	defer unix.Close(socket)
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		log.Fatalf("bring up loopback in the namespace: %v; run this as root", err)
	}
}

// check ends the run: it is for what fails only on a broken machine.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

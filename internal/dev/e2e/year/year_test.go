//go:build year

// Package year runs a hub and three terminals through a household's year, in fake time. See "A year" in docs/status.md.
package year

import (
	"flag"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"comstar/internal/platform/doctor"
	"comstar/internal/platform/machine"
	"comstar/internal/terminal/link"
)

var (
	days    = flag.Int("days", 365, "how many days to run")
	seed    = flag.Uint64("seed", 1, "chooses the troubles and the household's day")
	stretch = flag.Int("stretch", 20, "machine.LinkStretch")
	poll    = flag.Duration("poll", time.Hour, "machine.ShortestPoll")
	spells  = flag.Int("spells", 2, "the most spells of trouble in a day")
	logFile = flag.String("log", "", "a file for the troubles and all that the programs log")
)

const (
	insideVariable = "COMSTAR_YEAR_INSIDE"
	maxMisses      = 40 // that are printed
)

// A house is the programs, their surroundings, and the model that judges them.
type house struct {
	t   *testing.T
	dir string
	log io.Writer
	end time.Time

	network                     *network
	hub, kitchen, bedroom, hall *computer
	plan                        plan
	clock                       hubClock
	authority                   *authority
	updater                     *updater
	token                       string
	people                      sync.WaitGroup

	calls    calls
	routines routines
	timers   timers

	mu     sync.Mutex
	counts map[string]int
	misses int
}

func TestYear(t *testing.T) {
	if os.Getenv(insideVariable) == "" {
		runInNamespaces(t)
		return
	}
	h := &house{dir: t.TempDir(), log: io.Discard, counts: map[string]int{}}
	if *logFile != "" {
		file, err := os.Create(*logFile)
		must(err)
		defer file.Close()
		h.log = file
	}
	debug.SetGCPercent(800) // the heap is small, and collected before each reading
	letTimePassUnderLocks()
	synctest.Test(t, h.live)
}

// runInNamespaces runs the test again where it can mount disks, and has no network.
func runInNamespaces(t *testing.T) {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), insideVariable+"=1", "TZ=Europe/Berlin")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := cmd.Run(); err != nil {
		t.Fatalf("the year, in its own namespaces: %v", err)
	}
	t.Logf("%d days took %s of CPU", *days, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Second))
}

func (h *house) live(t *testing.T) {
	h.t, h.end = t, midnight(*days)
	h.network = newNetwork()
	machine.Now, machine.Listen, machine.Dial = h.clock.now, h.network.listen, h.network.dial
	machine.LinkStretch, machine.ShortestPoll, link.FindHub = time.Duration(*stretch), *poll, h.network.find
	doctor.ClockSynced = func() bool { return false }

	h.install()
	h.plan = h.makePlan()
	h.people.Go(h.makeTrouble)
	h.people.Go(h.renewCertificates)
	h.people.Go(h.hostGuests)
	h.people.Go(h.askTheHall)
	h.people.Go(func() { h.feedOften(h.hub) })
	h.people.Go(func() { h.feedOften(h.kitchen) })
	h.people.Go(h.cook)
	h.people.Go(h.goToBed)
	h.people.Go(h.lookAfter)
	usage := h.measure()
	h.people.Wait()

	h.judgeCalls()
	h.judgeRoutines()
	h.judgeTimers()
	h.judgeUsage(usage)
	for _, what := range slices.Sorted(maps.Keys(h.counts)) {
		fmt.Printf("%7d %s\n", h.counts[what], what)
	}
	if h.misses > 0 {
		t.Errorf("%d misses; LOG=FILE keeps what the programs logged", h.misses)
	}
	for _, c := range h.computers() {
		c.stop()
	}
	h.network.close()
	time.Sleep(time.Hour) // synctest fails if a goroutine outlasts this
}

func (h *house) count(what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts[what]++
}

// miss fails the year, and names the troubles about that time.
func (h *house) miss(at time.Time, format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.misses++; h.misses > maxMisses {
		return
	}
	fmt.Printf("MISS %s: %s\n", stamp(at), fmt.Sprintf(format, args...))
	for _, t := range h.plan {
		if t.overlaps(at.Add(-time.Hour), at.Add(time.Minute)) {
			fmt.Println("    near", t)
		}
	}
}

// dice gives each part of the household a sequence of its own, so that none depends on the order in which goroutines run.
type dice struct{ *rand.Rand }

func diceFor(name string) dice {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return dice{rand.New(rand.NewPCG(*seed, hash.Sum64()))}
}

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// must is for the rig's own failures, after which nothing can be judged.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

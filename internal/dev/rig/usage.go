package rig

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Usage is the processor time that a program has taken, and the memory that it has resident.
type Usage struct {
	CPU time.Duration
	MiB float64
}

// Usage includes the program's running children.
func (p *Process) Usage() Usage {
	usage, err := usageOf(strconv.Itoa(p.PID()))
	check(p.t, err)
	return usage
}

func usageOf(pid string) (Usage, error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return Usage{}, err
	}
	field := func(number int) float64 { // as proc_pid_stat(5) counts them
		value, _ := strconv.ParseFloat(strings.Fields(string(stat))[number-1], 64)
		return value
	}
	usage := Usage{time.Duration(field(14)+field(15)) * 10 * time.Millisecond, field(24) * float64(os.Getpagesize()) / (1 << 20)}
	threads, err := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%s/children", pid, thread.Name()))
		for child := range strings.FieldsSeq(string(children)) {
			more, _ := usageOf(child) // one that has just ended uses nothing
			usage.CPU += more.CPU
			usage.MiB += more.MiB
		}
	}
	return usage, err
}

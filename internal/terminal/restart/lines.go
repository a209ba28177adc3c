package restart

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"comstar/internal/platform/cli"
)

const (
	maxLines, maxLine = 16, 200 // the second in bytes
	maxRead           = 64 << 10
)

// read gives the start of a file, or nothing if it cannot be read.
func read(folder fs.FS, name string) string {
	file, err := folder.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxRead))
	return string(text)
}

func clip(line string) string {
	line = cli.Printable(line[:min(len(line), 2*maxLine)])
	return strings.TrimSpace(strings.ToValidUTF8(line[:min(len(line), maxLine)], ""))
}

var logPrefix = regexp.MustCompile(`^time=(\S{10})T(\S{8})\S* level=(\S+) msg=`)

// logLine shortens a line of slog's. It refuses what a child printed, which may hold anything.
func logLine(text string) (line string, keep bool) {
	start := logPrefix.FindStringSubmatch(text)
	if start == nil || strings.HasPrefix(text[len(start[0]):], "stderr ") {
		return "", false
	}
	return clip(strings.Join(start[1:], " ") + " " + text[len(start[0]):]), true
}

var (
	// The runtime's own words. Any other value given to panic may hold a secret.
	crashReason = regexp.MustCompile(`^(?:panic: (runtime error: .*|assignment to entry in nil map|(?:send on|close of) \w+ channel)` +
		`|fatal error: (.*)|(SIG[A-Z]+: [a-z /-]+))\n`)
	crashFrame = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(\S+\.(?:go|s):\d+)`)
)

// crashLines takes from the Go runtime's report its reason, if that is safe to keep, and the first frames with no arguments.
func crashLines(report string) (reason string, frames []string) {
	const maxFrames = 8
	if match := crashReason.FindStringSubmatch(report); match != nil {
		reason = clip(strings.Join(match[1:], ""))
	}
	_, stacks, _ := strings.Cut(report, "\ngoroutine ")
	first, _, _ := strings.Cut(stacks, "\n\n")
	for _, frame := range crashFrame.FindAllStringSubmatch(first, maxFrames) {
		frames = append(frames, clip("at "+path.Base(frame[1])+" "+path.Base(frame[2])))
	}
	return reason, frames
}

var (
	kernelLine = regexp.MustCompile(`(?m)^(?:<\d+>)?\[ *(\d+)\.\d+\](?:\[ *[TC]\d+\])? (.*)$`)
	// Registers and the command line may hold a secret. The rest would crowd out what matters.
	kernelNoise = regexp.MustCompile(`^(x\d+ ?:|sp :|pstate:|Code:|Kernel command line:|Modules linked in:|Hardware name:|Tainted:` +
		`|SMP: stopping|Kernel Offset:|PHYS_OFFSET:|CPU features:|Memory Limit:|---\[| *(show_stack|dump_stack\w*|dump_backtrace)\+)`)
)

// kernelLines takes a log as dmesg or pstore gives it.
func kernelLines(log string) (lines []string) {
	for _, match := range kernelLine.FindAllStringSubmatch(log, -1) {
		if !kernelNoise.MatchString(match[2]) {
			lines = append(lines, clip("kernel, "+match[1]+" s after boot: "+match[2]))
		}
	}
	return lines
}

const panicWords = "Kernel panic - not syncing: "

// panicLines gives a kernel panic's reason, and the lines around it.
func panicLines(log string) (reason string, lines []string) {
	const after = 6 // the top of its stack
	lines = kernelLines(log)
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, panicWords) })
	if at < 0 {
		return "", lines
	}
	_, reason, _ = strings.Cut(lines[at], panicWords)
	return reason, lines[:min(len(lines), at+1+after)]
}

// join ends the bridge's lines with those of the kernel or the runtime, and leaves room for some of each.
func join(bridge, other []string) []string {
	const leastOfBridge = 4
	other = last(other, maxLines-min(len(bridge), leastOfBridge))
	return last(slices.Concat(bridge, other), maxLines)
}

package restart

import (
	"cmp"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

const (
	crashFile = "crash.txt" // the Go runtime writes it
	endedFile = "ended"     // the unit writes systemd's $SERVICE_RESULT there
)

// bridgeRestart says how a run ended while the system stayed up. Left is the folder with its crashFile and endedFile.
// The end of an update's trial is part of that update, and so is no restart of its own.
func bridgeRestart(before, now run, left fs.FS) (_ restart, happened bool) {
	crash, result := read(left, crashFile), strings.TrimSpace(read(left, endedFile))
	reason, frames := crashLines(crash)
	found := restart{Lines: before.Lines}
	switch {
	case result == "watchdog":
		found.Cause, found.Why = watchdog, "it hung, and systemd's watchdog ended it"
	case strings.HasPrefix(reason, "SIGABRT"):
		found.Cause, found.Why = killed, "it was aborted, by a watchdog or by hand"
	case crash != "":
		found.Cause, found.Why = panicked, "it crashed: "+cmp.Or(reason, "a panic or fatal error, whose words are only in the system's log")
		found.Lines = join(before.Lines, frames)
	case before.Trial:
		return restart{}, false
	case before.Ended == update:
		found.Cause, found.Why = update, "it restarted for an update"
	case before.Ended == orderly && before.Bridge != now.Bridge:
		found.Cause, found.Why = update, "it was updated from "+before.Bridge+" to "+now.Bridge
	case before.Ended == orderly:
		found.Cause, found.Why = orderly, "it was asked to stop"
	case before.Ended != "":
		found.Cause, found.Why = failed, "it ended with an error: "+before.Error
	case result == "timeout":
		found.Cause, found.Why = watchdog, "it took too long to start or stop, and systemd ended it"
	case result == "oom-kill":
		found.Cause, found.Why = memory, "it was killed for lack of memory"
	case now.OOMKills > before.OOMKills: // systemd does not say so under OOMPolicy=continue
		found.Cause, found.Why = memory, "it was killed, most likely for lack of memory: the kernel ended a process for that"
	default:
		found.Cause, found.Why = killed, "it was killed, and nothing says by what"
	}
	if before.Trial {
		found.Why += " (an update on trial)"
	}
	return found, true
}

var oomCounter = regexp.MustCompile(`(?m)^oom_kill (\d+)$`)

// oomKills counts the processes that the kernel has killed for memory since boot.
func oomKills(root fs.FS) int {
	match := oomCounter.FindStringSubmatch(read(root, "proc/vmstat"))
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1])
	return count
}

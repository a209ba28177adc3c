// Command release stands in for a small or faulty bridge. The last line of its own file says what it does.
package main

import (
	"bytes"
	"os"
	"runtime"
	"syscall"
	"time"
)

// An exec from any other thread would lose the signal that ends a bridge with its launcher.
func init() { runtime.LockOSThread() }

func main() {
	self, _ := os.ReadFile("/proc/self/exe")
	switch action := string(self[bytes.LastIndexByte(self, '\n')+1:]); action {
	case "crash":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "reconnect, then crash":
		_, _ = syscall.Write(3, []byte{1})
		os.Exit(4)
	default: // the path of a real bridge, which a file beside it can break
		if _, err := os.Stat(action + ".broken"); err == nil {
			os.Exit(5)
		}
		panic(syscall.Exec(action, os.Args, os.Environ()))
	}
}

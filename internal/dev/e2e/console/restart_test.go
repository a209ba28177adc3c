package console

import (
	"syscall"
	"testing"

	"comstar/internal/dev/rig"
)

func TestARoomSaysWhyItRestarted(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen", rig.Env("RUNTIME_DIRECTORY="+t.TempDir()))
	term.Signal(syscall.SIGSEGV)
	term.Wait()
	term.Start()
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	b.see("#room-kitchen .parts .warning", "it crashed: SIGSEGV")
	b.press("#room-kitchen .parts summary")
	hub.Run("call", "sleep_enter").OK()
	b.see("#sleep-kitchen", "Wake") // so the page has been refreshed
	b.see("#room-kitchen .parts details[open] pre", "bridge ready")
	b.look("restart")
}

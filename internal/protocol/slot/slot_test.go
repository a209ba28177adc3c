package slot_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/slot"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func open(t *testing.T, files map[string]string) (slot.System, error) {
	file := rig.System(t, files)
	return slot.Open(bytes.NewReader(file), int64(len(file)), "5ca1ab1e")
}

func TestChoosingChangesOneLineInPlace(t *testing.T) {
	shipped := read(t, "../../../image/boot/config.txt")
	for _, config := range []string{shipped, "gpu_mem=16\r\n" + strings.ReplaceAll(shipped, "\n", "\r\n")} {
		drive := rig.Files(t, map[string]string{"config.txt": config})
		if got, err := slot.Chosen(drive); got != slot.Flashed || err != nil {
			t.Fatalf("a new card starts %q: %v", got, err)
		}
		for _, want := range []slot.Slot{slot.B, slot.A, slot.A, slot.B} {
			if err := slot.Choose(drive, want); err != nil {
				t.Fatal(err)
			}
			got, _ := slot.Chosen(drive)
			if after := read(t, drive, "config.txt"); got != want || after != strings.Replace(config, "#os_prefix=a", "\nos_prefix="+string(want), 1) {
				t.Fatalf("%q is chosen, want %q:\n%s", got, want, after)
			}
		}
	}
}

func TestATrialLeavesTheChoiceAlone(t *testing.T) {
	const config = "os_prefix=a/\n[pi5]\nos_check=0"
	drive := rig.Files(t, map[string]string{
		"config.txt": config, "cmdline.txt": "\uFEFFcma=64M quiet video=HDMI-A-1:1024x600\r\nignored", "a/vmlinuz": "old", "b/stale": "",
	})
	system, err := open(t, map[string]string{"cmdline.txt": "quiet cma=96M\n", "overlays/README": "x"})
	if err != nil {
		t.Fatal(err)
	}
	if system.Install(drive, slot.Flashed) == nil || system.Install(drive, slot.B) != nil || slot.Try(drive, slot.B, time.Minute) != nil {
		t.Fatal("only a slot can be installed and tried")
	}
	const line = "cma=64M video=HDMI-A-1:1024x600 quiet cma=96M comstar.slot=b comstar.system=5ca1ab1e"
	for name, want := range map[string]string{
		"config.txt": config, "a/vmlinuz": "old", "b/vmlinuz": "kernel", "b/overlays/README": "x",
		"b/cmdline.txt": line + "\n", "b/trial.txt": line + " comstar.trial=60\n",
		"tryboot.txt": config + "\n[all]\nos_prefix=b/\ncmdline=trial.txt\nkernel_watchdog_timeout=120\n",
	} {
		if got := read(t, drive, name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if _, err := os.Stat(filepath.Join(drive, "b/stale")); err == nil {
		t.Error("the slot keeps a file of the system before")
	}
	if got := slot.ParseBoot(read(t, drive, "b/trial.txt")); got != (slot.Boot{Slot: slot.B, System: "5ca1ab1e", Trial: true}) {
		t.Errorf("the trial reads as %+v", got)
	}
}

func TestAdoptingTwiceAddsEachLineOnce(t *testing.T) {
	drive := rig.Files(t, map[string]string{"config.txt": "arm_64bit=1\r\n[pi400]\r\nrotate=2"})
	system, err := open(t, map[string]string{"config.txt": read(t, "../../../image/boot/config.txt")})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []slot.Slot{slot.A, slot.B} {
		if err := system.Adopt(drive); err != nil {
			t.Fatal(err)
		}
		config := read(t, drive, "config.txt")
		got, _ := slot.Chosen(drive)
		if got != want || strings.Count(config, "\ninclude hat.txt\n") != 1 || !strings.Contains(config, "rotate=2\n[all]\n") {
			t.Errorf("%q is chosen, want %q:\n%s", got, want, config)
		}
	}
}

func TestBootFilesThatAreRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"within its folder": {"../config.txt": ""},
		"limit of 38 MiB":   {"vmlinuz": strings.Repeat("0", 38<<20)},
	} {
		if _, err := open(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	file := rig.System(t, nil)
	if _, err := slot.Open(bytes.NewReader(file), int64(len(file)-30), ""); err == nil || !slot.IsSystem(file) || slot.IsSystem(file[:1027]) {
		t.Errorf("a file that is cut short: %v", err)
	}
}

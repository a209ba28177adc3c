//go:build image

package image

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/protocol/health"
)

func TestItSaysWhyItRestarted(t *testing.T) {
	t.Parallel()
	c := flash(t)
	m := bootVirt(t, c, "")
	m.awaitBoot()
	m.losesOnlyItsBridge()

	m.warnInTheKernel("before the power cut")
	m.await("the bridge's lines to reach the card", time.Second, func() bool {
		return strings.Contains(m.shell("sed /restarts/q /data/bridge/restarts.json"), "bridge ready")
	})
	m.shell("sync /data/bridge")
	m.cut()
	m = bootVirt(t, c, "")
	m.awaitBoot()
	m.saysWhy("the system", "it lost power", "bridge ready", "before the power cut")

	m.ask("set-action", `{"reboot":"reset"}`, new(struct{})) // QEMU then keeps its RAM, as a board does
	m.restartBy("echo c >/proc/sysrq-trigger")
	m.saysWhy("the system", "the kernel panicked: sysrq triggered crash", "sysrq: Trigger a crash", "sysrq_handle_crash")

	m.warnInTheKernel("before the hang")
	m.shell("busctl set-property org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager RuntimeWatchdogUSec t 0")
	m.ask("set-action", `{"watchdog":"reset"}`, new(struct{}))
	m.restartBy("echo >/dev/watchdog") // which starts it, and nobody feeds it
	m.saysWhy("the system", "as the watchdog does", "before the hang")

	m.restartBy("mkdir -p /data/system; touch /data/system/restart-for-update; systemctl reboot")
	m.saysWhy("the system", "it restarted for an update")
	m.expect("find /data/system /sys/fs/pstore -name 'restart-for-update' -o -name 'dmesg-*'", "")
	m.expect("cat /run/comstar-last-boot/{mark,asked}", "stopped\nyes")
	m.expect("systemctl is-active comstar-last-boot comstar-warnings", "active\nactive")
}

// losesOnlyItsBridge has the real systemd and the real kernel end it.
func (m *machine) losesOnlyItsBridge() {
	const pid = "$(systemctl show -P MainPID comstar-bridge)"
	endBy := func(line string) {
		before := m.shell("echo " + pid)
		m.shell(line)
		m.await("a new bridge", time.Second, func() bool {
			state := strings.Fields(m.shell("echo " + pid + " $(systemctl show -P ActiveState comstar-bridge)"))
			return state[0] != before && state[1] == "active"
		})
	}
	const dropIn = "/run/systemd/system/comstar-bridge.service.d" // for the second bridge, which is then not waited for so long
	m.shell("mkdir " + dropIn + `; printf '[Service]\nWatchdogSec=30s\n' >` + dropIn + "/test.conf; systemctl daemon-reload")
	endBy("echo 1000 >/proc/" + pid + "/oom_score_adj; echo f >/proc/sysrq-trigger")
	m.saysWhy("the bridge", "for lack of memory", "bridge ready")
	endBy("kill -STOP " + pid)
	m.saysWhy("the bridge", "systemd's watchdog ended it", "bridge ready")
}

func (m *machine) warnInTheKernel(words string) {
	m.await("the kernel's warnings to be followed", time.Second, func() bool {
		return strings.Contains(m.shell("cat /dev/null $(grep -lsx dmesg /proc/[0-9]*/comm | sed s/comm/wchan/) || true"), "devkmsg_read")
	})
	m.shell("echo '<4>" + words + "' >/dev/kmsg")
	m.await("the warning to reach the card", time.Second, func() bool {
		return strings.Contains(m.shell("cat /data/restart/warnings || true"), words)
	})
	m.shell("sync /data/restart")
}

// restartBy returns once the next boot is done.
func (m *machine) restartBy(line string) {
	m.t.Helper()
	from := len(m.console())
	_, err := io.WriteString(m.keyboard, line+"\n")
	must.Succeed(m.t, err)
	awaitAnew := func(words string) {
		m.await(words+" after "+line, 200*time.Millisecond, func() bool { return strings.Contains(m.console()[from:], words) })
	}
	awaitAnew("Welcome to")
	m.ask("set-action", `{"watchdog":"none"}`, new(struct{}))
	awaitAnew("Reached target multi-user.target")
}

func (m *machine) saysWhy(what, why string, lines ...string) {
	m.t.Helper()
	var found []health.Finding
	must.Succeed(m.t, json.Unmarshal([]byte(m.shell("comstar-bridge doctor --json 2>/dev/null || true")), &found))
	at := slices.IndexFunc(found, func(f health.Finding) bool { return f.Part == "restart" })
	if at < 0 {
		m.t.Fatalf("the doctor says nothing of a restart: %+v", found)
	}
	got := found[at]
	m.t.Logf("after %s, %s: %s\n%s", m.age(), got.State, got.Detail, got.Log)
	if !strings.HasPrefix(got.Detail, what) || !strings.Contains(got.Detail, why) {
		m.t.Errorf("want %s, and %q", what, why)
	}
	for _, line := range lines {
		if !strings.Contains(got.Log, line) {
			m.t.Errorf("its lines lack %q", line)
		}
	}
}

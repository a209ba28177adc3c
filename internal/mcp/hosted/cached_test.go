//go:build unix

package hosted

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyAPinnedPackageStartsFromTheCache(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @a/b@1.2.3 /srv": "--prefer-offline", "/usr/bin/npx a@1.2.3-rc.1": "--prefer-offline",
		"uvx a==2026.10.19": "--offline", "uvx --from a[b]==1.2.3 c": "--offline", "uvx a@1.2.3": "--offline",
		"npx -y a@latest": "", "npx a@^1.2.3": "", "npx a user@10.0.0.1": "", "uvx a": "", "uvx a>=1.2.3": "", "npx -y": "", "node a@1.2.3": "",
	} {
		if got := cacheFlag(strings.Fields(command)); got != want {
			t.Errorf("%s gets %q, want %q", command, got, want)
		}
	}
}

func TestTheCacheIsTrustedOnlyAfterAStart(t *testing.T) {
	p := &provider{id: "p", group: &Group{Options: Options{Data: t.TempDir()}}, target: target{command: []string{"uvx", "a==1.0.0"}}}
	ada, account := &instance{provider: p, user: "ada"}, map[string]string{refreshToken: "one"}
	want := func(when string, in *instance, cached bool) {
		t.Helper()
		if got := in.command(account); slices.Contains(got, "--offline") != cached {
			t.Errorf("%s, the command is %q", when, got)
		}
	}
	want("at first", ada, false)
	ada.noteStarted(account)
	want("after a start", ada, true)
	want("after a failed start from the cache", ada, false)
	want("after a failed start from the network", ada, true)
	ada.noteStarted(account)
	want("after a start from the cache", ada, true)
	want("after the hub's restart", &instance{provider: p, user: "ada"}, true)
	want("for another user", &instance{provider: p, user: "bob"}, false)
	p.target.command[1] = "a==1.0.1"
	want("for a new version", &instance{provider: p, user: "ada"}, false)
}

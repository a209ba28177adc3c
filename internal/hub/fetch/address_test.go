package fetch

import (
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Nothing in this file connects.

func TestWhichAddressesAreInside(t *testing.T) {
	local := prefixes("2a02:8108:1:2::/64", "81.2.69.0/24")
	for kind, addresses := range map[string]string{
		"": "1.1.1.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 81.2.70.1 " +
			"2606:4700::1111 2001:4860::8888 2a02:8108:1:3::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1",
		"a loopback address":   "127.0.0.1 127.255.255.254 ::1 ::1%lo ::ffff:127.0.0.1 64:ff9b::127.0.0.1",
		"a link-local address": "169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.0.1 64:ff9b::a9fe:a9fe",
		"a private address":    "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 100.100.100.200 fc00::1 fd00:ec2::254 ::ffff:10.0.0.1",
		"a reserved address": "0.0.0.0 0.1.2.3 :: 224.0.0.251 239.255.255.250 255.255.255.255 240.0.0.1 198.19.0.1 192.0.0.192 168.63.129.16 " +
			"ff02::1 ff0e::1 fec0::1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b:1::10.0.0.1 2002:7f00:1:: 2001::1 2001:db8::1 100::1",
		"an address on the hub's own network": "2a02:8108:1:2::99 2a02:8108:1:2::99%eth0 81.2.69.1 ::ffff:81.2.69.1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := inside(netip.MustParseAddr(address), local); got != kind {
				t.Errorf("%s is %q, want %q", address, got, kind)
			}
		}
	}
}

func TestNoSpellingOfAnIPv4AddressIsMoreOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		address := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")))
		prefix := rapid.SampledFrom([]string{"::ffff:", "64:ff9b::", "64:ff9b:1::", "::", "::ffff:0:"}).Draw(t, "prefix")
		if inside(address, nil) != "" && inside(netip.MustParseAddr(prefix+address.String()), nil) == "" {
			t.Errorf("%s%s passes", prefix, address)
		}
	})
}

func TestWhatAnEntryAllows(t *testing.T) {
	for _, c := range []struct {
		entry, name, to string
		want            bool
	}{
		{" NAS.local. ", "nas.LOCAL", "10.0.0.2:80", true},
		{"nas.local", "nas.local.", "[fd00::2]:5000", true},
		{"nas.local", "evil.nas.local", "10.0.0.2:80", false},
		{"nas.local:5000", "nas.local", "10.0.0.2:22", false},
		{"home_assistant", "home_assistant", "172.17.0.2:8123", true},
		{"küche.lan", "xn--kche-0ra.lan", "10.0.0.2:80", true},
		{"HTTP://ha.local:8123/", "ha.local", "10.0.0.2:8123", true},
		{"https://ha.local", "ha.local", "10.0.0.2:80", false},
		{"10.0.0.2", "any.name", "[::ffff:10.0.0.2]:80", true},
		{"10.0.0.2", "10.0.0.2", "10.0.0.3:80", false},
		{"10.0.0.9/24", "", "10.0.0.200:1", true},
		{"10.0.0.0/24", "", "10.0.1.0:1", false},
		{"fd00::2", "", "[fd00::2]:80", true},
		{"[fd00::2]:80", "", "[fd00::2]:81", false},
	} {
		r, ok := parseRule(c.entry)
		if got := (rules{r}).allow(c.name, netip.MustParseAddrPort(c.to)); !ok || got != c.want {
			t.Errorf("%+v: read %v, allowed %v", c, ok, got)
		}
	}
	for _, entry := range []string{
		"", "*", "*.local", "a*b", "nas.local/photos", "nas:0", "nas:65536", "ftp://nas", "http://me:secret@nas",
		"192.168.1", "192.168.1.300", "10.0.0.0/33", "nas, ha", "nas,ha",
	} {
		if r, ok := parseRule(entry); ok {
			t.Errorf("%q is read as %+v", entry, r)
		}
	}
}

func FuzzRule(f *testing.F) {
	f.Add("http://[fd00::2]:80/")
	f.Fuzz(func(t *testing.T, entry string) {
		if r, ok := parseRule(entry); ok && (r.name == "") != r.network.IsValid() {
			t.Errorf("%q gives %+v", entry, r)
		}
	})
}

package connect

import (
	"crypto/x509"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func certifying(names ...string) *x509.Certificate {
	certificate := &x509.Certificate{}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			certificate.IPAddresses = append(certificate.IPAddresses, ip)
		} else {
			certificate.DNSNames = append(certificate.DNSNames, name)
		}
	}
	return certificate
}

func TestReach(t *testing.T) {
	lan := []netip.Addr{netip.MustParseAddr("192.0.2.5")}
	for _, c := range []struct {
		bound       string
		certificate *x509.Certificate
		lan         []netip.Addr
		url, advice string
	}{
		{"127.0.0.1:8770", nil, lan, "http://127.0.0.1:8770", "`ssh -N -L 8770:127.0.0.1:8770 192.0.2.5`"},
		{"127.0.0.1:9", nil, lan, "http://127.0.0.1:9", "as http://192.0.2.5:9, restart it with `--listen :9`"},
		{"[::1]:9", nil, lan, "http://[::1]:9", "-L '[::1]:9:[::1]:9' 192.0.2.5`"},
		{"[::]:9", nil, lan, "http://192.0.2.5:9", ""},
		{"[::]:9", nil, []netip.Addr{netip.MustParseAddr("2001:db8::5")}, "http://[2001:db8::5]:9", ""},
		{"0.0.0.0:9", nil, nil, "http://127.0.0.1:9", "no network address"},
		{"[::ffff:192.0.2.7]:9", nil, lan, "http://192.0.2.7:9", ""},
		{"[::]:9", certifying("localhost", "*.example", "hub", "Hub.example"), lan, "https://hub.example:9", ""},
		{"[::]:9", certifying("hub", "192.0.2.9", "192.0.2.5"), lan, "https://192.0.2.5:9", ""},
		{"[::]:9", certifying("*.example"), lan, "https://192.0.2.5:9", "`--url https://NAME:9`"},
		{"[::]:9", certifying("localhost"), lan, "https://localhost:9", "ssh -N"},
		{"127.0.0.1:9", certifying("hub.example", "127.0.0.1"), lan, "https://127.0.0.1:9", "as https://hub.example:9"},
		{"127.0.0.1:9", certifying("hub.example"), lan, "https://hub.example:9", "reaches it. To open it"},
	} {
		url, steps := Site{Bound: netip.MustParseAddrPort(c.bound), Certificate: c.certificate}.Reach(c.lan)
		if advice := strings.Join(steps, " "); url != c.url || !strings.Contains(advice, c.advice) || (advice == "") != (c.advice == "") {
			t.Errorf("%s: got %s and %q; want %s and %q", c.bound, url, advice, c.url, c.advice)
		}
	}
}

func TestTheDefaultRouteComesFirstAndBridgesLast(t *testing.T) {
	const routes = `Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
tun0 00000000 00000000 0001 0 0 0 00000080 0 0 0
wlan0 00000000 010200C0 0003 0 0 600 00000000 0 0 0
eth0 00000000 010200C0 0003 0 0 100 00000000 0 0 0
docker0 000011AC 00000000 0001 0 0 0 0000FFFF 0 0 0`
	at := netip.MustParseAddr
	ports := []port{{"docker0", at("172.17.0.1")}, {"eth0", at("2001:db8::1")}, {"wlan0", at("192.0.2.2")}, {"eth0", at("192.0.2.1")}}
	if got := fmt.Sprint(likeliest(ports, defaultInterface(routes))); got != "[192.0.2.1 192.0.2.2 2001:db8::1 172.17.0.1]" {
		t.Error(got)
	}
}

func urls() map[string]string {
	return map[string]string{
		"HTTPS://Hub.example/": "https://hub.example", "http://[::1]:9/mcp": "http://[::1]:9", "http://hub:": "http://hub",
		"hub:8770": "", "ftp://hub": "", "http://resident:hunter2@hub": "", "http://hub/comstar": "", "http://hub?a": "",
		"http://0.0.0.0": "", "http://[::]:9": "", "http://hub:0": "", "http://hub:65536": "", "http://küche": "", "http://a'b": "", "http://:9": "",
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range urls() {
		got, err := ParseURL(text)
		if (err != nil) != (want == "") || (err == nil && got.String() != want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q: got %v and %v, want %q", text, got, err, want)
		}
	}
}

func FuzzAParsedURLReadsAsItself(f *testing.F) {
	for text := range urls() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := ParseURL(text); err == nil {
			if second, err := ParseURL(first.String() + "/mcp"); err != nil || *second != *first {
				t.Fatalf("%q reads as %v, then as %v and %v", text, first, second, err)
			}
		}
	})
}

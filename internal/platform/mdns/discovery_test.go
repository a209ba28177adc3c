package mdns

import (
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func FuzzAddressIn(f *testing.F) {
	name := Name([]byte("hub"))
	header := dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET}
	for ip, usable := range map[[4]byte]bool{{192, 0, 2, 1}: true, {127, 0, 0, 1}: false, {224, 0, 0, 1}: false, {}: false} {
		packet, _ := (&dnsmessage.Message{Header: dnsmessage.Header{Response: true}, Answers: []dnsmessage.Resource{
			{Header: header, Body: &dnsmessage.SRVResource{Port: 8771, Target: name}},
			{Header: header, Body: &dnsmessage.AResource{A: ip}},
		}}).Pack()
		if _, ok := addressIn(packet, name); ok != usable {
			f.Errorf("%v was taken: %t", ip, ok)
		}
		if _, ok := addressIn(packet, Name([]byte("other"))); ok {
			f.Error("another hub's answer was taken")
		}
		f.Add(packet)
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		if address, ok := addressIn(packet, name); ok && (address.Addr().IsLoopback() || address.Port() == 0) {
			t.Errorf("took %s", address)
		}
	})
}

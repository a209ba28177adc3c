package tunnel

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/dev/must"
)

func TestTicketsSurviveCopyingAndShowTypos(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ticket := Ticket{
			Hub:       rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "key"),
			Secret:    [secretSize]byte(rapid.SliceOfN(rapid.Byte(), secretSize, secretSize).Draw(t, "secret")),
			Addresses: rapid.SliceOfN(rapid.StringMatching(`([a-zA-Z0-9.-]{1,253}|\[::1\]):[1-9][0-9]{0,3}`), 1, maxAddresses).Draw(t, "addresses"),
		}
		text := must.Get(ticket.Encode())
		at := rapid.IntRange(0, len(text)-2).Draw(t, "at") // the last letter has spare bits
		if got, err := ParseTicket(" " + strings.ToUpper(text[:at]) + "\r\n" + text[at:]); err != nil || !reflect.DeepEqual(got, ticket) {
			t.Fatalf("got %v, %v", got, err)
		}
		typo := "a"
		if text[at] == 'a' {
			typo = "b"
		}
		for _, bad := range []string{text[:at], text[:at] + typo + text[at+1:]} {
			if _, err := ParseTicket(bad); err == nil || strings.Contains(err.Error(), text[10:40]) {
				t.Fatalf("%s gave %v", bad, err)
			}
		}
	})
}

func TestBadTicketsAreNotMade(t *testing.T) {
	for _, addresses := range [][]string{
		nil, {"hub"}, {":1"}, {"hub:0"}, {"hub:65536"}, {"a,b:1"}, {"a\nb:1"}, {"hub:0000001"}, slices.Repeat([]string{"hub:1"}, maxAddresses+1),
	} {
		if _, err := (Ticket{Hub: make([]byte, 32), Addresses: addresses}).Encode(); err == nil {
			t.Errorf("took %q", addresses)
		}
	}
	if _, err := (Ticket{Addresses: []string{"hub:1"}}).Encode(); err == nil {
		t.Error("took no key")
	}
}

func FuzzParseTicket(f *testing.F) {
	f.Add(must.Get(Ticket{Hub: make([]byte, 32), Addresses: []string{"hub:1", "[::1]:2"}}.Encode()))
	f.Add("comstar1-")
	f.Add("comstar2-aaaa")
	f.Fuzz(func(t *testing.T, text string) {
		if ticket, err := ParseTicket(text); err == nil {
			if again := must.Get(ParseTicket(must.Get(ticket.Encode()))); !reflect.DeepEqual(again, ticket) {
				t.Errorf("%v became %v", ticket, again)
			}
		}
	})
}

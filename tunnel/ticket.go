package tunnel

import (
	"crypto/ed25519"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"strconv"
	"strings"
)

const (
	ticketPrefix  = "comstar"
	ticketVersion = "1"
	secretSize    = 16
	maxAddresses  = 16
	maxTicketText = 8192
)

var ticketEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// A Ticket lets one terminal find a hub, recognise it, and pair with it.
type Ticket struct {
	Hub       ed25519.PublicKey
	Secret    [secretSize]byte
	Addresses []string // HOST:PORT, in the order to try
}

// Encode returns the ticket as one word: "comstar1-", then in base 32 the key,
// the secret, the addresses and a CRC-32.
func (t Ticket) Encode() (string, error) {
	if len(t.Hub) != ed25519.PublicKeySize {
		return "", errors.New("a ticket needs the hub's Ed25519 public key")
	}
	if err := checkAddresses(t.Addresses); err != nil {
		return "", err
	}
	body := append(append([]byte{}, t.Hub...), t.Secret[:]...)
	body = append(body, strings.Join(t.Addresses, ",")...)
	body = binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
	return ticketPrefix + ticketVersion + "-" + ticketEncoding.EncodeToString(body), nil
}

// ParseTicket reverses Encode. Letter case and white space do not matter.
// Its errors never quote the ticket.
func ParseTicket(text string) (Ticket, error) {
	head, tail, found := strings.Cut(strings.ToLower(strings.Join(strings.Fields(text), "")), "-")
	version, ours := strings.CutPrefix(head, ticketPrefix)
	if _, err := strconv.Atoi(version); err != nil || !found || !ours || len(tail) > maxTicketText {
		return Ticket{}, errors.New("this is not a ticket: one starts with \"comstar1-\", and `comstar invite ROOM` prints it")
	}
	if version != ticketVersion {
		return Ticket{}, errors.New("this ticket is from a newer hub; upgrade this program")
	}
	const fixed = ed25519.PublicKeySize + secretSize
	body, err := ticketEncoding.DecodeString(tail)
	end := len(body) - crc32.Size
	if err != nil || end < fixed || crc32.ChecksumIEEE(body[:end]) != binary.BigEndian.Uint32(body[end:]) {
		return Ticket{}, errors.New("the ticket is cut short or mistyped; copy it again, whole")
	}
	t := Ticket{
		Hub:       body[:ed25519.PublicKeySize],
		Secret:    [secretSize]byte(body[ed25519.PublicKeySize:fixed]),
		Addresses: strings.Split(string(body[fixed:end]), ","),
	}
	return t, checkAddresses(t.Addresses)
}

func foreignToHost(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '/' }

func checkAddresses(addresses []string) error {
	if len(addresses) == 0 || len(addresses) > maxAddresses {
		return fmt.Errorf("a ticket carries 1 to %d addresses, not %d", maxAddresses, len(addresses))
	}
	for _, address := range addresses {
		host, port, err := net.SplitHostPort(address)
		number, _ := strconv.ParseUint(port, 10, 32)
		if err != nil || host == "" || len(host) > 253 || len(port) > 5 || strings.ContainsFunc(host, foreignToHost) || number == 0 ||
			number > 65535 {
			return fmt.Errorf("address %q is not HOST:PORT, such as hub.example.org:8771", address)
		}
	}
	return nil
}

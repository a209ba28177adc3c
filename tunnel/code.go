package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/coder/websocket"

	"comstar/internal/platform/cpace"
	"comstar/internal/platform/hint"
)

const (
	waitPath   = "/wait"
	tagHeader  = "Comstar-Tag"
	nameHeader = "Comstar-Name"

	codeDigits = 9
	// waitLife is how long a hub keeps a terminal waiting. One that is still there asks again.
	waitLife = 30 * time.Second
	maxStep  = 1024 // bytes
)

// A Code is the nine digits that a terminal chooses and shows, and that a person carries to the hub. It never crosses the network.
type Code string

// NewCode returns a random one.
func NewCode() Code {
	number, _ := rand.Int(rand.Reader, big.NewInt(1e9))
	return Code(fmt.Sprintf("%0*d", codeDigits, number))
}

// ParseCode ignores spaces and hyphens. Its error never quotes the text.
func ParseCode(text string) (Code, error) {
	digits := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) }), "")
	if len(digits) != codeDigits || strings.Trim(digits, "0123456789") != "" {
		return "", hint.New("a code has nine digits, such as 123-456-789", "read it from the terminal's screen again")
	}
	return Code(digits), nil
}

// String gives the digits in groups of three.
func (c Code) String() string {
	if len(c) != codeDigits {
		return string(c)
	}
	return string(c[:3] + "-" + c[3:6] + "-" + c[6:])
}

// tag is all that a terminal tells hubs of its code, which leaves ten million to guess from. It picks the terminal out among
// those that wait, and it changes with any one wrong digit or swapped pair, so a slip of the hand uses up no guess.
func (c Code) tag() string {
	number, _ := strconv.Atoi(string(c))
	return strconv.Itoa(number % 97)
}

// exchange starts CPace on the code, bound to both keys and to this one TLS connection.
func (c Code) exchange(role cpace.Role, hub, terminal ed25519.PublicKey, state *tls.ConnectionState) (*cpace.Exchange, error) {
	session, err := state.ExportKeyingMaterial("EXPORTER-comstar-code", nil, 32)
	if err != nil {
		return nil, err
	}
	return cpace.Start(role, []byte(c), slices.Concat(hub, terminal), session), nil
}

// A step is one message of pairing by code. The hub and the terminal take turns: share, share, proof, proof, room.
type step struct {
	Share []byte `json:"share,omitempty"`
	Proof []byte `json:"proof,omitempty"`
	Room  string `json:"room,omitempty"`
	Pause int    `json:"pause,omitempty"` // in place of the terminal's share: the seconds until it takes another guess
}

func (s step) send(ctx context.Context, ws *websocket.Conn) error {
	data, _ := json.Marshal(s)
	return ws.Write(ctx, websocket.MessageText, data)
}

// ask sends a step, and returns the next.
func (s step) ask(ctx context.Context, ws *websocket.Conn) (step, error) {
	if err := s.send(ctx, ws); err != nil {
		return step{}, err
	}
	return readStep(ctx, ws)
}

func readStep(ctx context.Context, ws *websocket.Conn) (s step, _ error) {
	ws.SetReadLimit(maxStep)
	_, data, err := ws.Read(ctx)
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(data, &s)
	return s, err
}

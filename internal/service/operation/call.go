package operation

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// The arguments that comstar adds to a side effect.
const (
	KeyArgument    = "idempotency_key"
	RepeatArgument = "repeat_of"
)

const (
	// MaxKey bounds each of them, in bytes.
	MaxKey = 256
	// maxStoredArguments bounds what the journal shows of a call's arguments.
	maxStoredArguments = 4 << 10
)

// Their descriptions.
var (
	KeyField = tool.Field{
		Name: KeyArgument, Type: tool.String,
		Description: "Any text that is new for each action you intend. Calling again with the same key never acts twice.",
	}
	RepeatField = tool.Field{
		Name: RepeatArgument, Type: tool.String,
		Description: "The operation from an UNKNOWN answer. It acts again although that may have happened, so ask the person first.",
	}
)

// A Call asks for one side effect.
type Call struct {
	User                  string
	Service, Room, Method string
	Device                string
	Key, RepeatOf         string

	// Arguments are in a form that is the same for the same call. They never reach the disk.
	Arguments []byte
	// Shown is what the journal may hold of them, as JSON.
	Shown json.RawMessage

	Idempotent bool
	// Sound is tool.Traits' Sound or Lapses.
	Sound bool
	// Urgent work is journalled before all else, and goes ahead even if that fails.
	// Other writes wait until its Act calls [Run.Begin], so it must do that at once.
	Urgent bool
	// Relayed is set on a terminal. The key is then the hub's operation, and the hub has looked for retries.
	Relayed bool
	// Attended keeps the first caller in Do until Act returns, which must then mind that caller's context itself.
	Attended bool

	// Act does the work, on a goroutine of its own. It calls [Run.Begin] and [Run.Send] before it touches the device.
	Act func(*Run) Outcome
	// Ask returns an unknown operation as its device knows it, or unchanged. It may be nil.
	Ask func(context.Context, journal.Operation) Outcome

	fingerprint, digest string
}

// address tells the same service in two rooms apart.
func (c *Call) address() string { return c.Service + "/" + c.Room }

func (c *Call) identify(digests digester) {
	c.fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", c.address(), c.Method, c.Shown)))
	c.digest = digests.sum(c.fingerprint, c.User, c.Arguments)
	if len(c.Shown) > maxStoredArguments {
		c.Shown, _ = json.Marshal(fmt.Sprintf("(%d bytes)", len(c.Shown)))
	}
}

// is reports whether an operation was this same call. Where the digests cannot be compared, it may have been.
func (c *Call) is(op journal.Operation) bool {
	return op.Fingerprint == c.fingerprint && op.User == c.User && (op.Digest == c.digest || !sameKey(op.Digest, c.digest))
}

// retryable reports whether the call could be mistaken for another, were it not for its key.
func (c *Call) retryable() bool { return !c.Idempotent && !c.Relayed }

// Four kinds of key lead to an operation in the journal. Only the first starts with a quote.

// callerKey is private to a user and a service.
func (c *Call) callerKey() string {
	if c.Key == "" || c.Relayed {
		return c.Key
	}
	return fmt.Sprintf("%q %q %q", c.User, c.address(), c.Key)
}

// repeatKey leads to the one operation that repeats another.
func repeatKey(id string) string {
	if id == "" {
		return ""
	}
	return "repeat " + id
}

// undeliveredKey stands for as long as the operation's outcome has not reached its caller.
func undeliveredKey(digest, id string) string { return "undelivered " + digest + " " + id }

// toldKey says that a caller has been answered UNKNOWN about the operation.
func toldKey(id string) string { return "told " + id }

// keys are those that the call's operation takes.
func (c *Call) keys() (keys []string) {
	for _, key := range []string{c.callerKey(), repeatKey(c.RepeatOf)} {
		if key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

package tool

import (
	"context"
	"errors"
	"fmt"

	"comstar/internal/protocol/rpc"
)

// A Code tells a caller what became of a failed call.
type Code string

// The codes.
const (
	InvalidParams    Code = "INVALID_PARAMS"    // nothing ran
	Unavailable      Code = "UNAVAILABLE"       // nothing ran
	Timeout          Code = "TIMEOUT"           // calling again is safe
	DeviceError      Code = "DEVICE_ERROR"      // it failed, is missing, or refused
	Unknown          Code = "UNKNOWN"           // calling again is not safe
	PermissionDenied Code = "PERMISSION_DENIED" // not for this token
)

// An Effect says whether a side effect that failed has happened all the same.
type Effect string

// The effects.
const (
	NoEffect      Effect = "no"
	TookEffect    Effect = "yes"
	UnknownEffect Effect = "unknown"
)

// A Fault is a failure whose outcome is known well enough to be given a code.
type Fault struct {
	OK        bool   `json:"ok"` // always false
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Hint      string `json:"hint,omitempty"`
	Effect    Effect `json:"effect,omitempty"`
	Key       string `json:"key,omitempty"`
	Operation string `json:"operation,omitempty"`
}

// Faultf makes a fault.
func Faultf(code Code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint says what to do next.
func (f *Fault) WithHint(format string, args ...any) *Fault {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// WithEffect overrides the effect that the code implies.
func (f *Fault) WithEffect(effect Effect) *Fault {
	f.Effect = effect
	return f
}

// Happened is the fault's effect, or else the one that its code implies.
func (f *Fault) Happened() Effect {
	switch {
	case f.Effect != "":
		return f.Effect
	case f.Code == Unknown || f.Code == Timeout:
		return UnknownEffect
	}
	return NoEffect
}

// Suggestion makes a fault a hint.Hinter.
func (f *Fault) Suggestion() string { return f.Hint }

func (f *Fault) Error() string {
	if f.Hint == "" {
		return f.Message
	}
	return f.Message + "; " + f.Hint
}

// AsFault returns the fault in err, or else makes one with this code.
func AsFault(err error, code Code) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return Faultf(code, "%s", err)
}

// Explain gives a call's error its code. Unless the error shows otherwise, the call was sent
// and its answer lost, and the tool's traits say whether calling again is safe.
func Explain(err error, traits Traits) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	switch _, refused := errors.AsType[*rpc.Error](err); {
	case rpc.Unsent(err):
		return Faultf(Unavailable, "%s", err)
	case refused:
		return Faultf(DeviceError, "%s", err)
	case errors.Is(err, rpc.ErrTooLarge):
		return Faultf(DeviceError, "the tool ran, but %s", rpc.ErrTooLarge).WithHint("ask for less at a time").WithEffect(TookEffect)
	case errors.Is(err, rpc.ErrNoRoom):
		return Faultf(DeviceError, "the tool ran, but %s", rpc.ErrNoRoom).
			WithHint("read each result, and make fewer large calls at once").WithEffect(TookEffect)
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the deadline passed")
	}
	if traits.Repeatable() {
		return Faultf(Timeout, "the call was sent, but no answer came: %s", err).WithHint("calling again is safe")
	}
	return Faultf(Unknown, "the call was sent, but no answer came: %s", err).
		WithHint("it may or may not have happened; check before calling again")
}

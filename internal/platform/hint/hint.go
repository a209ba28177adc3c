// Package hint gives an error a suggestion of what to do next, which a report can show apart from the cause.
package hint

import (
	"errors"
	"fmt"
	"strings"
)

// A Hinter is an error whose text is its cause, "; " and its hint.
type Hinter interface {
	error
	Suggestion() string
}

type hinted struct {
	cause error
	hint  string
}

// Add returns the cause with a hint.
func Add(cause error, format string, args ...any) error {
	return &hinted{cause, fmt.Sprintf(format, args...)}
}

// New is [Add] for a cause that is plain text.
func New(cause, hint string) error { return &hinted{errors.New(cause), hint} }

func (h *hinted) Error() string      { return h.cause.Error() + "; " + h.hint }
func (h *hinted) Unwrap() error      { return h.cause }
func (h *hinted) Suggestion() string { return h.hint }

// Split returns an error's text without its hint, and the hint, which is empty if it has none.
func Split(err error) (cause, hint string) {
	if h, ok := errors.AsType[Hinter](err); ok && h.Suggestion() != "" {
		return strings.Replace(err.Error(), "; "+h.Suggestion(), "", 1), h.Suggestion()
	}
	return err.Error(), ""
}

package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"comstar/internal/platform/hint"
	"comstar/internal/protocol/tool"
)

// The failures that a caller may tell apart.
var (
	ErrBadURL   = errors.New("not an http or https URL")
	ErrRefused  = errors.New("refused")
	ErrTooLarge = errors.New("too large")
	ErrStalled  = errors.New("the server sent nothing")
)

// A StatusError is an answer other than 2xx.
type StatusError struct{ Status int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status))
}

// Fault is a fetch's error as a tool's. Each code says that nothing happened.
func Fault(err error) *tool.Fault {
	if fault, ok := errors.AsType[*tool.Fault](err); ok {
		return fault
	}
	code := tool.Unavailable
	switch status, answered := errors.AsType[*StatusError](err); {
	case errors.Is(err, ErrRefused):
		code = tool.PermissionDenied
	case errors.Is(err, ErrBadURL), errors.Is(err, ErrTooLarge), answered && status.Status < 500 && status.Status != http.StatusTooManyRequests:
		code = tool.InvalidParams
	}
	cause, advice := hint.Split(err)
	return tool.Faultf(code, "%s", cause).WithHint("%s", advice)
}

// failed names the host alone, since any other part of a URL may be a secret.
func failed(u *url.URL, cause error) error {
	if _, advice := hint.Split(cause); advice == "" {
		cause = hint.Add(cause, "check the URL, or try again later")
	}
	return fmt.Errorf("fetch from %.100s: %w", u.Host, cause)
}

// explain words an error of net/http, whose own text may quote whatever the server sent.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("look up its name: %s", lookup.Err)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return hint.Add(certificate, "give the server a certificate that the hub's system trusts")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the server hung up: %w", io.ErrUnexpectedEOF)
	}
	return hint.New("its answer is not valid HTTP, or its headers are over 64 KiB", "check the URL's scheme and port")
}

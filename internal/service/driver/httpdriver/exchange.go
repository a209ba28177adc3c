package httpdriver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"comstar/internal/platform/machine"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

const (
	maxAnswer   = 1 << 20
	connectTime = 5 * time.Second
)

// An answer is an HTTP response, read.
type answer struct {
	status int
	body   []byte
	cut    error // why there is no body: it broke off, or passed 1 MiB
}

// exchange sends a request at most once, through no proxy, and follows no redirect. Its error
// is UNAVAILABLE if nothing was sent, and is otherwise no Fault. It names no more of the URL than the host.
func exchange(request *http.Request) (answer, error) {
	// A kept connection may have died unnoticed. Go would then send a request with an
	// Idempotency-Key again, and any other would have an unknown outcome.
	transport := &http.Transport{
		DisableKeepAlives:      true,
		DialContext:            machine.Dialer(connectTime),
		TLSHandshakeTimeout:    connectTime,
		MaxResponseHeaderBytes: 64 << 10,
	}
	response, err := rpc.Send(transport, request)
	if rpc.Unsent(err) {
		return answer{}, unreachable(request.URL.Host, err)
	}
	if err != nil {
		return answer{}, fmt.Errorf("wait for %s to answer: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		err = errors.New("it is larger than 1 MiB")
	}
	if err != nil {
		return answer{status: response.StatusCode, cut: fmt.Errorf("read the answer of %s: %w", request.URL.Host, err)}, nil
	}
	return answer{status: response.StatusCode, body: body}, nil
}

func unreachable(host string, cause error) error {
	return tool.Faultf(tool.Unavailable, "reach %s: %v", host, cause).WithHint("check that the device is on, and the backend's url")
}

// failure is what a status means to driver.Driver's Do, and is nil for 2xx.
// Repeatable is true of a read and of an idempotent method.
func failure(status int, repeatable bool, message string) error {
	// 302 and 303 are also how a form says "done", and a 500 may come after the deed.
	doubtful := status == http.StatusFound || status == http.StatusSeeOther || status == http.StatusInternalServerError
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return tool.Faultf(tool.Unavailable, "%s", message).WithHint("try again later")
	case doubtful && !repeatable, status > http.StatusInternalServerError, status < http.StatusOK:
		return errors.New(message)
	case status/100 == 3:
		return tool.Faultf(tool.DeviceError, "%s", message).WithHint("redirects are not followed; give the backend the final url")
	}
	return tool.Faultf(tool.DeviceError, "%s", message)
}

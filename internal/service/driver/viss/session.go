package viss

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"comstar/internal/protocol/tool"
)

type server struct {
	url, token string
	missing    error // if the token is
	client     *http.Client
	paths      map[string]string // by signal
}

// A session is one call's connection, so none can go stale while the vehicle sleeps.
type session struct {
	server
	conn *websocket.Conn
	sent int
}

func (s server) dial(ctx context.Context) (*session, error) {
	if s.missing != nil {
		return nil, s.missing
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: s.client, Subprotocols: []string{"VISSv3", "VISSv2"}}
	conn, _, err := websocket.Dial(ctx, s.url, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, tool.Faultf(tool.Unavailable, "reach the vehicle: %v", err).
			WithHint("check that it is awake, and the backend's url and ca_file")
	}
	conn.SetReadLimit(64 << 10)
	return &session{server: s, conn: conn}, nil
}

func (s *session) close() { _ = s.conn.CloseNow() }

type request struct {
	Action        string `json:"action"`
	Path          string `json:"path"`
	Value         string `json:"value,omitempty"`
	Authorization string `json:"authorization,omitempty"`
	RequestID     string `json:"requestId"`
}

type response struct {
	RequestID string          `json:"requestId"`
	Data      json.RawMessage `json:"data"`
	Error     *refusal        `json:"error"`
}

type refusal struct {
	Number      json.Number `json:"number"` // text in v3, a number in v2
	Reason      string      `json:"reason"`
	Description string      `json:"description"` // v3
	Message     string      `json:"message"`     // v2
}

// A point is a signal's value, which is empty if it has none, and when it was captured.
type point struct{ value, captured string }

func (s *session) exchange(ctx context.Context, action, signal, value string) (response, error) {
	s.sent++
	question := request{action, s.paths[signal], value, s.token, strconv.Itoa(s.sent)}
	err := wsjson.Write(ctx, s.conn, question)
	for err == nil {
		var answer response
		err = wsjson.Read(ctx, s.conn, &answer)
		// A server that could not read a request refuses it without its id.
		if err == nil && (answer.RequestID == question.RequestID || answer.RequestID == "" && answer.Error != nil) {
			return answer, s.failure(question, answer.Error)
		}
	}
	return response{}, fmt.Errorf("%s %s: %w", action, question.Path, err)
}

func (s *session) failure(question request, r *refusal) error {
	if r == nil {
		return nil
	}
	said := r.Reason + " " + cmp.Or(r.Description, r.Message)
	if s.token != "" {
		said = strings.ReplaceAll(said, s.token, "…")
	}
	fault := tool.Faultf(tool.DeviceError, "%s %s: the vehicle answered %.3s %.200q", question.Action, question.Path, r.Number, said)
	switch r.Number {
	case "401", "403":
		return fault.WithHint("check the token that token_env names")
	case "404":
		return fault.WithHint("if this vehicle has the signal elsewhere, say so under the backend's paths")
	case "429", "503":
		fault.Code = tool.Unavailable
	case "408", "500", "502", "504": // it may have been passed on
		return errors.New(fault.Message)
	}
	return fault
}

func (s *session) set(ctx context.Context, signal, value string) error {
	_, err := s.exchange(ctx, "set", signal, value)
	return err
}

// get takes a signal that is missing for one with no value.
func (s *session) get(ctx context.Context, signal string) (point, error) {
	answer, err := s.exchange(ctx, "get", signal, "")
	if answer.Error != nil && answer.Error.Number == "404" {
		return point{}, nil
	}
	if err != nil {
		return point{}, err
	}
	var datum struct {
		Point json.RawMessage `json:"dp"`
	}
	var dp struct {
		Value json.RawMessage `json:"value"`
		TS    string          `json:"ts"`
	}
	if json.Unmarshal(only(answer.Data), &datum) != nil || json.Unmarshal(only(datum.Point), &dp) != nil {
		return point{}, tool.Faultf(tool.DeviceError, "get %s: the answer does not hold one data point", s.paths[signal])
	}
	var value string
	if json.Unmarshal(dp.Value, &value) != nil {
		value = string(dp.Value)
	}
	// The specification marks a missing value in the first way, and COVESA's own server, vissr, in the second.
	if strings.HasPrefix(value, "viss-inline:") || strings.HasPrefix(value, "visserr:") {
		return point{}, nil
	}
	if value == "Data-error" || value == "Database-error" { // vissr again
		return point{}, tool.Faultf(tool.DeviceError, "get %s: the vehicle answered %s", s.paths[signal], value).
			WithHint("check the state storage of its VISS server")
	}
	return point{value, dp.TS}, nil
}

// only unwraps a list of one.
func only(raw json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) == nil && len(list) == 1 {
		return list[0]
	}
	return raw
}

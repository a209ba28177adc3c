package homeassistant

import (
	"context"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"comstar/internal/protocol/tool"
)

// A record is what the entity registry says of an entity. An entity with no unique id has the zero record.
type record struct {
	Platform string `json:"platform"`
	HiddenBy string `json:"hidden_by"`
	Category string `json:"entity_category"`
	Options  struct {
		Panel struct {
			DefaultCode any `json:"default_code"`
		} `json:"alarm_control_panel"`
	} `json:"options"`
}

// secondary reports whether Home Assistant leaves the entity out when it targets an area.
func (r record) secondary() bool { return r.HiddenBy != "" || r.Category != "" }

// records asks the WebSocket API, since no REST call or template tells an entity's category.
// It returns nil where that API is refused, as by a proxy, so that the REST API alone still works.
func (s *server) records(ctx context.Context, ids []string) (map[string]record, error) {
	client := &http.Client{Transport: s.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, response, err := websocket.Dial(ctx, s.URL+"/api/websocket", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial does
	if err != nil && response != nil && response.StatusCode < http.StatusInternalServerError {
		s.warnOnce.Do(func() {
			s.log.Warn("Home Assistant's WebSocket API was refused, so hidden entities count too; let any proxy pass /api/websocket",
				"status", response.StatusCode)
		})
		return nil, nil
	}
	var records map[string]record
	if err == nil {
		defer func() { _ = conn.CloseNow() }()
		records, err = s.askRegistry(ctx, conn, ids)
	}
	if err != nil {
		return nil, tool.Faultf(tool.Unavailable, "read Home Assistant's entity registry: %s", err).WithHint("its log may say why")
	}
	return records, nil
}

func (s *server) askRegistry(ctx context.Context, conn *websocket.Conn, ids []string) (map[string]record, error) {
	type question struct {
		Type     string   `json:"type"`
		ID       int      `json:"id,omitempty"`
		Token    string   `json:"access_token,omitempty"`
		Entities []string `json:"entity_ids,omitempty"`
	}
	conn.SetReadLimit(maxAnswer)
	for _, step := range []struct {
		after string
		ask   question
	}{
		{"auth_required", question{Type: "auth", Token: s.token}},
		{"auth_ok", question{Type: "config/entity_registry/get_entries", ID: 1, Entities: ids}},
	} {
		var said struct{ Type string }
		if err := wsjson.Read(ctx, conn, &said); err != nil {
			return nil, err
		}
		if said.Type != step.after {
			return nil, fmt.Errorf("it said %.40q in place of %s", said.Type, step.after)
		}
		if err := wsjson.Write(ctx, conn, step.ask); err != nil {
			return nil, err
		}
	}
	var answer struct{ Result map[string]record }
	err := wsjson.Read(ctx, conn, &answer)
	return answer.Result, err
}

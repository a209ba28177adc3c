// Package homeassistant drives the household built-ins through Home Assistant's REST API.
package homeassistant

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
)

const maxAnswer = 16 << 20

type config struct {
	driver.Section
	URL      string     `yaml:"url"`
	TokenEnv string     `yaml:"token_env"`
	Rooms    home.Rooms `yaml:"rooms"`
	Entity   string     `yaml:"entity"`

	token   string
	missing error // why there is no token
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	var c config
	if !section.Decode(&c) {
		return nil
	}
	name := service.Name
	domain, served := map[string]string{home.Lights: "light", home.Thermostats: "climate", home.Security: "alarm_control_panel",
		home.Sensors: "sensor"}[name]
	if !served {
		c.At.Errorf("type", "home_assistant serves %s, %s, %s and %s, and not %s", home.Lights, home.Thermostats, home.Security,
			home.Sensors, name)
		return nil
	}
	home.CheckMethods(c.At, service)
	c.check(name, domain)
	return func(env driver.Env) (driver.Driver, error) {
		transport := &http.Transport{IdleConnTimeout: 30 * time.Second}
		return &server{config: c, service: name, domain: domain, transport: transport, log: env.Log}, nil
	}
}

func (c *config) check(service, domain string) {
	if u := endpoint.HTTP(c.URL); u == nil || u.User != nil || strings.ContainsAny(c.URL, "?#") {
		c.At.Errorf("url", "Home Assistant's url is like http://HOST:8123, with no credentials or query")
	}
	c.URL = strings.TrimSuffix(strings.TrimRight(c.URL, "/"), "/api")
	if c.TokenEnv == "" {
		c.At.Errorf("token_env", "token_env must name the environment variable that holds a long-lived access token")
	} else {
		c.token, c.missing = driver.Secret(c.At, "token_env", c.TokenEnv)
	}
	home.OnlyFor(c.At, service == home.Lights || service == home.Thermostats, service, "rooms")
	home.OnlyFor(c.At, service == home.Security, service, "entity")
	pattern := regexp.MustCompile(`^` + domain + `\.[a-z0-9_]+$`)
	checkID := func(id string) error {
		if !pattern.MatchString(id) {
			return fmt.Errorf("an entity id here is like %s.name", domain)
		}
		return nil
	}
	home.CheckRooms(c.Rooms, checkID)
	if err := checkID(c.Entity); c.Entity != "" && err != nil {
		c.At.Errorf("entity", "%s", err)
	}
}

// A server is Home Assistant, as one service uses it.
type server struct {
	config
	service, domain string
	transport       *http.Transport
	closed          atomic.Bool
	log             *slog.Logger
	warnOnce        sync.Once
}

func (s *server) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	return home.Do(ctx, s, s.service, request)
}

func (s *server) Health(ctx context.Context) error { return s.fetch(ctx, "", nil, &struct{}{}) }

func (s *server) Close() error {
	s.closed.Store(true)
	s.transport.CloseIdleConnections()
	return nil
}

// send makes one request, a POST if there is a body. A fault means that none was sent.
func (s *server) send(ctx context.Context, path string, body any) (status int, answer []byte, err error) {
	if s.closed.Load() {
		return 0, nil, driver.Stopped()
	} else if s.missing != nil {
		return 0, nil, s.missing
	}
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL+"/api/"+path, bytes.NewReader(data))
	if err != nil {
		return 0, nil, tool.AsFault(err, tool.InvalidParams)
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := rpc.Send(s.transport, request)
	if rpc.Unsent(err) {
		return 0, nil, tool.Faultf(tool.Unavailable, "cannot reach Home Assistant: %s", err).WithHint("check that it runs, and the url")
	} else if err != nil {
		return 0, nil, fmt.Errorf("wait for Home Assistant to answer /api/%s: %w", path, err)
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(answer) > maxAnswer {
		err = errors.New("the answer of Home Assistant is over 16 MiB")
	}
	return response.StatusCode, answer, err
}

// fetch changes nothing, so that every error is a fault.
func (s *server) fetch(ctx context.Context, path string, body, into any) error {
	status, answer, err := s.send(ctx, path, body)
	switch {
	case err != nil:
		return tool.AsFault(err, tool.Unavailable)
	case status != http.StatusOK:
		return refusal(path, status)
	case json.Unmarshal(answer, into) != nil:
		return tool.Faultf(tool.DeviceError, "the answer to /api/%s is not Home Assistant's", path).WithHint("check the url")
	}
	return nil
}

// refusal leaves out the answer's body, which may quote an alarm code.
func refusal(path string, status int) *tool.Fault {
	fault := tool.Faultf(tool.DeviceError, "Home Assistant answered %d to /api/%s", status, path)
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case denied && path == "template":
		return fault.WithHint("reading areas takes an administrator's valid token; with any other, list the entities under rooms")
	case denied:
		return fault.WithHint("check the token, and its user's rights")
	case status == http.StatusNotFound || status/100 == 3:
		return fault.WithHint("check the url and the entity ids")
	case status == http.StatusTooManyRequests || status > http.StatusInternalServerError:
		fault.Code = tool.Unavailable
	}
	return fault.WithHint("its log says why")
}

//go:build interop

package homeassistant

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// address is Home Assistant's default, which is free in the test's own network.
const address = "http://127.0.0.1:8123"

// startLimit allows for a busy machine.
const startLimit = 10 * time.Minute

type object = map[string]any

// A core is a running Home Assistant, and its owner's token.
type core struct{ token string }

func start(t *testing.T, installed string) *core {
	dir := t.TempDir()
	must.Succeed(t, os.CopyFS(dir, os.DirFS("testdata")))
	var log bytes.Buffer
	hass := rig.Command(t, nil, filepath.Join(installed, "bin", "hass"), "--config", dir, "--skip-pip")
	hass.Stdout, hass.Stderr = &log, &log
	must.Succeed(t, hass.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = hass.Wait()
	}()
	t.Cleanup(func() {
		_ = hass.Process.Kill()
		<-ended
		if t.Failed() {
			t.Logf("Home Assistant's log:\n%s", &log)
		}
	})
	c, limit := &core{}, time.After(startLimit)
	until := func(what string, condition func() bool) {
		for !condition() {
			select {
			case <-ended:
				t.Fatalf("Home Assistant ended before %s", what)
			case <-limit:
				t.Fatalf("gave up waiting for %s", what)
			case <-time.After(250 * time.Millisecond):
			}
		}
	}
	until("its first page", func() bool { return c.try("onboarding", nil, new(any)) == "" })
	c.onboard(t)
	until("its integrations", func() bool {
		var config struct{ State string }
		return c.try("config", nil, &config) == "" && config.State == "RUNNING"
	})
	wait.For(t, "the demo's lights", func() bool { return c.state("light.bed_light") == "off" })
	c.post(t, "probe/furnish", object{}, new(any))
	return c
}

func (c *core) onboard(t *testing.T) {
	var user struct {
		Code string `json:"auth_code"`
	}
	c.post(t, "onboarding/users", object{"name": "Ada", "username": "ada", "password": "made-up", "client_id": address, "language": "en"}, &user)
	response, err := http.PostForm(address+"/auth/token", url.Values{"grant_type": {"authorization_code"}, "code": {user.Code}, "client_id": {address}})
	must.Succeed(t, err)
	defer response.Body.Close()
	var grant struct {
		Token string `json:"access_token"`
	}
	must.Succeed(t, json.NewDecoder(response.Body).Decode(&grant))
	c.token = grant.Token
}

// try is a GET if there is no body. It returns what went wrong.
func (c *core) try(path string, body object, into any) string {
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body)
	}
	request, _ := http.NewRequest(method, address+"/api/"+path, bytes.NewReader(data))
	request.Close = true
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK || json.Unmarshal(answer, into) != nil {
		return response.Status + " " + string(answer)
	}
	return ""
}

func (c *core) post(t *testing.T, path string, body object, into any) {
	t.Helper()
	if problem := c.try(path, body, into); problem != "" {
		t.Fatalf("%s: %s", path, problem)
	}
}

// state is empty for an entity that does not exist.
func (c *core) state(id string) string {
	var entity struct{ State string }
	c.try("states/"+id, nil, &entity)
	return entity.State
}

// addIntegration fills in its one form, as its owner would.
func (c *core) addIntegration(t *testing.T, domain string, form object) {
	t.Helper()
	var step object
	c.post(t, "config/config_entries/flow", object{"handler": domain}, &step)
	flow, _ := step["flow_id"].(string)
	c.post(t, "config/config_entries/flow/"+flow, form, &step)
	if entry, _ := step["result"].(object); entry["state"] != "loaded" {
		t.Fatalf("adding %s ended in %v", domain, step)
	}
}

package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"comstar/display"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestAPanicIsLoggedAndReleasesItsLocks(t *testing.T) {
	recent := &recentLog{}
	b := openVirtual(t, Options{Log: recent.beside(slog.New(slog.DiscardHandler))}, "")
	routes := b.hubRoutes().(*http.ServeMux)
	routes.HandleFunc("/state", func(http.ResponseWriter, *http.Request) { b.update(func() { panic("PIN 4711") }) })
	routes.HandleFunc("/alerts", func(http.ResponseWriter, *http.Request) { b.changeAlerts(func(*alerts) { panic("PIN 4711") }) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { serve(ctx, listener, routes, b.log) })
	defer serving.Wait()
	defer stop()
	url := "http://" + listener.Addr().String()
	check := func(function string) {
		t.Helper()
		log, _ := recent.tail(ctx, terminal.LogRequest{Lines: 1})
		if line := fmt.Sprint(log.Lines); !strings.Contains(line, function) || strings.Contains(line, "PIN") {
			t.Errorf("want %s and no secret in the log line %s", function, line)
		}
		for _, lock := range []*sync.Mutex{&b.mu, &b.diskMu} {
			if !lock.TryLock() {
				t.Fatalf("%s left a lock taken", function)
			}
			lock.Unlock()
		}
	}

	for path, function := range map[string]string{"/state": "(*bridge).update", "/alerts": "(*bridge).changeAlerts"} {
		if response, err := http.Post(url+path+"?code=PIN", "", nil); err == nil {
			_ = response.Body.Close()
			t.Errorf("%s answered %s, though its outcome is unknown", path, response.Status)
		}
		check(function)
	}

	b.update(func() { b.shown.card = &display.Card{} }) // with no timer, dropping it panics
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"set_display","arguments":{"mode":"clock"}}}`
	if answer := rig.HTTP(t, http.MethodPost, url+terminal.MCPPath+terminal.Alias, call); !strings.Contains(string(answer.Body), "TIMEOUT") {
		t.Errorf("the tool answered %s", answer.Body)
	}
	check("(*shown).drop")
}

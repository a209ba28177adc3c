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
	"comstar/internal/terminal/room"
)

func TestAPanicIsLoggedAndReleasesItsLocks(t *testing.T) {
	recent := &recentLog{}
	b := openVirtual(t, Options{Log: recent.beside(slog.New(slog.DiscardHandler))}, "")
	routes := b.hubRoutes().(*http.ServeMux)
	routes.HandleFunc("/state", func(http.ResponseWriter, *http.Request) { b.room.Update(func(*room.State) { panic("PIN 4711") }) })
	routes.HandleFunc("/settings", func(http.ResponseWriter, *http.Request) {
		_ = b.room.Remember(func(*room.Settings) { panic("PIN 4711") })
	})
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
		_ = b.room.Remember(func(*room.Settings) {}) // hangs if a lock is still taken
	}

	for path, function := range map[string]string{"/state": "(*Room).Update", "/settings": "(*Room).Remember"} {
		if response, err := http.Post(url+path+"?code=PIN", "", nil); err == nil {
			_ = response.Body.Close()
			t.Errorf("%s answered %s, though its outcome is unknown", path, response.Status)
		}
		check(function)
	}

	b.room.Update(func(s *room.State) { s.Card = &display.Card{} }) // with no timer, dropping it panics
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"set_display","arguments":{"mode":"clock"}}}`
	if answer := rig.HTTP(t, http.MethodPost, url+terminal.MCPPath+terminal.Alias,
		call); !strings.Contains(string(answer.Body), "TIMEOUT") {
		t.Errorf("the tool answered %s", answer.Body)
	}
	check("(*Screen).dropCard")
}

package recognizer_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

func eachDialect(t *testing.T, test func(*testing.T, *recognizertest.Server, *recognizer.Client)) {
	t.Parallel()
	for _, dialect := range []recognizertest.Dialect{recognizertest.CodeProject, recognizertest.DeepStack} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			server := recognizertest.New(t, dialect)
			test(t, server, recognizer.New(recognizer.Config{URL: server.URL + "/"}))
		})
	}
}

func wantFault(t *testing.T, err error, code tool.Code, words string) {
	t.Helper()
	if err == nil || tool.AsFault(err, "").Code != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func TestAnEmptyRoomIsNoError(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ *recognizertest.Server, client *recognizer.Client) {
		if faces, err := client.Faces(t.Context(), cameratest.Picture(1)); err != nil || len(faces) != 0 {
			t.Errorf("got %v, %v", faces, err)
		}
	})
}

func TestAStrangerNeverGetsAResidentsName(t *testing.T) {
	eachDialect(t, func(t *testing.T, server *recognizertest.Server, client *recognizer.Client) {
		server.See(recognizer.Face{UserID: "Resident", Confidence: 0.67}, recognizer.Face{UserID: "resident", Confidence: 0.669})
		strict := recognizer.New(recognizer.Config{URL: server.URL, MinConfidence: 0.8})
		for _, mode := range []recognizertest.Mode{recognizertest.Working, recognizertest.Careless} {
			server.Set(mode)
			for client, want := range map[*recognizer.Client]string{client: "[{resident 0.67} {unknown 0}]", strict: "[{unknown 0} {unknown 0}]"} {
				if faces, err := client.Faces(t.Context(), cameratest.Picture(1)); fmt.Sprint(faces) != want {
					t.Errorf("mode %d: got %v, %v, want %s", mode, faces, err, want)
				}
			}
		}
	})
}

func TestAFailedServerIsNotAnEmptyRoom(t *testing.T) {
	eachDialect(t, func(t *testing.T, server *recognizertest.Server, client *recognizer.Client) {
		look := func(code tool.Code, words string) {
			t.Helper()
			_, err := client.Faces(t.Context(), cameratest.Picture(1))
			wantFault(t, err, code, words)
		}
		server.Set(recognizertest.Failing)
		look(tool.DeviceError, "An error occurred")
		server.Set(recognizertest.NoModule)
		look(tool.DeviceError, "does not serve face/recognize")
		server.Set(recognizertest.Hung)
		look(tool.Timeout, "did not answer")
		server.Close()
		look(tool.Unavailable, "out of reach")
	})
}

func TestAChangeIsReadBack(t *testing.T) {
	eachDialect(t, func(t *testing.T, server *recognizertest.Server, client *recognizer.Client) {
		ctx, photos := t.Context(), [][]byte{cameratest.Picture(1), cameratest.Picture(2)}
		wantFault(t, client.Register(ctx, "resident", photos...), tool.DeviceError, "found no face")
		server.See(recognizer.Face{}, recognizer.Face{})
		wantFault(t, client.Register(ctx, "resident", photos...), tool.DeviceError, "photo 1 shows 2 faces")
		server.See(recognizer.Face{})
		if err := client.Register(ctx, "resident", photos...); err != nil || !slices.EqualFunc(server.Photos("resident"), photos, slices.Equal) {
			t.Fatalf("the server has %d photos after %v", len(server.Photos("resident")), err)
		}
		server.Set(recognizertest.Forgetful)
		wantFault(t, client.Register(ctx, "tenant", photos...), tool.DeviceError, "does not show it")
		wantFault(t, client.Delete(ctx, "resident"), tool.DeviceError, "does not show it")
	})
}

func TestOddAnswers(t *testing.T) {
	t.Setenv("VISION_KEY", "hunter2")
	elsewhere := recognizertest.New(t, recognizertest.DeepStack)
	for _, c := range []struct {
		status int
		body   string
		code   tool.Code
		words  string
	}{
		{200, `<html>`, tool.DeviceError, "no result"},
		{200, `{}` + strings.Repeat(" ", 1<<20-2), tool.DeviceError, "no reason given"},
		{200, `{}` + strings.Repeat(" ", 1<<20-1), tool.DeviceError, "over 1 MiB"},
		{200, `{"success":false,"error":"The request timed out."}`, tool.Timeout, "did not answer"},
		{400, `{"success":false,"error":"bad key hunter2"}`, tool.DeviceError, "bad key ***"},
		{401, ``, tool.DeviceError, "api_key_env"},
		{503, ``, tool.Unavailable, "not ready"},
		{307, ``, tool.DeviceError, "HTTP 307"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", elsewhere.URL+r.URL.Path)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := recognizer.New(recognizer.Config{URL: server.URL, APIKeyEnv: "VISION_KEY"}).Faces(t.Context(), cameratest.Picture(1))
		wantFault(t, err, c.code, c.words)
		server.Close()
	}
}

package fetch

import (
	"compress/gzip"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve returns the URL of a server on loopback, and a client that may reach it alone.
func serve(t *testing.T, handler http.HandlerFunc) (string, *Client) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, allowing(server.URL)
}

func allowing(entries ...string) *Client {
	client := &Client{}
	client.Apply(Config{Allow: entries})
	return client
}

func raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, answer)
	}
}

func get(t *testing.T, client *Client, url string) (string, error) {
	data, err := client.Get(t.Context(), Request{URL: url}, 1024)
	return string(data), err
}

func TestAHostIsReachedOnlyWhileItIsListed(t *testing.T) {
	var requests atomic.Int32
	url, _ := serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	redirector, client := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, url, http.StatusFound) })
	byName := strings.Replace(url, "127.0.0.1", "localhost", 1)
	for _, target := range []string{url, byName, strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1), redirector} {
		if _, err := get(t, client, target); !errors.Is(err, ErrRefused) || Fault(err).Code != tool.PermissionDenied {
			t.Errorf("%s: %v", target, err)
		}
	}
	if _, err := get(t, &Client{}, url); !errors.Is(err, ErrRefused) || requests.Load() != 0 {
		t.Fatalf("%v, after %d requests", err, requests.Load())
	}
	client.Apply(Config{Allow: []string{url, redirector}})
	if _, err := get(t, client, redirector); err != nil || requests.Load() != 1 {
		t.Fatalf("listed: %v, after %d requests", err, requests.Load())
	}
	client.Apply(Config{})
	if _, err := get(t, client, url); !errors.Is(err, ErrRefused) {
		t.Errorf("no longer listed: %v", err)
	}
}

func TestRedirectsAtAndOverTheirLimitCarryNoSecret(t *testing.T) {
	url, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.URL.Path[1:]); left > 0 {
			http.Redirect(w, r, strconv.Itoa(left-1), http.StatusTemporaryRedirect)
		}
	})
	if _, err := get(t, client, url+"/5"); err != nil {
		t.Error(err)
	}
	if _, err := get(t, client, url+"/6"); err == nil || !strings.Contains(err.Error(), "more than 5") {
		t.Error(err)
	}
	echo, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Referer()+r.Header.Get("Authorization")+r.Header.Get("Cookie")+r.Header.Get("Icy-Metadata"))
	})
	first, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "secret" && r.URL.Query().Get("q") == "a b" {
			w.Header().Set("Set-Cookie", "a=b")
			http.Redirect(w, r, echo, http.StatusFound)
		}
	})
	request := Request{URL: " " + strings.Replace(first, "http://", "HTTP://me:secret@", 1) + "?q=a b\n", Header: http.Header{"Icy-Metadata": {"1"}}}
	if got, err := allowing(first, echo).Get(t.Context(), request, 100); string(got) != "1" {
		t.Errorf("the second host got %q: %v", got, err)
	}
}

func TestABodyAtAndOverItsLimit(t *testing.T) {
	url, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		body := io.Writer(w)
		switch r.URL.Path {
		case "/chunked":
			_ = http.NewResponseController(w).Flush()
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			defer packer.Close()
			body = packer
		}
		_, _ = body.Write(make([]byte, size))
	})
	for _, path := range []string{"/plain", "/chunked", "/gzip"} {
		if got, err := get(t, client, url+path+"?1024"); len(got) != 1024 {
			t.Errorf("%s at the limit: %v", path, err)
		}
		if _, err := get(t, client, url+path+"?1025"); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s over it: %v", path, err)
		}
	}
}

func TestAnErrorGivesTheCauseAndNoSecret(t *testing.T) {
	for want, answer := range map[string]string{
		"404 Not Found":   "HTTP/1.1 404 hunter2\r\n\r\nhunter2",
		"not an http":     "HTTP/1.1 302 Found\r\nLocation: ftp://127.0.0.1/hunter2\r\n\r\n",
		"redirects to":    "HTTP/1.1 302 Found\r\nLocation: /%zz-hunter2\r\n\r\n",
		"not valid HTTP":  "SSH-2.0-hunter2\r\n\r\n",
		"are over 64 KiB": "HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 64<<10) + "\r\n\r\n",
		"hung up":         "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
	} {
		url, client := serve(t, raw(answer))
		_, err := get(t, client, strings.Replace(url, "//", "//hunter2:hunter2@", 1)+"/hunter2?hunter2")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || Fault(err).Hint == "" {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	url, client := serve(t, func(http.ResponseWriter, *http.Request) {})
	longest := url + "/" + strings.Repeat("a", MaxURL-len(url)-1)
	if _, err := get(t, client, longest); err != nil {
		t.Error(err)
	}
	for _, bad := range []string{"", "file:///hunter2", "http:///hunter2", url + "/%zz-hunter2", url + "/a\r\nhunter2: b", longest + "a"} {
		if _, err := get(t, client, bad); !errors.Is(err, ErrBadURL) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: %v", bad, err)
		}
	}
}

func TestTLSIsCheckedAndSHOUTcastIsUnderstood(t *testing.T) {
	station := raw("ICY 200 OK\r\nicy-name: Night\r\n\r\nsound")
	secure := httptest.NewUnstartedServer(station)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	url, _ := serve(t, station)
	if _, err := get(t, &Client{}, secure.URL); !errors.Is(err, ErrRefused) {
		t.Errorf("unlisted: %v", err)
	}
	client := allowing(url, secure.URL)
	if _, err := get(t, client, secure.URL); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("untrusted: %v", err)
	}
	client.Roots = x509.NewCertPool()
	client.Roots.AddCert(secure.Certificate())
	for _, target := range []string{url, secure.URL} {
		if got, err := get(t, client, target); got != "sound" {
			t.Errorf("%s: %q, %v", target, got, err)
		}
	}
}

func TestAStreamEndsWhenItStalls(t *testing.T) {
	url, client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	response, err := client.Open(t.Context(), Request{URL: url, Idle: 10 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); !errors.Is(err, ErrStalled) {
		t.Error(err)
	}
}

func TestAPausedReaderIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		stream := &body{ctx: ctx, cancel: cancel, content: io.NopCloser(strings.NewReader("ab")), idle: IdleTime}
		defer stream.Close()
		_, _ = fmt.Fscanf(stream, "a")
		time.Sleep(time.Hour)
		if ctx.Err() != nil {
			t.Error(context.Cause(ctx))
		}
	})
}

func TestASilentServerIsGivenUp(t *testing.T) {
	t.Parallel()
	url, client := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := get(t, client, url); !errors.Is(err, ErrStalled) {
		t.Error(err)
	}
}

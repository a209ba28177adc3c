package oauth_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/rig"
)

func TestAClientIsKnownByItsMetadataDocument(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	publish := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		id, size := "https://"+r.Host+r.URL.Path, 16<<10
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/claims-to-be-moved", http.StatusFound)
			return
		case "/claims-to-be-moved":
			id = "https://" + r.Host + "/moved"
		case "/large":
			size++
		}
		text := fmt.Sprintf(`{"client_id": %q, "client_name": "Published", "redirect_uris": [%q, "javascript:x"]}`, id, callback)
		fmt.Fprint(w, text+strings.Repeat(" ", size-len(text)))
	})
	site, unlisted := httptest.NewTLSServer(publish), httptest.NewTLSServer(publish)
	t.Cleanup(site.Close)
	t.Cleanup(unlisted.Close)
	dir := rig.Files(t, map[string]string{
		"roots.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})),
		"agent.yaml": fmt.Sprintf("fetch: {allow: [%q]}", site.Listener.Addr()),
	})
	hub := rig.StartHub(t, rig.Env("SSL_CERT_FILE="+filepath.Join(dir, "roots.pem")), rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	c := &client{owner: newOwner(t, hub), ID: site.URL + "/client.json"}

	newStranger(t, hub).open(c.request()).want(http.StatusUnauthorized, "Log in to approve")
	c.open(c.request("client_id", unlisted.URL+"/client.json")).want(http.StatusBadRequest, "fetch.allow")
	c.open(c.request("client_id", site.URL)).want(http.StatusBadRequest, "with a path")
	c.open(c.request("client_id", site.URL+"/a/../client.json")).want(http.StatusBadRequest, "dot segment")
	if fetches.Load() != 0 {
		t.Error("the hub fetched a document that it should not have")
	}
	c.open(c.request()).want(http.StatusOK, "published by <code>"+site.Listener.Addr().String())
	c.call("/mcp", c.exchange(c.login().refreshing()), http.StatusOK)

	c.open(c.request("redirect_uri", callback+"2")).want(http.StatusBadRequest, "not one that the client registered")
	c.open(c.request("redirect_uri", "javascript:x")).want(http.StatusBadRequest, "must be https")
	for path, why := range map[string]string{"/moved": "redirects", "/claims-to-be-moved": "other than its own URL", "/large": "over 16 KiB"} {
		c.open(c.request("client_id", site.URL+path)).want(http.StatusBadRequest, why)
	}
}

package formats_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

func TestAnOAuthClientStaysLoggedInAndAnExpiredTokenOut(t *testing.T) {
	t.Parallel()
	const fixture = "testdata/7-oauth/"
	var held struct{ ID, Secret, Replaced, Refresh, Expired string }
	must.Succeed(t, json.Unmarshal([]byte(read(t, fixture+"clients.json")), &held))
	hub := startHub(t, copyOf(t, fixture+"hub"))
	refresh := func(token string) rig.Response {
		form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {token}, "client_id": {held.ID}, "client_secret": {held.Secret}}
		return rig.HTTP(t, http.MethodPost, hub.URL+"/oauth/token", form.Encode(), "Content-Type: application/x-www-form-urlencoded")
	}
	var got struct {
		Access string `json:"access_token"`
	}
	refresh(held.Refresh).Want(http.StatusOK).Decode(&got)
	hub.Connect("/mcp", got.Access).Call("list_rooms", rig.Args{}).OK()
	hub.Post("/mcp", held.Expired, "{}").Want(http.StatusUnauthorized)

	refresh(held.Replaced).Want(http.StatusBadRequest)
	hub.Post("/mcp", got.Access, "{}").Want(http.StatusUnauthorized)
}

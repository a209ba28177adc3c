package admin

import (
	"context"
	"net/http"

	"comstar/internal/hub/access"
	"comstar/internal/hub/oauth"
)

// ReviewClient checks the OAuth request that an operator's browser has brought.
func (s *Service) ReviewClient(r *http.Request) (oauth.Request, error) { return s.hub.OAuth.Review(r) }

// WaitingClient returns the request whose Sealed field this was.
func (s *Service) WaitingClient(sealed string) (oauth.Request, error) {
	return s.hub.OAuth.Unseal(sealed)
}

// ApproveClient makes a token for an OAuth client, and returns the URL that takes the approval to it.
func (s *Service) ApproveClient(_ context.Context, request oauth.Request, in TokenRequest) (string, error) {
	if room := request.Room(); room != "" && len(in.Rooms) == 0 { // or after a rename, it would reach the next room of that name
		in.Rooms = []string{room}
	}
	token, err := s.issue(access.Token{Grant: in.Grant, Lifetime: in.Expires, OAuth: request.Client()}, "")
	if err != nil {
		return "", err
	}
	return s.hub.OAuth.Approve(request, token.Secret), nil
}

// AgentIDs lists the agents that a token can be limited to.
func (s *Service) AgentIDs() (ids []string) {
	for _, agent := range s.hub.Config().Agents {
		ids = append(ids, agent.ID)
	}
	return ids
}

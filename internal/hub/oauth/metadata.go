package oauth

import (
	"net/http"
	"strings"
)

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
	authMethods   = []string{"none", "client_secret_basic", "client_secret_post"}
)

// resourceMetadata is RFC 9728's. It lists no scopes, since the owner chooses what a client may do.
type resourceMetadata struct {
	Resource      string   `json:"resource"`
	Name          string   `json:"resource_name"`
	Servers       []string `json:"authorization_servers"`
	BearerMethods []string `json:"bearer_methods_supported"`
}

// serverMetadata is RFC 8414's.
type serverMetadata struct {
	Issuer            string   `json:"issuer"`
	Authorize         string   `json:"authorization_endpoint"`
	Token             string   `json:"token_endpoint"`
	Register          string   `json:"registration_endpoint"`
	Revoke            string   `json:"revocation_endpoint"`
	ResponseTypes     []string `json:"response_types_supported"`
	ResponseModes     []string `json:"response_modes_supported"`
	GrantTypes        []string `json:"grant_types_supported"`
	TokenAuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
	RevokeAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	ChallengeMethods  []string `json:"code_challenge_methods_supported"`
	MetadataDocuments bool     `json:"client_id_metadata_document_supported"`
	SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
}

// describeResource answers alike for providers that exist and those that do not, so that it names none to strangers.
func (s *Server) describeResource(r *http.Request) (any, *refusal) {
	issuer, refused := s.issuer(r)
	if refused != nil {
		return nil, refused
	}
	resource := issuer + strings.TrimPrefix(r.URL.EscapedPath(), resourcePath)
	if _, refused := audienceOf(resource, issuer); refused != nil {
		return nil, refused.withStatus(http.StatusNotFound)
	}
	return resourceMetadata{Resource: resource, Name: "comstar", Servers: []string{issuer}, BearerMethods: []string{"header"}}, nil
}

func (s *Server) describeServer(r *http.Request) (any, *refusal) {
	issuer, refused := s.issuer(r)
	if refused != nil {
		return nil, refused
	}
	return serverMetadata{
		Issuer:            issuer,
		Authorize:         issuer + authorizePath,
		Token:             issuer + tokenPath,
		Register:          issuer + registerPath,
		Revoke:            issuer + revokePath,
		ResponseTypes:     responseTypes,
		ResponseModes:     []string{"query"},
		GrantTypes:        grantTypes,
		TokenAuthMethods:  authMethods,
		RevokeAuthMethods: authMethods,
		ChallengeMethods:  []string{"S256"},
		MetadataDocuments: true,
		SendsIssuer:       true,
	}, nil
}

// Challenge is part of [access.Authority].
func (s *Server) Challenge(r *http.Request) string {
	issuer, refused := s.issuer(r)
	if refused != nil || !covers(wholeHub, r.URL.Path) {
		return ""
	}
	return `resource_metadata="` + issuer + resourcePath + r.URL.EscapedPath() + `"`
}

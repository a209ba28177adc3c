// Package oauth has real clients log in to a hub by OAuth, directly and through Caddy. Run it with `make interop ONLY=OAuth`.
package oauth

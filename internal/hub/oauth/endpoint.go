package oauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// A refusal is an OAuth error response.
type refusal struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string { return r.Description }

// refuse makes a 400. RFC 6749 allows a description no quotation mark, backslash or letter beyond ASCII.
func refuse(code, format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func (r *refusal) withStatus(status int) *refusal {
	r.status = status
	return r
}

// OpenToPages reports whether any site's script may ask for this path. None of them takes a cookie.
func OpenToPages(path string) bool {
	return strings.HasPrefix(path, "/.well-known/") || strings.HasPrefix(path, "/oauth/")
}

// endpoint serves a function's result as JSON, to programs and to any site's script.
func (s *Server) endpoint(method string, answer func(*http.Request) (any, *refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		if r.Method == http.MethodOptions {
			answerPreflight(w, r, method)
			return
		}
		header.Set("Content-Type", "application/json")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if r.Method != method {
			header.Set("Allow", method)
			writeRefusal(w, refuse("invalid_request", "use %s", method).withStatus(http.StatusMethodNotAllowed))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		result, refused := answer(r)
		if refused != nil {
			s.Log.Debug("refused an OAuth request", "error", refused.Code, "why", refused.Description)
			writeRefusal(w, refused)
			return
		}
		if r.URL.Path == registerPath {
			w.WriteHeader(http.StatusCreated)
		}
		_ = json.NewEncoder(w).Encode(result)
	}
}

func writeRefusal(w http.ResponseWriter, refused *refusal) {
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="comstar"`)
	}
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(refused)
}

// CORS opens an MCP endpoint to the page that is asking, whose Origin the caller has checked.
func CORS(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := r.Header.Get("Origin")
		if page == "" {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", page)
		w.Header().Set("Access-Control-Expose-Headers", "WWW-Authenticate, Mcp-Session-Id, Mcp-Protocol-Version")
		w.Header().Add("Vary", "Origin")
		if r.Method == http.MethodOptions {
			answerPreflight(w, r, "GET, POST, DELETE")
			return
		}
		next.ServeHTTP(w, r)
	}
}

func answerPreflight(w http.ResponseWriter, r *http.Request, methods string) {
	w.Header().Set("Access-Control-Allow-Methods", methods)
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

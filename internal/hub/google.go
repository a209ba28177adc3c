package hub

import "net/http"

func (h *hub) googleRoutes(*http.ServeMux) {}

package hub

import "net/http"

func (h *hub) faceRoutes(*http.ServeMux) {}

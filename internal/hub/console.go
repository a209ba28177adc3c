package hub

import "net/http"

func (h *hub) consoleRoutes(*http.ServeMux)  {}
func (h *hub) consoleCommand(*http.ServeMux) {}

package hub

import "net/http"

func (h *hub) backupRoutes(*http.ServeMux) {}

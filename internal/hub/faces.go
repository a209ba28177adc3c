package hub

import (
	"context"
	"net/http"

	"comstar/internal/operator"
	"comstar/internal/vision"
)

func (h *hub) faceRoutes(mux *http.ServeMux) {
	operator.EnrolFace.Handle(mux, func(ctx context.Context, in vision.Enrolment) (string, error) {
		return h.setup.Load().vision.Enrol(ctx, in)
	})
	operator.Faces.Handle(mux, func(ctx context.Context, _ operator.None) ([]string, error) {
		return h.setup.Load().vision.Enrolled(ctx)
	})
	operator.DeleteFace.Handle(mux, func(ctx context.Context, user string) (operator.None, error) {
		return operator.None{}, h.setup.Load().vision.Forget(ctx, user)
	})
}

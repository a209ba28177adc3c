package formats_test

import (
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/operator"
)

const revocations = "testdata/3-revocations/"

func TestRevocationsOfEachKindAndAllowedProvidersCarryOn(t *testing.T) {
	t.Parallel()
	data := copyOf(t, revocations+"hub")
	hub := startHub(t, data, "--config", revocations+"config/agent.yaml")
	for _, kind := range []string{"gone", "filed", "marked"} {
		hub.Post("/mcp", token(kind), "{}").Want(http.StatusUnauthorized)
	}
	hub.Connect("/mcp", token("allow")).Call("home_security_status", rig.Args{}).OK()
	if terminals := hub.Run("terminals").OK(); !strings.Contains(terminals, "kitchen") {
		t.Errorf("the terminals are %s", terminals)
	}
	hub.Run("call", "feeder_feed", "idempotency_key=breakfast").OK()
	if operations, err := operator.Operations.Send(t.Context(), data, 10); err != nil || len(operations) != 1 {
		t.Errorf("the spent key left %d operations: %v", len(operations), err)
	}
}

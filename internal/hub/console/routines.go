package console

import (
	"fmt"
	"net/http"

	"comstar/internal/hub/routine"
)

func (c *Console) routines(*http.Request) (any, error) { return c.admin.Routines(), nil }

func (c *Console) runRoutine(r *http.Request) (outcome, error) {
	name := r.PostFormValue("routine")
	firing, err := c.admin.RunRoutine(r.Context(), routine.Trial{Name: name})
	return outcome{Failed: firing.Outcome.Failed(), Text: fmt.Sprintf("%s: %s", name, firing)}, err
}

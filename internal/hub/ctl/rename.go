package ctl

import (
	"fmt"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
)

func (h Hub) Rename(in admin.Renaming) error {
	renamed, err := operator.Rename.Send(h.Ctx, h.Data, in)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(h.Out, "The room is now called %s.\n", renamed.Room)
	for _, note := range renamed.Notes {
		h.Hintf("%s", note)
	}
	return err
}

package ctl

import (
	"fmt"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/tunnel"
)

func (h Hub) Approve(in admin.Approval) error {
	approved, err := operator.Approve.Send(h.Ctx, h.Data, in)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(h.Out, approved.Summary())
	for _, note := range approved.Notes() {
		h.Hintf("%s", note)
	}
	return err
}

func (h Hub) ListWaiting(format cli.Listing) error {
	return list(h, format, operator.Waiting, "ADDRESS\tNAME", func(w tunnel.Waiting) []string { return []string{w.Address, w.Name} })
}

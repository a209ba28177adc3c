package ctl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"comstar/internal/hub/access"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/journal"
)

// list prints what a command answers, as a table or as JSON.
func list[T any](h Hub, format cli.Listing, command operator.Command[operator.None, []T], heading string, row func(T) []string) error {
	items, err := command.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(h.Env, format, items, heading, row)
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func (h Hub) ListTerminals(format cli.Listing) error {
	return list(h, format, operator.Terminals, "ROOM\tSTATE\tSINCE\tADDRESS\tVERSION", func(t fleet.Status) []string {
		state := "offline"
		if t.Online {
			state = "online"
		}
		if t.ClonedKey != "" {
			state += ", with a cloned key at " + t.ClonedKey
		}
		return []string{t.Room, state, when(t.Since), t.Address, t.Version}
	})
}

func (h Hub) ListTickets(format cli.Listing) error {
	return list(h, format, operator.Tickets, "ID\tROOM\tEXPIRES\tREPLACES", func(t fleet.Ticket) []string {
		return []string{t.ID, t.Room, when(t.Expires), strconv.FormatBool(t.Replaces)}
	})
}

func (h Hub) ListTokens(format cli.Listing) error {
	const heading = "ID\tUSER\tGUEST\tAGENT\tROOMS\tALLOW\tCREATED\tCLIENT\tEXPIRES\tLAST USED"
	return list(h, format, operator.Tokens, heading, func(t access.Token) []string {
		rooms, client := cmp.Or(strings.Join(t.Rooms, ","), "all"), t.Client
		if t.OAuth != nil {
			client = t.OAuth.Name + " (OAuth, " + t.OAuth.Destination + ")"
		}
		if t.Metrics {
			rooms, client = "none", "(metrics)"
		}
		expires := cmp.Or(when(t.Expires), "never")
		if t.Expired {
			expires = "expired " + expires
		} else if t.Held {
			expires += " (held: set the hub's clock)"
		}
		guest, allow := strconv.FormatBool(t.Guest), strings.Join(t.Allow, ",")
		return []string{t.ID, t.User, guest, t.Agent, rooms, allow, when(t.Created), client, expires, when(t.LastUsed)}
	})
}

func (h Hub) ListTools(format cli.Listing) error {
	return list(h, format, operator.Tools, "TOOL\tARGUMENTS\tDOES", func(l tool.Listing) []string {
		input := l.Input()
		arguments := slices.Clone(input.Required)
		for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
			if !slices.Contains(input.Required, name) {
				arguments = append(arguments, "["+name+"]")
			}
		}
		summary, _, _ := strings.Cut(l.Description(), ". ")
		return []string{l.Name, strings.Join(arguments, " "), fmt.Sprintf("%.140s", strings.TrimSuffix(summary, "."))}
	})
}

func (h Hub) ListServices(format cli.Listing) error {
	return list(h, format, operator.Services, "SERVICE\tROOM\tBACKEND\tMETHODS\tHEALTH", func(s service.Status) []string {
		return []string{s.Name, s.Room, s.Backend, strings.Join(s.Methods, " "), cmp.Or(s.Problem, "ok")}
	})
}

func (h Hub) ListFaces(format cli.Listing) error {
	users, err := operator.Faces.Send(h.Ctx, h.Data, operator.None{})
	if err != nil {
		return err
	}
	type face struct {
		UserID string `json:"userid"`
	}
	faces := []face{}
	for _, user := range users {
		faces = append(faces, face{user})
	}
	return cli.List(h.Env, format, faces, "USER", func(f face) []string { return []string{f.UserID} })
}

func (h Hub) ListOperations(format cli.Listing, limit int) error {
	operations, err := operator.Operations.Send(h.Ctx, h.Data, limit)
	if err != nil {
		return err
	}
	return cli.List(h.Env, format, operations, operationHeading, operationRow)
}

func (h Hub) ListUnknownOperations(format cli.Listing) error {
	return list(h, format, operator.UnknownOperations, operationHeading, operationRow)
}

const operationHeading = "ID\tSTARTED\tSTATE\tUSER\tCALL\tKEY\tCAUSE"

func operationRow(op journal.Operation) []string {
	call := strings.TrimSpace(op.Room + " " + op.Service + " " + op.Method + " " + string(op.Arguments))
	if op.Verdict {
		op.Cause = "settled by the operator"
	}
	return []string{op.ID, when(op.Started), string(op.State), op.User, call, op.Key, op.Cause}
}

package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"comstar/internal/hub/admin"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// How many of each the page shows.
const (
	shownCalls      = 100
	shownUnknown    = 50
	shownOperations = 20
)

// recent holds the latest calls, and each provider's latest failure.
type recent struct {
	mu       sync.Mutex
	count    uint64
	calls    [shownCalls]router.Record
	failures map[[2]string]router.Record // by provider and room, and by provider alone
}

func (r *recent) add(record router.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls[r.count%shownCalls] = record
	r.count++
	switch tool.Code(record.Outcome) {
	case "ok", "no_such_tool", tool.InvalidParams, tool.PermissionDenied: // not the provider's fault
	default:
		if r.failures == nil {
			r.failures = map[[2]string]router.Record{}
		}
		r.failures[[2]string{record.Provider, record.Room}], r.failures[[2]string{record.Provider}] = record, record
	}
}

func (r *recent) lastError(p *router.Provider) *router.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	if record, ok := r.failures[[2]string{string(p.ID), p.Room}]; ok {
		return &record
	}
	return nil
}

type numberedCall struct {
	Number uint64
	router.Record
}

// newest lists the calls, newest first.
func (r *recent) newest() (calls []numberedCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := r.count; n > 0 && len(calls) < shownCalls; n-- {
		calls = append(calls, numberedCall{n, r.calls[(n-1)%shownCalls]})
	}
	return calls
}

type activityView struct {
	Unknown, Operations []operation
	MoreUnknown         int
	Calls               []numberedCall
}

type operation struct{ journal.Operation }

type argument struct{ Name, Value string }

// Asked is the operation's arguments, whose secrets the journal has masked.
func (op operation) Asked() (asked []argument) {
	members := rpc.Members(op.Arguments)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := string(members[name])
		_ = json.Unmarshal(members[name], &value) // text loses its quotes
		asked = append(asked, argument{name, clip(value, maxProblem)})
	}
	return asked
}

func (c *Console) activity(r *http.Request) (any, error) {
	unknown, unknownErr := c.admin.UnknownOperations(r.Context())
	operations, err := c.admin.Operations(r.Context(), shownOperations)
	view := activityView{Calls: c.recent.newest(), MoreUnknown: max(0, len(unknown)-shownUnknown)}
	for _, op := range unknown[:len(unknown)-view.MoreUnknown] {
		view.Unknown = append(view.Unknown, operation{op})
	}
	for _, op := range operations {
		view.Operations = append(view.Operations, operation{op})
	}
	return view, errors.Join(unknownErr, err)
}

func (c *Console) settle(r *http.Request) (outcome, error) {
	id, state := r.PostFormValue("operation"), journal.State(r.PostFormValue("state"))
	if state != journal.Committed && state != journal.Failed {
		return outcome{}, errors.New("say whether it happened, with one of the two buttons")
	}
	err := c.admin.Resolve(r.Context(), admin.Resolution{ID: id, Happened: state == journal.Committed})
	return outcome{Text: fmt.Sprintf("Operation %s is settled as %s.", id, state)}, err
}

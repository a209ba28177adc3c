package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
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

// namedArguments is how many bytes of its arguments help to name an operation.
const namedArguments = 200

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

// InWords names the operation to a person, as in "feeder feed in hall (grams 40), asked by ada".
func (op operation) InWords() string {
	words := op.Service + " " + op.Method
	if op.Room != "" {
		words += " in " + op.Room
	}
	var asked []string
	for _, a := range op.Asked() {
		asked = append(asked, a.Name+" "+a.Value)
	}
	if len(asked) > 0 {
		words += " (" + clip(strings.Join(asked, ", "), namedArguments) + ")"
	}
	return words + ", asked by " + op.User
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
	unknown, err := c.admin.UnknownOperations(r.Context())
	if err != nil {
		return outcome{}, err
	}
	i := slices.IndexFunc(unknown, func(op journal.Operation) bool { return op.ID == id })
	if i < 0 {
		return outcome{Failed: true, Text: "Nothing was changed: that has been settled meanwhile. Side effects shows how."}, nil
	}
	verdict := "did not happen"
	if state == journal.Committed {
		verdict = "happened"
	}
	err = c.admin.Resolve(r.Context(), admin.Resolution{ID: id, Happened: state == journal.Committed})
	return outcome{Text: fmt.Sprintf("Recorded on your word: %s, %s.", operation{unknown[i]}.InWords(), verdict)}, err
}

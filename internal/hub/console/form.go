package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/toolform"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// maxFormsCost bounds the forms that a page draws unasked.
const maxFormsCost = 4 << 20

// A form calls one tool.
type form struct {
	Provider          string // its address
	Tool, Description string
	ReadOnly          bool
	Users             []string // whose accounts it can act with
	User              string
	Arguments         *toolform.Field // nil until it is asked for
	Problem           error           // why it takes only JSON
	Open              bool
}

func (c *Console) forms(p *router.Provider) (forms []form) {
	users := c.accountsFor(p)
	forms = formsOf(p)
	for i := range forms {
		forms[i].Users = users
	}
	return forms
}

func formsOf(p *router.Provider) (forms []form) {
	cost := 0
	for _, listing := range p.Tools {
		f := headingOf(p, listing)
		if cost <= maxFormsCost {
			f = formOf(p, listing, nil)
			cost += f.Arguments.Cost
		}
		forms = append(forms, f)
	}
	return forms
}

func headingOf(p *router.Provider, listing tool.Listing) form {
	return form{Provider: p.Address(), Tool: listing.Name, Description: clip(listing.Description(), maxProblem), ReadOnly: listing.ReadOnly}
}

func (c *Console) accountsFor(p *router.Provider) (users []string) {
	if !p.Personal {
		return nil
	}
	for _, account := range c.admin.GoogleAccounts() {
		if account.Problem == "" {
			users = append(users, account.User)
		}
	}
	return users
}

func formOf(p *router.Provider, listing tool.Listing, posted url.Values) form {
	schema := toolform.Of(p.Shown(listing))
	if p.Rooms != nil {
		rooms := slices.Sorted(slices.Values(p.Rooms.Keys()))
		if slices.Contains(p.AllRooms, listing.Name) {
			rooms = append(rooms, caller.AllRooms)
		}
		schema.Offer("room", rooms)
	}
	f := headingOf(p, listing)
	f.Arguments, f.Problem = schema.Form(posted)
	f.User, f.Open = posted.Get("user"), posted != nil
	return f
}

func (c *Console) postedForm(r *http.Request) (*router.Provider, form, error) {
	p := c.admin.Provider(r.PostFormValue("provider"))
	if p == nil {
		return nil, form{}, errNoProvider
	}
	listing, listed := p.Find(r.PostFormValue("tool"))
	if !listed {
		return nil, form{}, errNoProvider
	}
	return p, formOf(p, listing, r.PostForm), nil
}

// redraw shows a form again, with an entry more or less, or another way chosen. It calls nothing.
func (c *Console) redraw(r *http.Request) (any, error) {
	p, f, err := c.postedForm(r)
	if err != nil {
		return nil, err
	}
	f.Users = c.accountsFor(p)
	return struct{ Forms []form }{[]form{f}}, nil
}

// try calls a tool from its form.
func (c *Console) try(r *http.Request) (outcome, error) {
	p, f, err := c.postedForm(r)
	if err != nil {
		return outcome{}, err
	}
	arguments, err := f.Arguments.Value()
	if err = cmp.Or(f.Problem, err); err != nil {
		return outcome{}, fmt.Errorf("nothing was called: %w", err)
	}
	who := asOperator()
	who.User = cmp.Or(f.User, who.User)
	began := time.Now()
	result, err := c.admin.CallExactly(r.Context(), p, tool.Call{Caller: who, Tool: f.Tool, Arguments: arguments})
	if err != nil && result.Fault() == nil {
		return outcome{}, err
	}
	return outcomeOf(result, time.Since(began)), nil
}

// call returns a tool's failure as its error.
func (c *Console) call(ctx context.Context, who caller.Caller, address, name string, texts map[string]string) (tool.Parts, error) {
	p := c.admin.Provider(address)
	if p == nil {
		return tool.Parts{}, errNoProvider
	}
	result, err := c.admin.CallProvider(ctx, who, p, admin.ToolCall{Tool: name, Arguments: texts})
	parts := result.Parts()
	if fault := parts.Fault(); fault != nil {
		return parts, fault
	}
	return parts, err
}

// argumentTexts reads the fields named arg.NAME of a form that was written by hand. It leaves out the empty ones.
func argumentTexts(r *http.Request) map[string]string {
	texts := map[string]string{}
	for key, values := range r.PostForm {
		if name, ok := strings.CutPrefix(key, "arg."); ok && values[0] != "" {
			texts[name] = strings.ReplaceAll(values[0], "\r\n", "\n") // as browsers send a line break
		}
	}
	return texts
}

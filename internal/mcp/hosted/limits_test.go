package hosted

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"comstar/internal/protocol/rpc"
)

func TestRequestsAtAndOverTheirCount(t *testing.T) {
	c := &client{pending: map[string]*question{}}
	for i := range 1025 {
		if _, err := c.open(t.Context(), "ping"); (err != nil) != (i == 1024) {
			t.Fatalf("request %d: %v", i+1, err)
		}
	}
	c.settle("1", answer{})
	if _, err := c.open(t.Context(), "ping"); err != nil {
		t.Errorf("after an answer: %v", err)
	}
}

// A pager lists the same number of tools on each of its pages.
type pager struct {
	client      *client
	pages, each int
}

func (*pager) initialized(string) {}

func (p *pager) send(_ context.Context, _ rpc.Message, asked *question) error {
	next := ""
	if p.pages--; p.pages > 0 {
		next = "more"
	}
	p.client.settle(asked.id, answer{result: fmt.Appendf(nil, `{"tools":[{}%s],"nextCursor":%q}`, strings.Repeat(",{}", p.each-1), next)})
	return nil
}

func TestAToolListAtAndOverItsLimits(t *testing.T) {
	for _, list := range []struct{ pages, each, want int }{{100, 10, 1000}, {101, 1, 0}, {1, 1001, 0}} {
		c := &client{scope: newScope(t.Context()), pending: map[string]*question{}}
		c.wire = &pager{c, list.pages, list.each}
		if got, err := listTools(c); len(got) != list.want || (err != nil) != (list.want == 0) {
			t.Errorf("%+v: %d tools, %v", list, len(got), err)
		}
		c.stop()
	}
}

func TestSubscriptionsAtAndOverTheirCount(t *testing.T) {
	var a audience
	for _, id := range []string{"one", "other"} {
		for i := range 257 {
			if taken := a.subscribe(subscriber{id: id}, strconv.Itoa(i)); taken != (i < 256) {
				t.Fatalf("subscription %d of %s: taken is %t", i+1, id, taken)
			}
		}
	}
}

func TestWaitingNotificationsAtAndOverTheirCount(t *testing.T) {
	var a audience
	notes, leave := a.join(t.Context(), subscriber{})
	defer leave()
	for sent := 1; sent <= 257; sent++ {
		if a.tellLog(nil, &callers{}); len(notes) != min(sent, 256) {
			t.Fatalf("%d of %d wait", len(notes), sent)
		}
	}
}

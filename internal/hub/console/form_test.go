package console

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/tool"
)

func TestFormsPastAPagesLimitAreShownOnRequest(t *testing.T) {
	p := &router.Provider{ID: "large", Kind: router.Hosted}
	for i := range 10 {
		choice := tool.Field{Name: "choice", Type: tool.Enum, Values: []string{strings.Repeat("x", 400_000), "y"}}
		p.Tools = append(p.Tools, tool.Spec{Name: fmt.Sprint(i), Input: tool.Fields{choice}}.Listing())
	}
	forms := formsOf(p)
	var page strings.Builder
	if err := parseTemplates().ExecuteTemplate(&page, "forms", frame{View: struct{ Forms []form }{forms[5:]}}); err != nil {
		t.Fatal(err)
	}
	if waiting := strings.Count(page.String(), "Show its form"); forms[5].Arguments == nil || waiting != 4 {
		t.Errorf("%d forms wait to be asked for, want the last 4", waiting)
	}
}

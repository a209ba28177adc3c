package console

import (
	"encoding/json"
	"strings"
	"testing"

	"comstar/internal/protocol/tool"
)

func TestAResultIsShownOnce(t *testing.T) {
	for result, want := range map[string]int{
		string(tool.Success(map[string]int{"a": 1})):                                                    1,
		`{"content":[{"type":"text","text":"{\"b\": 2, \"a\": 1}"}],"structuredContent":{"a":1,"b":2}}`: 1,
		`{"content":[{"type":"text","text":"{\"a\":1} and so on"}],"structuredContent":{"a":2}}`:        2,
		`{"content":[{"type":"image","data":"?"},{"type":"video"},7]}`:                                  3,
		string(tool.Faultf(tool.Timeout, "late").Result()):                                              0,
		string(tool.Faultf(tool.Timeout, "late").Result().WithNote("and more")):                         1,
		`{"isError":true,"content":[{"type":"text","text":"{\"code\":\"E1\",\"details\":7}"}]}`:         1,
	} {
		if pieces := outcomeOf(tool.Result(result), 0).Answer.Pieces; len(pieces) != want {
			t.Errorf("%s is shown as %+v", result, pieces)
		}
	}
}

func TestWhatAPageLeavesOutCanBeSaved(t *testing.T) {
	for _, c := range []struct {
		blocks, size int
		cut          bool
	}{{shownPieces, 1, false}, {shownPieces + 1, 1, true}, {1, maxResult, false}, {1, maxResult + 1, true}} {
		var parts tool.Parts
		for range c.blocks {
			parts.Content = append(parts.Content, tool.Text(strings.Repeat("x", c.size)))
		}
		result, _ := json.Marshal(parts)
		if whole := outcomeOf(result, 0).Answer.Whole; (whole == dataURL("application/json", result)) != c.cut {
			t.Errorf("%d blocks of %d bytes offer a file of %d", c.blocks, c.size, len(whole))
		}
	}
}

func FuzzResult(f *testing.F) {
	f.Add(`{"isError":true,"content":[{"type":"resource_link","uri":"https://a.example","text":"{\"code\":\"X\"}"}]}`)
	f.Fuzz(func(t *testing.T, result string) {
		for _, p := range outcomeOf(tool.Result(result), 0).Answer.Pieces {
			if p.IsWeb && !strings.HasPrefix(strings.ToLower(p.Address), "http") {
				t.Errorf("%q is a link", p.Address)
			}
		}
	})
}

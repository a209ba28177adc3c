package openai

import (
	"strings"
	"testing"
)

func TestARefusalKeepsItsCodeAndNoProse(t *testing.T) {
	for body, want := range map[string]Refusal{
		`{"error":{"code":400,"type":"exceed_context_size_error","n_prompt_tokens":2048,"n_ctx":512}}`:          {400, "exceed_context_size_error", 0.25},
		`{"error":{"type":"invalid_request_error","code":"context_length_exceeded"}}`:                           {400, "context_length_exceeded", 0.5},
		`{"error":{"message":"model 'x' not found","type":"not_found_error","code":null}}`:                      {400, "not_found_error", 0},
		`[{"error":{"code":400,"message":"exceeds the maximum number of tokens","status":"INVALID_ARGUMENT"}}]`: {400, "INVALID_ARGUMENT", 0.5},
		`{"error":{"code":"you said: open the door"}}`:                                                          {400, "", 0},
		`{"error":{"code":"bad_key_sesame"}}`:                                                                   {400, "", 0},
		`{"error":"no"}`:                                                                                        {400, "", 0},
		`<html>`:                                                                                                {400, "", 0},
	} {
		if got := readRefusal(400, strings.NewReader(body), "sesame"); *got != want {
			t.Errorf("%s: got %#v", body, got)
		}
	}
}

func FuzzRefusal(f *testing.F) {
	f.Add(`[{"error":{"code":"a_b","n_prompt_tokens":9,"n_ctx":3}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		if r := readRefusal(400, strings.NewReader(body), ""); r.Fits < 0 || r.Fits > 1 || strings.ContainsAny(r.Code, " \n") {
			t.Fatalf("%#v", r)
		}
	})
}

package chattest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode"
)

// Model is the one that an Imitation has loaded.
const Model = "small"

// An Imitation takes the requests that llama.cpp, Ollama and OpenAI all take. Package contract holds it to the first two.
type Imitation struct {
	Context int  // in tokens; 0 for any length
	Ollama  bool // it drops messages from a request that is too long, where llama.cpp refuses it

	Dropped atomic.Int64 // requests that lost messages
}

func (m *Imitation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.Ollama && r.URL.Path == "/api/ps" {
		_, _ = fmt.Fprintf(w, `{"models":[{"name":"%s:latest","context_length":%d}]}`, Model, m.Context)
		return
	}
	if r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	var request Request
	if json.Unmarshal(body, &request) != nil || !request.valid() {
		http.Error(w, `{"error":{"message":"invalid request","type":"invalid_request_error","code":null}}`, http.StatusBadRequest)
		return
	}
	tokens, fingerprint := count(string(body)), "b1"
	tooLong := m.Context > 0 && tokens >= m.Context
	if m.Ollama {
		fingerprint = "fp_ollama"
	}
	switch {
	case tooLong && m.Ollama:
		m.Dropped.Add(1)
	case tooLong:
		const refusal = `{"error":{"code":400,"message":"too long","type":"exceed_context_size_error","n_prompt_tokens":%d,"n_ctx":%d}}`
		http.Error(w, fmt.Sprintf(refusal, tokens, m.Context), http.StatusBadRequest)
		return
	}
	if request.Stream {
		stream(w, Says("Paris."))
		return
	}
	_, _ = fmt.Fprintf(w, `{"choices":[{"message":%s}],"system_fingerprint":%q,"usage":{"prompt_tokens":%d}}`,
		Says("Paris."), fingerprint, tokens)
}

func (r Request) valid() bool {
	for _, message := range r.Messages {
		for _, call := range message.Calls {
			text, _ := call.Function.Arguments.(string)
			if json.Unmarshal([]byte(text), &map[string]any{}) != nil {
				return false
			}
		}
	}
	for _, offered := range r.Tools {
		for _, property := range offered.Function.Parameters.Properties {
			schema, isObject := property.(map[string]any)
			pattern, hasPattern := schema["pattern"].(string)
			if !isObject || (hasPattern && !strings.HasPrefix(pattern, "^")) {
				return false
			}
		}
	}
	return len(r.Messages) > 0 && len(r.Tools) <= 128
}

// count is near what SmolLM2's tokenizer gives: a token for each digit, and for four other bytes.
func count(text string) int {
	quarters := len(text)
	for _, r := range text {
		if unicode.IsDigit(r) {
			quarters += 3
		}
	}
	return quarters / 4
}

package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const maxRefusal = 64 << 10 // bytes that are read of one

// A Refusal is an answer other than 200. It keeps none of the server's prose, which may repeat the key or what was said.
type Refusal struct {
	Status int
	Code   string // the server's name for it, such as model_not_found; may be empty
	// Fits is above 0 if the request was too long, and is then the share of it that would fit: a guess, unless the server counted.
	Fits float64
}

func (r *Refusal) Error() string {
	if r.Code == "" {
		return fmt.Sprintf("HTTP %d", r.Status)
	}
	return fmt.Sprintf("HTTP %d (%s)", r.Status, r.Code)
}

// errorBody has the members of OpenAI, Gemini (status) and llama.cpp (the counts). A code that is a number is left empty.
type errorBody struct {
	Code    string `json:"code"`
	Type    string `json:"type"`
	Status  string `json:"status"`
	Sent    int    `json:"n_prompt_tokens"`
	Context int    `json:"n_ctx"`
}

var (
	plainName = regexp.MustCompile(`^[A-Za-z_]{1,64}$`)
	tooLong   = regexp.MustCompile(`(?i)context[ _](length|size|window)|maximum number of tokens|prompt is too long`)
)

func readRefusal(status int, body io.Reader, key string) *Refusal {
	data, _ := io.ReadAll(io.LimitReader(body, maxRefusal))
	var answer struct{ Error errorBody }
	_ = json.Unmarshal(bytes.Trim(data, "[] \r\n"), &answer) // Gemini puts it in an array
	said := answer.Error
	refusal := &Refusal{Status: status}
	for _, name := range []string{said.Status, said.Type, said.Code} { // the last is the most exact
		if plainName.MatchString(name) && (key == "" || !strings.Contains(name, key)) {
			refusal.Code = name
		}
	}
	switch {
	case said.Context > 0 && said.Sent >= said.Context:
		refusal.Fits = float64(said.Context) / float64(said.Sent)
	case status == http.StatusRequestEntityTooLarge || tooLong.Match(data):
		refusal.Fits = 0.5
	}
	return refusal
}

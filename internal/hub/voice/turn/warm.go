package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"
)

const (
	warmLimit = 5 * time.Minute // for a model to load
	staysWarm = time.Minute     // after an answer

	ollama        = "fp_ollama" // its system_fingerprint
	ollamaContext = 4096        // tokens, where it does not say
	maxModelList  = 1 << 20     // bytes
)

// warm has the server load the model while someone is still speaking, and returns a channel that closes when that has ended.
// Ollama abandons a load when its client hangs up, so ctx is the host's, which outlasts a turn that gives up.
func (m *chatModel) warm(ctx context.Context, h *Host) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.warming != nil {
		return m.warming
	}
	done := make(chan struct{})
	if m.met && time.Since(m.answered) < staysWarm {
		close(done)
		return done
	}
	m.warming = done
	h.turns.Go(func() {
		defer close(done)
		cutsAt, err := m.load(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.warming = nil
		if err == nil || disliked(err) { // any other failure is for the turn's own request to report
			m.met, m.cutsAt, m.answered = true, cutsAt, time.Now()
		}
	})
	return done
}

// load asks for one token, and returns the length at which the server silently cuts a request, or 0 if it is not known to.
func (m *chatModel) load(ctx context.Context) (cutsAt int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, warmLimit)
	defer cancel()
	answer, err := m.post(ctx, chatRequest{Messages: []message{{Role: "user", Content: "Hello"}}, MaxTokens: 1}, func(string) {})
	if err != nil || answer.Fingerprint != ollama {
		return 0, err
	}
	return cmp.Or(m.loadedContext(ctx), ollamaContext), nil
}

// loadedContext asks Ollama what context it gave the model, which depends on its machine. It is 0 if there is no telling.
func (m *chatModel) loadedContext(ctx context.Context) int {
	body, err := m.server().GetBeside(ctx, "/api/ps")
	if err != nil {
		return 0
	}
	defer body.Close()
	var loaded struct {
		Models []struct {
			Name    string
			Context int `json:"context_length"`
		}
	}
	_ = json.NewDecoder(io.LimitReader(body, maxModelList)).Decode(&loaded) // or none is listed
	for _, model := range loaded.Models {
		if strings.EqualFold(model.Name, m.name) || strings.EqualFold(model.Name, m.name+":latest") {
			return max(model.Context, 0)
		}
	}
	return 0
}

// meet waits for the warm-up, unless an earlier one has shown how long a request may be.
func (m *chatModel) meet(ctx context.Context, warming <-chan struct{}) error {
	m.mu.Lock()
	met := m.met
	m.mu.Unlock()
	if met {
		return nil
	}
	select {
	case <-warming:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// window is the context's size in tokens, or 0 if the server is left to say that a request is too long.
func (m *chatModel) window() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.Context, m.cutsAt)
}

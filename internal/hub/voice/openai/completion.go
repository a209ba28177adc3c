package openai

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

const (
	maxCompletion = 4 << 20 // bytes, with a stream's framing
	maxCalls      = 256     // in one stream
)

var (
	errNotCompletion = errors.New("its answer is not a chat completion of up to 4 MiB")
	errTooManyCalls  = errors.New("its answer has over 256 calls")
	errBrokenOff     = errors.New("its answer broke off, or is over 4 MiB")
)

// A Completion is a chat model's answer.
type Completion struct {
	Message     json.RawMessage // whole, with any members of the server's own
	Fingerprint string
}

type object = map[string]any

// A chunk is one event of a stream, or all of an answer that was not streamed.
type chunk struct {
	Choices []struct {
		Message json.RawMessage
		Delta   object
		Finish  string `json:"finish_reason"`
	}
	Fingerprint string `json:"system_fingerprint"`
	Error       any
}

// ReadCompletion reads an answer, streamed or not, and gives write its text as it comes. Its errors hold none of that.
func ReadCompletion(body io.Reader, write func(piece string)) (Completion, error) {
	reader := bufio.NewReader(io.LimitReader(body, maxCompletion))
	for {
		switch first, err := reader.Peek(1); {
		case err != nil:
			return Completion{}, errNotCompletion
		case first[0] == '{':
			return readWhole(reader, write)
		case first[0] > ' ':
			return readStream(reader, write)
		}
		_, _ = reader.Discard(1) // a proxy's white space, which keeps the connection alive
	}
}

func decode(from io.Reader) (c chunk, _ error) {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	if decoder.Decode(&c) != nil {
		return c, errNotCompletion
	}
	return c, nil
}

func readWhole(body io.Reader, write func(string)) (Completion, error) {
	c, err := decode(body)
	var message struct{ Content string }
	if err != nil || len(c.Choices) == 0 || json.Unmarshal(c.Choices[0].Message, &message) != nil {
		return Completion{}, errNotCompletion
	}
	write(message.Content)
	return Completion{Message: c.Choices[0].Message, Fingerprint: c.Fingerprint}, nil
}

// readStream refuses a stream that stops short, since its last call may lack its arguments.
func readStream(body io.Reader, write func(string)) (answer Completion, _ error) {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxCompletion)
	whole := assembly{message: object{}}
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		if !isData || len(data) == 0 {
			continue
		}
		if string(data) == "[DONE]" {
			return answer.with(whole)
		}
		c, err := decode(bytes.NewReader(data))
		if err != nil {
			return answer, err
		}
		if c.Error != nil {
			return answer, errors.New("its answer ended in an error")
		}
		answer.Fingerprint = cmp.Or(c.Fingerprint, answer.Fingerprint)
		if len(c.Choices) == 0 {
			continue
		}
		choice := c.Choices[0]
		if err := whole.add(choice.Delta); err != nil {
			return answer, err
		}
		if text, _ := choice.Delta["content"].(string); text != "" {
			write(text)
		}
		whole.finished = whole.finished || choice.Finish != ""
	}
	if !whole.finished {
		return answer, errBrokenOff
	}
	return answer.with(whole)
}

func (c Completion) with(whole assembly) (_ Completion, err error) {
	if len(whole.calls) > 0 {
		whole.message["tool_calls"] = whole.calls
	}
	c.Message, err = json.Marshal(whole.message)
	return c, err
}

// An assembly is the message that a stream's deltas add up to.
type assembly struct {
	message  object
	calls    []object
	indexes  []json.Number // of calls
	finished bool
}

func (a *assembly) add(delta object) error {
	parts, _ := delta["tool_calls"].([]any)
	delete(delta, "tool_calls")
	merge(a.message, delta)
	for _, part := range parts {
		part, isObject := part.(object)
		if !isObject {
			return errNotCompletion
		}
		index, _ := part["index"].(json.Number)
		delete(part, "index")
		merge(a.callFor(index, part), part)
		if len(a.calls) > maxCalls {
			return errTooManyCalls
		}
	}
	return nil
}

// callFor finds the call that a part continues, or begins one. Some servers give every call one index, or none.
func (a *assembly) callFor(index json.Number, part object) object {
	id, _ := part["id"].(string)
	function, _ := part["function"].(object)
	name, _ := function["name"].(string)
	for i, call := range slices.Backward(a.calls) {
		if a.indexes[i] != index {
			continue
		}
		known, _ := call["id"].(string)
		if name == "" || (known != "" && (id == "" || id == known)) {
			return call
		}
		break
	}
	a.calls, a.indexes = append(a.calls, object{}), append(a.indexes, index)
	return a.calls[len(a.calls)-1]
}

// merge joins text and lists, but for the members that some servers repeat in every delta.
func merge(into, delta object) {
	for name, value := range delta {
		switch value := value.(type) {
		case nil:
		case string:
			before, _ := into[name].(string)
			if before == "" || !slices.Contains([]string{"role", "id", "type", "name"}, name) {
				into[name] = before + value
			}
		case []any:
			before, _ := into[name].([]any)
			into[name] = append(before, value...)
		case object:
			if before, isObject := into[name].(object); isObject {
				merge(before, value)
			} else {
				into[name] = value
			}
		default:
			into[name] = value
		}
	}
}

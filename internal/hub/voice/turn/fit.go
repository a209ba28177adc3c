package turn

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"comstar/internal/platform/hint"
)

const (
	maxKeptFree = 1024 // tokens of the context that are left for the answer; an eighth of a small one

	// What the model reads where something was left out.
	cutMark   = "\n[Cut here: the rest was too long. Say that this is only a part, or ask for less.]"
	noteTools = " Some tools were left out for lack of room."
	notePast  = " Earlier messages were left out for lack of room."
)

// A conversation is all that the model might be told in one exchange.
type conversation struct {
	setting  string
	tools    []offer
	past     []message // pairs of a request and its answer
	question string
	work     []message // the model's calls since the question, and their results
	window   int       // the context's size in tokens, or 0 for any
}

// fit makes a request that leaves the model room to answer. The setting, the question and the model's calls are always whole.
// Tools leave a quarter of the room for the rest, of which the past may claim a third from the results.
func (c *conversation) fit() (chatRequest, error) {
	room := math.MaxInt32
	if c.window > 0 {
		room = c.window - min(c.window/8, maxKeptFree)
	}
	system, question := message{Role: "system", Content: c.setting}, message{Role: "user", Content: c.question}
	left := room - tokensOf(system, question) - estimate(noteTools+notePast)
	leastWork := tokensOf(cutResults(c.work, 0)...)
	if leastWork > left {
		return chatRequest{}, hint.Add(fmt.Errorf("the prompt, the request and the model's calls overflow a context of about %d tokens", c.window),
			"give the model a larger one, or shorten the agent's system_prompt")
	}

	tools := choose(c.tools, c.question, left-max(room/4, leastWork))
	left -= tokensOf(tools...)
	if len(tools) < len(c.tools) {
		system.Content += noteTools
	}

	past, forPast := c.past, max(left-tokensOf(c.work...), (left-leastWork)/3)
	for tokensOf(past...) > forPast {
		past = past[2:]
	}
	left -= tokensOf(past...)
	if len(past) < len(c.past) {
		system.Content += notePast
	}

	return chatRequest{Tools: tools, Messages: slices.Concat([]message{system}, past, []message{question}, fitResults(c.work, left))}, nil
}

// fitResults cuts the longest results, to one length.
func fitResults(work []message, room int) []message {
	if tokensOf(work...) <= room {
		return work
	}
	tooMany := sort.Search(maxResult, func(size int) bool { return tokensOf(cutResults(work, size)...) > room })
	return cutResults(work, tooMany-1)
}

func cutResults(work []message, size int) []message {
	work = slices.Clone(work)
	for i, m := range work {
		if m.Role == "tool" {
			work[i].Content = cutTo(m.Content, size)
		}
	}
	return work
}

// cutTo shortens a text to so many bytes, of which the last say so. That mark is always whole.
func cutTo(text string, size int) string {
	size = max(size, len(cutMark))
	if len(text) <= size {
		return text
	}
	return clip(text, size-len(cutMark)) + cutMark
}

package turn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"comstar/internal/hub/skill"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

const (
	maxTools = 128 // OpenAI refuses more
	maxBrief = 100 // bytes of a description that is shortened
)

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  schema `json:"parameters"`
}

type schema = map[string]any

// An offer is a tool as the model sees it: whole, or where there is no room for that, with little prose.
type offer struct{ whole, brief chatTool }

func offerOf(listing tool.Listing) offer {
	description := listing.Description()
	sentence, _, _ := strings.Cut(description, ". ")
	return offer{
		whole: chatTool{"function", function{listing.Name, description, parametersOf(listing)}},
		brief: chatTool{"function", function{listing.Name, clip(sentence, maxBrief), parametersOf(listing, "description", "examples")}},
	}
}

// parametersOf leaves out these keywords, and the arguments that decide whether an action is repeated.
func parametersOf(listing tool.Listing, without ...string) schema {
	data, _ := json.Marshal(listing)
	var whole struct{ InputSchema any }
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&whole)
	parameters := portable(whole.InputSchema, without)
	properties, _ := parameters["properties"].(schema)
	delete(properties, operation.KeyArgument)
	delete(properties, operation.RepeatArgument)
	return parameters
}

// portable rewrites a schema, in place, as one that chat servers take, since one that they cannot fails the whole request.
// llama.cpp compiles it to a grammar, which has no place for most patterns or for long counts, and neither it nor Ollama
// takes true for a schema. The tool still checks its arguments.
func portable(value any, without []string) schema {
	s, isObject := value.(schema)
	if !isObject {
		return schema{}
	}
	for _, keyword := range append([]string{"$schema", "title", "pattern", "minLength", "maxLength", "minItems", "maxItems"}, without...) {
		delete(s, keyword)
	}
	for keyword, member := range s {
		switch keyword {
		case "properties", "$defs", "definitions":
			named, _ := member.(schema)
			maps.DeleteFunc(named, func(_ string, inner any) bool { return inner == false })
			for name, inner := range named {
				named[name] = portable(inner, without)
			}
		case "anyOf", "oneOf", "allOf", "prefixItems":
			list, _ := member.([]any)
			for i, inner := range list {
				list[i] = portable(inner, without)
			}
		case "items":
			s[keyword] = portable(member, without)
		case "additionalProperties":
			portable(member, without) // here true and false are taken
		}
	}
	return s
}

// choose returns the tools that fit in so many tokens. It shortens before it leaves out, and favours those that share words with
// the question. They stay in the order of their names, so that a server can reuse its work on an earlier request.
func choose(offers []offer, question string, room int) (tools []chatTool) {
	words := skill.Words(question)
	scores := map[string]int{}
	for _, o := range offers {
		scores[o.whole.Function.Name] = relevance(o.whole.Function, words)
	}
	ranked := slices.SortedStableFunc(slices.Values(offers), func(a, b offer) int {
		return cmp.Compare(scores[b.whole.Function.Name], scores[a.whole.Function.Name])
	})
	var chosen []offer
	for _, o := range ranked {
		size := tokensOf(o.brief)
		if size <= room && len(chosen) < maxTools {
			chosen, room = append(chosen, o), room-size
		}
	}
	for _, o := range chosen {
		more := tokensOf(o.whole) - tokensOf(o.brief)
		if more <= room {
			tools, room = append(tools, o.whole), room-more
		} else {
			tools = append(tools, o.brief)
		}
	}
	slices.SortFunc(tools, func(a, b chatTool) int { return cmp.Compare(a.Function.Name, b.Function.Name) })
	return tools
}

// relevance counts the words that a tool mentions, longer ones and those in its name for more.
func relevance(f function, words []string) (score int) {
	name, description := strings.ToLower(f.Name), strings.ToLower(f.Description)
	for _, word := range words {
		stem := strings.TrimSuffix(word, "s")
		switch {
		case len(stem) < 3 || stem == "the" || stem == "and":
		case strings.Contains(name, stem):
			score += 3 * len(stem)
		case strings.Contains(description, stem):
			score += len(stem)
		}
	}
	return score
}

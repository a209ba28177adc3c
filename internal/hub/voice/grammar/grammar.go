// Package grammar matches sentences against patterns such as "(turn|switch) {state} [the] <lights>".
//
// Round brackets hold choices, and square ones choices that may be left out. A {slot} takes the words that its [Slot]
// accepts. A <rule> stands for the pattern of that name.
package grammar

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxDepth bounds brackets and rules within each other, and so stops a rule that contains itself.
const maxDepth = 8

var token = regexp.MustCompile(`[a-z']+|\{[a-z]+\}|<[a-z]+>|\S`)

// A Pattern stands for a set of sentences.
type Pattern []element

// An element is one of a word, a slot's name, and choices.
type element struct {
	word, slot string
	choices    []Pattern
}

// Rules are patterns, by name.
type Rules map[string]string

// Parse reads a pattern, which is in lower case.
func Parse(text string, rules Rules) (Pattern, error) {
	p := parser{token.FindAllString(text, -1), rules}
	pattern, err := p.sequence(0)
	if err == nil && len(p.rest) > 0 {
		err = fmt.Errorf("%s is outside brackets", p.rest[0])
	}
	if err != nil {
		return nil, fmt.Errorf("read the pattern %q: %w", text, err)
	}
	return pattern, nil
}

type parser struct {
	rest  []string
	rules Rules
}

func (p *parser) take() (next string) {
	if len(p.rest) > 0 {
		next, p.rest = p.rest[0], p.rest[1:]
	}
	return next
}

// sequence reads up to the end of a choice.
func (p *parser) sequence(depth int) (pattern Pattern, _ error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	for len(p.rest) > 0 && !slices.Contains([]string{"|", ")", "]"}, p.rest[0]) {
		part, err := p.part(depth)
		if err != nil {
			return nil, err
		}
		pattern = append(pattern, part...)
	}
	return pattern, nil
}

func (p *parser) part(depth int) (Pattern, error) {
	next := p.take()
	name := strings.Trim(next, "{}<>")
	switch {
	case next == "(":
		return p.choices(depth, ")")
	case next == "[":
		return p.choices(depth, "]")
	case next[0] == '{' && name != "":
		return Pattern{{slot: name}}, nil
	case next[0] == '<' && p.rules[name] != "":
		rule := parser{token.FindAllString(p.rules[name], -1), p.rules}
		return rule.choices(depth, "")
	case 'a' <= next[0] && next[0] <= 'z':
		return Pattern{{word: next}}, nil
	}
	return nil, fmt.Errorf("%s is no word, slot or known rule", next)
}

func (p *parser) choices(depth int, closing string) (Pattern, error) {
	var choices []Pattern
	for next := "|"; next != closing; next = p.take() {
		if next != "|" {
			return nil, errors.New("its brackets do not pair up")
		}
		choice, err := p.sequence(depth + 1)
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	if closing == "]" {
		choices = append(choices, nil)
	}
	if len(choices) == 1 {
		return choices[0], nil
	}
	return Pattern{{choices: choices}}, nil
}

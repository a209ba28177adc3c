package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// A page is what one --help prints.
type page struct {
	name, usage, about         string // name is empty for the program's own page
	arguments, flags, commands []entry
}

type entry struct{ term, text string }

// readPages returns the program's page, then each command's.
func readPages(program string) ([]page, error) {
	top, err := readPage(program, "")
	if err != nil {
		return nil, err
	}
	if len(top.commands) == 0 {
		return nil, fmt.Errorf("%s --help lists no commands", program)
	}
	pages := []page{top}
	for _, command := range top.commands {
		p, err := readPage(program, command.term)
		if err != nil {
			return nil, err
		}
		pages = append(pages, p)
	}
	return pages, nil
}

func readPage(program, name string) (page, error) {
	help := exec.Command(program, append(strings.Fields(name), "--help")...)
	help.Env = []string{"GORACE=atexit_sleep_ms=0"} // and no $HOME, so that defaults are a package's
	text, err := help.Output()
	if err != nil {
		return page{}, fmt.Errorf("run %s: %w", help, err)
	}
	p := parse(string(text))
	if p.name = name; p.usage == "" || p.about == "" {
		return p, fmt.Errorf("%s prints no usage or no description", help)
	}
	return p, nil
}

func parse(help string) (p page) {
	const deepestTerm = 6 // a line indented further continues the one above
	sections := map[string]*[]entry{"Arguments:": &p.arguments, "Flags:": &p.flags, "Commands:": &p.commands}
	var section *[]entry
	for line := range strings.Lines(help) {
		text := strings.TrimSpace(line)
		switch indent := len(line) - len(strings.TrimLeft(line, " ")); {
		case text == "":
		case strings.HasPrefix(line, "Usage: "):
			p.usage = strings.TrimPrefix(text, "Usage: ")
		case sections[text] != nil:
			section = sections[text]
		case section == nil:
			p.about = strings.TrimSpace(p.about + " " + text)
		case indent > deepestTerm && len(*section) > 0:
			last := &(*section)[len(*section)-1]
			last.text = strings.TrimSpace(last.text + " " + text)
		case indent > 0:
			term, rest, _ := strings.Cut(text, "  ")
			*section = append(*section, entry{term, strings.TrimSpace(rest)})
		}
	}
	return p
}

// A choice is the words that may follow a command's words so far.
type choice struct {
	after string
	words []string
}

// choices lists commands before the groups that they are in, and the program itself last.
func choices(pages []page) []choice {
	flagName := regexp.MustCompile(`--[a-z0-9-]+`)
	var list []choice
	var groups []string
	next := map[string][]string{}
	for _, p := range pages {
		for _, flag := range p.flags {
			if name := flagName.FindString(flag.term); name != "" && name != "--help" {
				next[p.name] = append(next[p.name], name)
			}
		}
		if p.name == "" {
			continue
		}
		list = append(list, choice{p.name, append(next[p.name], "--help")})
		group, member, grouped := strings.Cut(p.name, " ")
		if !grouped || next[group] == nil {
			next[""] = append(next[""], group)
		}
		if grouped {
			if next[group] == nil {
				groups = append(groups, group)
			}
			next[group] = append(next[group], member)
		}
	}
	for _, group := range append(groups, "") {
		list = append(list, choice{group, append(next[group], "--help")})
	}
	return list
}

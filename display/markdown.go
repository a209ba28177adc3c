package display

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type blockKind int

const (
	prose blockKind = iota
	gap
	heading
	item
	quote
	listing
	rule
	table
)

type alignment int

const (
	atStart alignment = iota
	inMiddle
	atEnd
)

// maxColumns is how many a table has; further cells join the last. maxDepth is how far lists nest.
const maxColumns, maxDepth = 8, 4

// A block is a line of a card's text, or a table.
type block struct {
	kind   blockKind
	text   paragraph
	level  int    // of a heading, from 1; of an item, or of prose that carries one on, from 1
	marker string // an item's bullet or number
	rows   [][]paragraph
	aligns []alignment
}

// parseMarkdown departs from CommonMark so that plain text stays as it was typed: every line break is kept,
// indenting makes no listing, a list keeps its own numbers, and a single * or _ within a word is itself.
func parseMarkdown(text string) (blocks []block) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.ReplaceAll(printable(text, MaxCardText), "\t", "    ")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	var indents []int // of the items that are open
	for len(lines) > 0 {
		line, used := strings.TrimSpace(lines[0]), 1
		indent := len(lines[0]) - len(strings.TrimLeft(lines[0], " "))
		for line != "" && len(indents) > 0 && indent < indents[len(indents)-1]+2 {
			indents = indents[:len(indents)-1]
		}
		switch {
		case line == "":
			if len(blocks) > 0 && blocks[len(blocks)-1].kind != gap {
				blocks = append(blocks, block{kind: gap})
			}
		case strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
			for ; used < len(lines) && !strings.HasPrefix(strings.TrimSpace(lines[used]), "```"); used++ {
				b := block{kind: listing}
				b.text.add(strings.TrimPrefix(lines[used], lines[0][:indent]), code)
				blocks = append(blocks, b)
			}
			used++
		case len(lines) > 1 && strings.Contains(line, "|") && columnAlignments(lines[1]) != nil:
			b := block{kind: table, aligns: columnAlignments(lines[1])}
			b.addRow(line, bold)
			for used = 2; used < len(lines) && strings.Contains(lines[used], "|"); used++ {
				b.addRow(lines[used], 0)
			}
			blocks = append(blocks, b)
		default:
			b := parseLine(line)
			if b.kind == item {
				indents = append(indents, indent)
			}
			if b.kind == item || b.kind == prose {
				b.level = min(len(indents), maxDepth)
			}
			blocks = append(blocks, b)
		}
		lines = lines[min(used, len(lines)):]
	}
	return blocks
}

func parseLine(line string) block {
	first, rest, spaced := strings.Cut(line, " ")
	packed := strings.ReplaceAll(line, " ", "")
	number := strings.TrimRight(first, ".)")
	switch {
	case len(packed) >= 3 && strings.Contains("-*_=", packed[:1]) && strings.Trim(packed, packed[:1]) == "":
		return block{kind: rule}
	case !spaced:
	case len(first) <= 6 && strings.Trim(first, "#") == "":
		return block{kind: heading, level: len(first), text: parseInline(rest, bold)}
	case first == ">":
		return block{kind: quote, text: parseInline(rest, 0)}
	case slices.Contains([]string{"-", "*", "+", "•"}, first):
		for box, marker := range map[string]string{"[ ] ": "☐", "[x] ": "☑", "[X] ": "☑"} {
			if task, ok := strings.CutPrefix(rest, box); ok {
				return block{kind: item, marker: marker, text: parseInline(task, 0)}
			}
		}
		if digit, _ := utf8.DecodeRuneInString(rest); first != "+" || !unicode.IsDigit(digit) { // "+ 3" is a sum
			return block{kind: item, marker: "•", text: parseInline(rest, 0)}
		}
	case len(number) == len(first)-1 && number != "" && len(number) <= 3 && strings.Trim(number, "0123456789") == "":
		return block{kind: item, marker: first, text: parseInline(rest, 0)}
	}
	return block{text: parseInline(line, 0)}
}

func cells(row string) []string {
	const escapedBar = "\x00" // printable leaves none
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, escapedBar)
	list := strings.Split(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for i, cell := range list {
		list[i] = strings.NewReplacer(escapedBar, "|", "<br>", " ").Replace(strings.TrimSpace(cell))
	}
	return list
}

// columnAlignments is nil unless the line is the one under a table's heading.
func columnAlignments(line string) (aligns []alignment) {
	if !strings.Contains(line, "|") {
		return nil
	}
	for _, cell := range cells(line) {
		switch {
		case !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != "":
			return nil
		case !strings.HasSuffix(cell, ":"):
			aligns = append(aligns, atStart)
		case strings.HasPrefix(cell, ":"):
			aligns = append(aligns, inMiddle)
		default:
			aligns = append(aligns, atEnd)
		}
	}
	return aligns[:min(len(aligns), maxColumns)]
}

func (b *block) addRow(line string, look style) {
	list, row := cells(line), make([]paragraph, len(b.aligns))
	if last := len(row) - 1; len(list) > last {
		list = append(list[:last], strings.Join(list[last:], " "))
	}
	for i, cell := range list {
		row[i] = parseInline(cell, look)
	}
	b.rows = append(b.rows, row)
}

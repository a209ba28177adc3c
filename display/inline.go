package display

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// parseInline reads emphasis, code and links within one line.
func parseInline(text string, look style) (p paragraph) {
	p.addMarkdown(strings.Join(strings.Fields(text), " "), look, 0)
	return p
}

// maxNesting is how deep emphasis and links go; deeper marks are shown as typed.
const maxNesting = 4

func (p *paragraph) addMarkdown(text string, look style, depth int) {
	for at := 0; at < len(text); {
		inner, added, length := enclosed(text, at)
		switch rest := text[at:]; {
		case len(rest) > 1 && rest[0] == '\\' && strings.Contains("*_`~#|[]", rest[1:2]):
			p.add(rest[1:2], look)
			length = 2
		case length == 0 || depth == maxNesting:
			_, length = utf8.DecodeRuneInString(rest)
			if strings.Contains("*_`~", rest[:1]) {
				length = runLength(rest)
			}
			p.add(rest[:length], look)
		case added == code:
			p.add(inner, look|code)
		default:
			p.addMarkdown(inner, look|added, depth+1)
		}
		at += length
	}
}

// runLength counts the repeats of the first byte.
func runLength(text string) int { return len(text) - len(strings.TrimLeft(text, text[:1])) }

// enclosed reads the construct that starts at text[at]. Its length is 0 if none does.
func enclosed(text string, at int) (inner string, look style, length int) {
	switch rest := text[at:]; rest[0] {
	case '`':
		fence := rest[:runLength(rest)]
		if inner, _, closed := strings.Cut(rest[len(fence):], fence); closed {
			return inner, code, len(inner) + 2*len(fence)
		}
	case '*', '_', '~':
		return emphasis(text, at)
	case '[':
		inner, length = link(rest)
	case '!':
		if inner, length = link(rest[1:]); length > 0 {
			length++
		}
	}
	return inner, 0, length
}

// link reads [label](address), whose address may hold brackets in pairs.
func link(text string) (label string, length int) {
	end := strings.IndexByte(text, ']')
	if end < 0 || text[0] != '[' || strings.Contains(text[1:end], "[") || !strings.HasPrefix(text[end:], "](") {
		return "", 0
	}
	for i, open := end+1, 0; i < len(text); i++ {
		switch text[i] {
		case '(':
			open++
		case ')':
			open--
		}
		if open == 0 {
			return text[1:end], i + 1
		}
	}
	return "", 0
}

func emphasis(text string, at int) (inner string, look style, length int) {
	rest, mark := text[at:], text[at]
	n := runLength(rest)
	if n > 3 || n == len(rest) || rest[n] == ' ' || mark == '~' && n != 2 {
		return "", 0, 0
	}
	inWord := func(r rune, _ int) bool { // Chinese and Japanese have no spaces to stand by
		return (mark == '_' || n == 1) && (unicode.IsLetter(r) || unicode.IsDigit(r)) && !ideographic(r)
	}
	if inWord(utf8.DecodeLastRuneInString(text[:at])) {
		return "", 0, 0
	}
	look = [...]style{italic, bold, bold | italic}[n-1]
	if mark == '~' {
		look = struck
	}
	for end := n; ; {
		next := strings.IndexByte(rest[end:], mark)
		if next < 0 {
			return "", 0, 0
		}
		start := end + next
		end = start + runLength(rest[start:])
		closes := end-start == n || end-start == 3 // three may close an inner emphasis too
		if closes && rest[start-1] != ' ' && rest[start-1] != '\\' && !inWord(utf8.DecodeRuneInString(rest[end:])) {
			return rest[n : end-n], look, end
		}
	}
}

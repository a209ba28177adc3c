package speakable

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	gesture = `(?:laugh|chuckl|giggl|sigh|smil|grinn?|wink|nodd?|paus|whisper|shrugg?|cough|gasp|yawn)(?:s|es|ing)|laughter|pause|sigh|` +
		`clears (?:\w+ )?throat|softly|cheerfully`
	direction = `(?:\w+ly |long )?(?:` + gesture + `)(?: [a-z]+){0,3}`
	address   = `(?:\b[a-z][a-z0-9]*://|\bwww\.|\bmailto:)`
	inAddress = `[^\s<>()\p{Han}\p{Hiragana}\p{Katakana}。，！？]`
	picture   = `\x{1F000}-\x{1FAFF}\x{2300}-\x{23FF}\x{2500}-\x{266C}\x{2670}-\x{27BF}\x{2B00}-\x{2BFF}\x{E0020}-\x{E007F}\p{Co}`
	attribute = `\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s>]+)`
)

var (
	entity  = regexp.MustCompile(`&#?\w+;`)
	openTag = regexp.MustCompile(`<\w+\s+[\w:-]+=[^>]*$`)
	stars   = regexp.MustCompile(`\*+`)
)

type rewrite struct {
	pattern func() *regexp.Regexp // compiled at first use, so that every short command need not
	with    string
}

func replace(pattern, with string) rewrite {
	return rewrite{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }), with}
}

func apply(rewrites []rewrite, text string) string {
	for _, r := range rewrites {
		text = r.pattern().ReplaceAllString(text, r.with)
	}
	return text
}

// markup is removed in this order.
var markup = []rewrite{
	// A model's special tokens, with the role or channel that they name.
	replace(`(?:<\|(?:im_start|start|start_header_id|channel)\|>|<start_of_turn>)(?:assistant|model|final)?`, " "),
	replace(`<[|｜][^<>]*[|｜]>|\[/?INST\]`, " "),
	// HTML.
	replace(`(?i)</?(?:br|p|div|li|tr|td|th|h\d)(?:`+attribute+`)*\s*/?>`, " "),
	replace(`</?[a-zA-Z][\w:-]*(?:`+attribute+`)*\s*/?>`, ""),
	// Citations, pictures, links and addresses.
	replace(`(?i)\s*(?:\[\^?\d{1,3}(?:[,–-] ?\d+)*\](?:\([^)]*\))?|\[\^\w+\]|【[^】]*†[^】]*】|【\d+】|\[citation needed\])`, ""),
	replace(`(?i)\s*(?:\[(?:cite|source)s?:[^\]]*\]|\(sources?:[^)]*\)+|\(\[[^\]]*\]\([^)]*\)\))`, ""),
	replace(`!\[[^\]]*\]\([^)]*\)`, ""),
	replace(`\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)`, "$1"),
	replace(`(?i)\s*<?`+address+`(?:`+inAddress+`|\(`+inAddress+`*\))*?([.,;:!?"'*]*)(?:>|$|([\s()\p{Han}\p{Hiragana}\p{Katakana}。，！？]))`, "$1$2"),
	// Stage directions.
	replace(`(?i)(?:^|\s)(?:\*`+direction+`\*|_`+direction+`_|\(`+direction+`\)|\[`+direction+`\])`, ""),
	// Emoji, and their like in ASCII.
	replace(`[`+picture+`][\x{200D}\x{FE0F}`+picture+`]*`, " "),
	replace(`[\x{FE0F}\x{20E3}\x{FEFF}]|(?:^|\s)(?:[:;]-?[()DP]|<3)\s*$|^\s*[:;]-?[()]\s`, ""),
	// Headings, quotations, bullets, boxes to tick, and tables.
	replace(`^\s*(?:(?:#{1,6}|[-*+•‣])\s+|>+\s+(\D))+(?:\[[ xX]\]\s)?`, "$1"),
	replace(`^\s*\||\|\s*$|\s#+\s*$`, ""),
	replace(`\s+\|\s+|\s+•\s+`, ", "),
	// Code, escapes, formulas, and emphasis that cannot be anything else.
	replace("`+|~~|\\$\\$|\\\\[()\\[\\]]", ""),
	replace(`\\([*_#.!-])`, "$1"),
	replace(`(^|[^\pL\pN_])_+|_+($|[^\pL\pN_])`, "$1$2"),
}

// leftovers are what removing the rest leaves behind.
var leftovers = []rewrite{
	replace(`\(\s*\)|\[[\s,]*\]`, ""),
	replace(`(?:\s+|:\s*)([.,])(\s|$)`, "$1$2"),
}

// plain is one sentence without its markup.
func plain(text string) string {
	text = entity.ReplaceAllStringFunc(text, html.UnescapeString)
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	return apply(leftovers, withoutEmphasis(apply(markup, text)))
}

// withoutEmphasis drops asterisks, but for those that multiply or are dialled.
func withoutEmphasis(text string) string {
	var kept strings.Builder
	runs, from := stars.FindAllStringIndex(text, -1), 0
	for _, run := range runs {
		before, _ := utf8.DecodeLastRuneInString(text[:run[0]])
		after, _ := utf8.DecodeRuneInString(text[run[1]:])
		single := run[1]-run[0] == 1
		product := (unicode.IsDigit(before) || before == ')') && (unicode.IsDigit(after) || after == '(')
		between := before == ' ' && after == ' ' || isASCIIWord(before) && isASCIIWord(after)
		dialled := len(runs) == 1 && unicode.IsDigit(after)
		if literal := product || single && (between || dialled); !literal {
			kept.WriteString(text[from:run[0]])
			from = run[1]
		}
	}
	return kept.String() + text[from:]
}

func isASCIIWord(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

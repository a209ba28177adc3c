package speech

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"comstar/internal/protocol/tool"
)

// withoutMarkup removes what engines obey instead of saying: espeak-ng reads [[…]] as
// phonemes and a control character as a command, and Piper is built on it.
func withoutMarkup(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune("[]［］", r) {
			return ' '
		}
		return r
	}, text)
}

// spelled holds the letters and signs that have no ASCII letter under an accent.
var spelled = strings.NewReplacer(
	"ß", "ss", "ẞ", "SS", "æ", "ae", "Æ", "Ae", "œ", "oe", "Œ", "Oe", "ø", "o", "Ø", "O", "ł", "l", "Ł", "L",
	"đ", "d", "Đ", "D", "ð", "th", "Ð", "Th", "þ", "th", "Þ", "Th", "ı", "i", "ħ", "h", "Ħ", "H", "ə", "e", "Ə", "E",
	"’", "'", "‘", "'", "ʻ", "'", "ʼ", "'", "“", `"`, "”", `"`, "‐", "-", "−", "-", "–", "-", "—", ", ", "⁄", "/",
	"°C", " degrees Celsius", "°F", " degrees Fahrenheit", "°", " degrees ",
	"×", " times ", "÷", " divided by ", "±", " plus or minus ", "≈", " about ", "≤", " at most ", "≥", " at least ",
	"≠", " is not ", "→", " to ", "€", " euros ", "£", " pounds ", "¥", " yen ", "₹", " rupees ", "¢", " cents ",
)

// A rewrite puts into words a sign whose meaning depends on the number beside it.
type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

var rewrites = []rewrite{
	{regexp.MustCompile(`([€£¥₹])(\d+(?:[.,]\d+)*)`), "$2$1"},
	{regexp.MustCompile(`(\d)–(\d)`), "$1 to $2"},
	{regexp.MustCompile(`(\d)([¼-¾⅐-⅞])`), "$1 $2"},
	{regexp.MustCompile(`[µμ]g\b`), " micrograms"},
	{regexp.MustCompile(`([\d¼-¾] ?)[µμ]`), "$1 micro "},
	{regexp.MustCompile(`(\d ?[kM]?)[\x{3a9}\x{2126}]`), "$1 ohms "},
	{regexp.MustCompile(`²`), " squared "},
	{regexp.MustCompile(`³`), " cubed "},
}

// english spells text in ASCII, since flite skips everything else without a word. It leaves
// out pictures such as emoji, and refuses letters and digits that it cannot spell.
func english(text string) (string, error) {
	for _, r := range rewrites {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	// The first pass sees ≠ before it is split into = and a stroke; the second sees what ℃ and ½ are split into.
	text = spelled.Replace(norm.NFKD.String(spelled.Replace(text)))
	var plain strings.Builder
	for _, r := range text {
		switch {
		case r <= unicode.MaxASCII:
			plain.WriteRune(r)
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			return "", tool.Faultf(tool.InvalidParams, "the hub's voice speaks only English, and cannot say %s characters", scriptOf(r)).
				WithHint("write it in English, or install another language with `comstar voice setup --language`")
		case !unicode.In(r, unicode.Mark, unicode.Cf):
			plain.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(withoutMarkup(plain.String())), " "), nil
}

// scriptOf names a script, so that an error, which may be logged, quotes nothing that was to be said.
func scriptOf(r rune) string {
	for name, table := range unicode.Scripts {
		if unicode.Is(table, r) && name != "Common" && name != "Latin" {
			return name
		}
	}
	return "some of these"
}

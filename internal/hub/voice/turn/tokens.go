package turn

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tokensOf estimates messages or tools as JSON, whose names and quotes stand for what a server's template puts around them.
func tokensOf[T message | chatTool](parts ...T) (tokens int) {
	for _, part := range parts {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(part)
		tokens += estimate(text.String())
	}
	return tokens
}

func (r chatRequest) tokens() int { return tokensOf(r.Messages...) + tokensOf(r.Tools...) }

// estimate counts tokens with no tokenizer, and errs high. Bytes alone would not do: a token holds about four of English, and one digit.
func estimate(text string) (tokens int) {
	const lettersInOne, signsInOne = 6, 3
	var letters, signs int // in the present run
	var last rune
	for _, r := range text {
		switch {
		case r > unicode.MaxASCII:
			tokens += utf8.RuneLen(r) - 1
			letters, signs = 0, 0
		case unicode.IsLetter(r):
			if letters%lettersInOne == 0 || unicode.IsUpper(r) {
				tokens++
			}
			letters, signs = letters+1, 0
		case unicode.IsDigit(r):
			tokens++
			if last == ' ' {
				tokens++ // a space joins a word or a sign, but not a digit
			}
			letters, signs = 0, 0
		case r == ' ' && last != ' ':
			letters, signs = 0, 0
		default:
			if signs%signsInOne == 0 {
				tokens++
			}
			letters, signs = 0, signs+1
		}
		last = r
	}
	return tokens
}

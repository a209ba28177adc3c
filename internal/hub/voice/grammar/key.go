package grammar

import (
	"regexp"
	"strconv"
	"strings"
)

var numeral = regexp.MustCompile(`\d+`)

// Spoken joins the words, with each number of up to 999 spelt out.
func Spoken(words []string) string {
	text := numeral.ReplaceAllStringFunc(strings.Join(words, " "), func(digits string) string {
		if n, err := strconv.Atoi(digits); err == nil && n < 1000 {
			return " " + inWords(n) + " "
		}
		return digits
	})
	return strings.Join(strings.Fields(text), " ")
}

// Key is the same for the ways in which a name is written down, such as "radio four", "radio 4" and "radio4".
func Key(words []string) string { return strings.NewReplacer(" ", "", "'", "").Replace(Spoken(words)) }

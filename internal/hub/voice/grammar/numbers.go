package grammar

import (
	"strconv"
	"strings"
	"sync"
)

var (
	units = strings.Fields("zero one two three four five six seven eight nine ten " +
		"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	tens = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
)

// inWords spells a number from 0 to 999 in English.
func inWords(n int) string {
	var head string
	var rest int
	switch {
	case n < 20:
		return units[n]
	case n < 100:
		head, rest = tens[n/10-2], n%10
	default:
		head, rest = inWords(n/100)+" hundred", n%100
	}
	if rest == 0 {
		return head
	}
	return head + " " + inWords(rest)
}

// digits maps what inWords gives to the same numbers in digits.
var digits = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for n := range 1000 {
		all[inWords(n)] = strconv.Itoa(n)
	}
	return all
})

// InDigits rewrites an English number of up to 999, such as "twenty one and a half". It leaves any other text as it is.
func InDigits(text string) string {
	size, negative := strings.CutPrefix(text, "minus ")
	whole, tenths, fractional := strings.Cut(strings.Replace(size, " and a half", " point five", 1), " point ")
	number := wholeInDigits(whole)
	if fractional {
		number += "." + wholeInDigits(tenths)
	}
	switch {
	case !decimal.MatchString(number):
		return text
	case negative:
		return "-" + number
	}
	return number
}

func wholeInDigits(text string) string {
	plain := strings.Replace(text, "hundred and ", "hundred ", 1)
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(plain, "a "), "hundred"); ok {
		plain = "one hundred" + rest
	}
	if number, ok := digits()[plain]; ok {
		return number
	}
	return text
}

// Spelt gives, in words, the whole numbers from 0 to 100 that are within the limits.
func Spelt(least, most float64) (texts []string) {
	for n := range 101 {
		if least <= float64(n) && float64(n) <= most {
			texts = append(texts, inWords(n))
		}
	}
	return texts
}

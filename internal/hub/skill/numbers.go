package skill

import (
	"strconv"
	"strings"
)

const (
	units = "zero one two three four five six seven eight nine ten " +
		"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
	tens = "twenty thirty forty fifty sixty seventy eighty ninety"
)

// inWords spells a number from 0 to 999 in English.
func inWords(n int) string {
	var head string
	var rest int
	switch {
	case n < 20:
		return strings.Fields(units)[n]
	case n < 100:
		head, rest = strings.Fields(tens)[n/10-2], n%10
	default:
		head, rest = inWords(n/100)+" hundred", n%100
	}
	if rest == 0 {
		return head
	}
	return head + " " + inWords(rest)
}

// inDigits reverses inWords, and leaves any other text as it is.
func inDigits(text string) string {
	if rest, negative := strings.CutPrefix(text, "minus "); negative {
		return "-" + inDigits(rest)
	}
	plain := strings.Replace(text, "hundred and ", "hundred ", 1)
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(plain, "a "), "hundred"); ok {
		plain = "one hundred" + rest
	}
	most := 99
	if strings.Contains(plain, "hundred") {
		most = 999
	}
	for n := range most + 1 {
		if inWords(n) == plain {
			return strconv.Itoa(n)
		}
	}
	return text
}

// likelyNumbers spells those from 0 to 100 that are within the limits, if any.
func likelyNumbers(limits *[2]float64) (texts []string) {
	for n := range 101 {
		if limits == nil || (limits[0] <= float64(n) && float64(n) <= limits[1]) {
			texts = append(texts, inWords(n))
		}
	}
	return texts
}

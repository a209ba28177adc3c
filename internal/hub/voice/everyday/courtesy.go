package everyday

import (
	"slices"
	"strings"

	"comstar/internal/hub/skill"
)

const (
	// wakeWords are the built-in ones as recognisers write them, whole or with their start cut off.
	wakeWords = "okay,ok,o k,hey,hi,nabu,naboo,nabo,nabou,naaboo,na boo,abu,boo,alexa,lexa,jarvis,comstar,com star,calm star,comm star"
	openings  = wakeWords + ",um,uh,er,oh,ooh,ah,hm,hmm,mm,so,and,now,just,kindly,go ahead and,can you,could you,would you,will you," +
		"i want you to,i need you to,i'd like you to,id like you to,i would like you to"
	closings = "thanks,thank you,for me,for us,right now,now,will you,would you"
)

// Words gives a request's words without a wake word or courtesies around them.
func Words(text string) []string {
	words := skill.Words(strings.ReplaceAll(text, "°", " degrees "))
	words = slices.DeleteFunc(words, func(word string) bool { return word == "please" })
	sentence := " " + strings.Join(words, " ") + " "
	for before := ""; before != sentence; {
		before = sentence
		for opening := range strings.SplitSeq(openings, ",") {
			if strings.HasPrefix(sentence, " "+opening+" ") {
				sentence = sentence[len(opening)+1:]
			}
		}
		for closing := range strings.SplitSeq(closings, ",") {
			if strings.HasSuffix(sentence, " "+closing+" ") {
				sentence = sentence[:len(sentence)-len(closing)-1]
			}
		}
	}
	return strings.Fields(sentence)
}

package speakable

import (
	"regexp"
	"strings"
)

// unsaid is what recognisers write for noise, music and silence. Whisper learnt the last from subtitles.
var unsaid = []rewrite{
	replace(`\[[^\]]*\]|\([^)]*\)|（[^）]*）|<[^<>\s]*>|(?:^|\s)\*[^*\s][^*]*\*|[♪♫🎵🎶][^♪♫🎵🎶]*[♪♫🎵🎶]|[♪♫🎵🎶]`, " "),
	replace(`(?i)^\W*(?:thank(?:s| you) for watching\W*|.*\bamara\.org\b.*)$|^\s*(?:-|>>)\s`, ""),
}

// wakeWord has those that come with a terminal, as recognisers spell them.
var wakeWord = regexp.MustCompile(`(?i)^(?:(?:(?:ok|okay|hey)[ ,.]*)?(?:nab(?:u|oo?)|alexa|jarvis|mycroft|com ?star)(?:[ ,.!?:]+|$))+`)

// Heard is a transcript without what nobody said. It is empty if no word is left.
func Heard(transcript string) string {
	text := strings.Join(strings.Fields(apply(unsaid, transcript)), " ")
	if !hasWord(text) {
		return ""
	}
	return text
}

// Request is what was [Heard] after the wake word, whose end may have been recorded too.
func Request(transcript string) string { return wakeWord.ReplaceAllString(Heard(transcript), "") }

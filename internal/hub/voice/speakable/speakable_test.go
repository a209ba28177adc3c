package speakable

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// written maps what a model writes to its sentences, with ¦ between them.
var written = map[string]string{
	"Dr. Who is at 3.5 m. \"Really?\" Yes\n你好。再见":                           "Dr. Who is at 3.5 m. \"Really?\"¦Yes¦你好。¦再见",
	"## Weather\r\n- **Sunny**, *very* warm\n* [x] __dry__ and _calm_\n---": "Weather¦Sunny, very warm¦dry and calm",
	"It is 5. Go 🎉. Now":                                                      "It is 5.¦Go.¦Now",
	"1. Boil it.\n12. Serve `hot`.":                                           "1. Boil it.¦12. Serve hot.",
	"**It is on. It is bright.** 是**重要**的":                                    "It is on.¦It is bright.¦是重要的",
	"| Room | Heat |\n|:--|--:|\n| Hall | -5 °C |":                            "Room, Heat¦Hall, -5 °C",
	"> Read [the news. Now](https://a.example/x_(y)) ![a cat](c.png)":         "Read the news. Now",
	"It is here: https://a.example/b?c=1.5. See www.a.example, too.":          "It is here.¦See, too.",
	"Look (https://a.example/" + strings.Repeat("x", 400) + ") now":           "Look now",
	"请看https://a.example/b。好":                                                 "请看。¦好",
	"Run:\n```sh\nrm x. Then y\n```\nDone":                                    "Run:¦Done",
	"Hi 👋🏽! 👨‍👩‍👧 Sunny ☀️. 1️⃣ :)":                                           "Hi !¦Sunny.¦1",
	`<p>Salt &amp; <b>oil</b><br/>now <a title="A. B">here</a></p>`:           "Salt & oil now here",
	"<THINK>Hm. So\nyes.</THINK>Yes.<think>never closed. No":                  "Yes.",
	"On it. {\n \"name\": \"x}\\\"\", \"arguments\": {\"a\": 1}} Bye":         "On it.¦Bye",
	`<tool_call>feed. Now</tool_call>[{"name":"x"}] [TOOL_CALLS]feed{}`:       "",
	"<|im_start|>assistant\nHello.<|im_end|></s><end_of_turn>":                "Hello.",
	"<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Six.": "Six.",
	"*chuckles softly* Well (sighs) no. [long pause] Yes.":                    "Well no.¦Yes.",
	"It is tall[1][2, 3]. Old【4:0†source】 ([a.example](https://a.example)).":  "It is tall.¦Old.",
}

var ordinary = []string{
	"3*4 is 12, as is 3 * 4, (1+2)*4 or a*b, and 2**8 is more.", "Dial *69.", "Set living_room_lamp to max_level.", "-5 °C",
	"It costs $5.99, €4,50 or £3 (with tax).", "Come at 7:30 p.m. or at 19:30, e.g. with Mr. J. Smith.", "42.", "x<y and z>3, so 2 < 3",
	"R&D is #1 in C# and F♯, 100% ~5 km.", "> 5 is too many", "Write to ann@a.example.", "Ça va ?", "Привет, мир!", "【重要】明日は雨。", "می\u200cخواهم",
	"क्\u200dष", "Pick a source (music) or {one}.", "½ m² ± 2 × 3 → №5",
}

func TestOnlyWhatIsFitToSayIsKept(t *testing.T) {
	for text, want := range written {
		if got := strings.Join(Sentences(text), "¦"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range ordinary {
		if got := Sentences(text); !slices.Equal(got, []string{text}) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestASentenceComesOnceTheNextBegins(t *testing.T) {
	var s Stream
	if early, got := s.Add("One.\n\n"), s.Add("T"); early != nil || !slices.Equal(got, []string{"One."}) {
		t.Errorf("got %q, and then %q", early, got)
	}
	if parts := Sentences(strings.Repeat("好", 2*longSentence)); len(parts) != 2 {
		t.Errorf("a long run with no spaces came in %d parts, want 2", len(parts))
	}
	if parts := s.Add("( " + strings.Repeat("word ", longBracket/4)); len(parts) == 0 {
		t.Error("a bracket that never closes held everything back")
	}
}

func TestAsks(t *testing.T) {
	for sentence, want := range map[string]bool{"Which?": true, "哪个？": true, "أي؟": true, `Say "why?!"`: true, "No.": false, "": false} {
		if Asks(sentence) != want {
			t.Errorf("%q: want %v", sentence, want)
		}
	}
}

func TestWhatNobodySaidIsNoRequest(t *testing.T) {
	for transcript, want := range map[string]string{
		" [BLANK_AUDIO]": "", "(music)": "", "♪": "", "♪ lights off ♪": "", "*door slams*": "", "...": "", "Thanks for watching!": "",
		"Okay, Nabu.": "", "OK Naboo, lights on.": "lights on.", "Nabu lights [cough] on": "lights on", "- Alexa, what is 3*4*5?": "what is 3*4*5?",
		"Call Alexa": "Call Alexa", "Alexander is here": "Alexander is here", "Okay, thank you.": "Okay, thank you.", "开灯": "开灯",
	} {
		if got := Request(transcript); got != want {
			t.Errorf("%q became %q, want %q", transcript, got, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	for text := range written {
		f.Add(text, uint8(0))
		f.Add(text, uint8(6))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var s Stream
		var got []string
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			got = append(got, s.Add(string(piece))...)
		}
		got = append(got, s.End()...)
		if whole := Sentences(text); !slices.Equal(got, whole) {
			t.Errorf("in pieces %q, and whole %q", got, whole)
		}
		for _, sentence := range got {
			tooLong := utf8.RuneCountInString(sentence) > 2*longSentence
			if !utf8.ValidString(sentence) || !hasWord(sentence) || tooLong || strings.ContainsAny(sentence, "`\n\x00😀") {
				t.Errorf("%q is not fit to say", sentence)
			}
		}
		if request := Request(text); len(request) > len(text) {
			t.Errorf("the request grew to %q", request)
		}
	})
}

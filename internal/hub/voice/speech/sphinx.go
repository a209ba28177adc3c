package speech

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"comstar/internal/platform/child"
)

const (
	sphinx      = "pocketsphinx_batch"
	sphinxModel = "/usr/share/pocketsphinx/model/en-us/"
	sphinxWords = sphinxModel + "cmudict-en-us.dict"
	// ownWords are those of the terminal's commands that the dictionary lacks.
	ownWords = "unmute AH N M Y UW T\n"
	// decisive words change what a sentence asks for, however alike the rest sounds.
	decisive = "not don't never no didn't won't can't on off up down is are did why what when if " +
		"at after before until while bit five ten second seconds minute minutes hour hours later tomorrow tonight except"
)

// sphinxHear decodes twice. The grammar of likely phrases is accurate on them, but
// forces any speech into one, so it counts only where the open model nearly agrees.
func (e *Engines) sphinxHear(ctx context.Context, pcm []byte, likely []Phrase) (string, error) {
	dictionary, err := os.ReadFile(sphinxWords)
	if err != nil || !installed(sphinx) {
		return "", missing("speech recognizer", "the packages pocketsphinx and pocketsphinx-en-us")
	}
	var closed string
	var decoding sync.WaitGroup
	if rules, words := grammar(likely, append(dictionary, ownWords...)); words != nil {
		decoding.Go(func() {
			var err error
			closed, err = decode(ctx, map[string][]byte{"heard.raw": pcm, "rules": rules, "words": words},
				"-jsgf", "rules", "-dict", "words", "-bestpath", "no",
				"-beam", "1e-80", "-pbeam", "1e-80", "-wbeam", "1e-60") // wide, or a sound before the request prunes the right phrase
			if err != nil && ctx.Err() == nil {
				e.log.Warn("listening without the skills' phrases", "error", err)
			}
		})
	}
	open, err := decode(ctx, map[string][]byte{"heard.raw": pcm},
		"-lm", sphinxModel+"en-us.lm.bin", "-dict", sphinxWords, "-maxhmmpf", "5000")
	decoding.Wait()
	if agree(open, closed) {
		return closed, err
	}
	return open, err
}

func decode(ctx context.Context, files map[string][]byte, flags ...string) (string, error) {
	files["list"] = []byte("heard\n")
	command := []string{sphinx, "-hmm", sphinxModel + "en-us", "-adcin", "yes", "-cepdir", ".", "-cepext", ".raw",
		"-ctl", "list", "-hyp", "out"}
	out, err := run(ctx, child.Config{Command: append(command, flags...)}, files)
	text, _, _ := strings.Cut(string(out), "(") // the score follows
	return strings.TrimSpace(text), err
}

// grammar writes the phrases as JSGF, with their part of the dictionary. Choices with an unknown word are left out.
func grammar(likely []Phrase, dictionary []byte) (rules, words []byte) {
	entries := map[string][]byte{}
	for _, phrase := range likely {
		for _, word := range strings.Fields(strings.ToLower(strings.Join(slices.Concat(phrase...), " "))) {
			entries[word] = nil
		}
	}
	for line := range bytes.Lines(dictionary) {
		word := line[:max(0, bytes.IndexAny(line, " ("))]
		if entry, wanted := entries[string(word)]; wanted {
			entries[string(word)], words = append(entry, line...), append(words, line...)
		}
	}
	var sentences []string
	for _, phrase := range likely {
		var places []string
		for _, place := range phrase {
			var choices []string
			for _, choice := range place {
				said := strings.Fields(strings.ToLower(choice))
				if len(said) > 0 && !slices.ContainsFunc(said, func(word string) bool { return entries[word] == nil }) {
					choices = append(choices, strings.Join(said, " "))
				}
			}
			switch {
			case slices.Contains(place, ""):
				places = append(places, "("+strings.Join(append(choices, "<NULL>"), " | ")+")")
			case choices != nil:
				places = append(places, "("+strings.Join(choices, " | ")+")")
			}
		}
		if places != nil && len(places) == len(phrase) {
			sentences = append(sentences, strings.Join(places, " "))
		}
	}
	if sentences == nil {
		return nil, nil
	}
	return []byte("#JSGF V1.0;\ngrammar likely;\npublic <said> = " + strings.Join(sentences, " | ") + ";\n"), words
}

// agree allows one letter in five to differ, unless that changes what is asked for.
func agree(open, closed string) bool {
	heard, expected := strings.Fields(open), strings.Fields(closed)
	for i, word := range heard {
		if slices.Contains(strings.Fields(decisive), word) && !slices.Contains(expected, word) {
			return false
		}
		if word == "of" && slices.Contains(expected, "on") { // it was more likely "off"
			return false
		}
		// With a word more, the open model may have split the prefix off.
		if len(heard) == len(expected) && (undoes(word, expected[i]) || undoes(expected[i], word)) {
			return false
		}
	}
	letters := strings.Join(expected, "")
	return 5*levenshtein.ComputeDistance(strings.Join(heard, ""), letters) <= len(letters)
}

func undoes(word, other string) bool {
	return word == "un"+other || word == "dis"+other || word == "de"+other
}

package turn

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const commonRooms = "kitchen,living room,dining room,bedroom,bathroom,hall,hallway,office,garage,garden,porch,basement"

// A command is a phrase that acts on the terminal that heard it.
type command struct {
	phrase skill.Phrase
	tool   string
	fixed  tool.Values
	reply  string
}

func commands() (all []command) {
	add := func(spec tool.Spec, fixed tool.Values, reply string, texts ...string) {
		for _, text := range texts {
			phrase, err := skill.ParsePhrase(text, spec.Input)
			if err != nil {
				panic(err) // the texts are the ones below
			}
			all = append(all, command{phrase, spec.Name, fixed, reply})
		}
	}
	add(terminal.SleepEnter, nil, "Good night.", "go to sleep", "good night", "goodnight")
	add(terminal.VolumeAdjust, tool.Values{"delta": 10}, "Louder.", "volume up", "turn the volume up", "turn up the volume", "louder")
	add(terminal.VolumeAdjust, tool.Values{"delta": -10}, "Quieter.",
		"volume down", "turn the volume down", "turn down the volume", "quieter")
	add(terminal.VolumeSet, nil, "Volume set.",
		"set the volume to {percent}", "set the volume to {percent} percent", "set volume to {percent}")
	add(terminal.VolumeMute, tool.Values{"muted": true}, "Muted.", "mute the speaker")
	add(terminal.VolumeMute, tool.Values{"muted": false}, "Sound is on.", "unmute the speaker", "turn the sound on")
	return all
}

// Phrases are those that skills and the terminal's own commands expect, given the keys of the paired rooms.
func (t *Talk) Phrases(paired []string) (likely []speech.Phrase) {
	if len(t.Rooms) == 0 {
		return nil
	}
	var phrases []skill.Phrase
	for _, c := range commands() {
		phrases = append(phrases, c.phrase)
	}
	for _, s := range t.Skills {
		phrases = append(phrases, s.Phrases...)
	}
	rooms := slices.Concat(paired, strings.Split(commonRooms, ","))
	for _, phrase := range phrases {
		if places := phrase.Likely(rooms); places != nil {
			likely = append(likely, places)
		}
	}
	return likely
}

func (e *exchange) command(ctx context.Context, words []string) (reply string, matched bool, _ error) {
	for _, c := range commands() {
		if values, ok := c.phrase.Match(words); ok {
			maps.Copy(values, c.fixed)
			arguments, _ := json.Marshal(values)
			e.by, e.final = "command", c.tool == terminal.SleepEnter.Name
			_, err := e.call(ctx, e.Terminal, tool.Call{Tool: c.tool, Room: e.who.Here, Arguments: arguments})
			return c.reply, true, err
		}
	}
	return "", false, nil
}

func (e *exchange) skill(ctx context.Context, words []string) (reply string, matched bool, _ error) {
	for _, s := range e.talk.Skills {
		if entities, ok := s.Match(words, e.who.Here); ok {
			arguments, _ := json.Marshal(entities)
			e.by = "skill"
			result, err := e.call(ctx, func(ctx context.Context, call tool.Call) (tool.Result, error) {
				return e.Router.CallProvider(ctx, string(router.SkillID(s.Name)), call)
			}, tool.Call{Tool: s.Name, Arguments: arguments})
			return s.Reply(entities, result), true, err
		}
	}
	return "", false, nil
}

// call runs a tool for whoever is speaking. Any failure is a *tool.Fault.
func (e *exchange) call(ctx context.Context, run tool.Func, call tool.Call) (tool.Result, error) {
	call.Caller = e.who
	began := time.Now()
	result, err := run(ctx, call)
	e.calling += time.Since(began)
	if err != nil {
		return nil, tool.Explain(err, tool.Traits{})
	}
	if fault := result.Fault(); fault != nil {
		return nil, fault
	}
	return result, nil
}

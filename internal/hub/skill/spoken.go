package skill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// roomEntity is the room that heard a phrase, unless the phrase has it as a slot.
const roomEntity = "room"

func (s *Skill) addSpeech(f file) {
	for _, text := range f.Phrases {
		phrase, err := ParsePhrase(text, s.Entities)
		if err != nil {
			f.At.Errorf("phrases", "%s", err)
			continue
		}
		for _, entity := range s.Entities {
			if entity.Required && entity.Name != roomEntity && !phrase.fills(entity.Name) {
				f.At.Errorf("phrases", "%q needs the slot {%s}, since that entity is required", text, entity.Name)
			}
		}
		s.Phrases = append(s.Phrases, phrase)
	}
	s.reply = cmp.Or(strings.TrimSpace(f.Reply), "Done.")
	sayable := slices.DeleteFunc(slices.Concat(s.Entities, s.method.Output), func(field tool.Field) bool { return field.Secret })
	for _, slot := range slotPattern.FindAllStringSubmatch(s.reply, -1) {
		if _, known := sayable.Find(slot[1]); !known {
			f.At.Errorf("reply", "reply cannot say %s; it can say %v", slot[0], sayable.Names())
		}
	}
}

// Match returns the entities in these words, heard in this room, if they are one of the skill's phrases.
func (s *Skill) Match(words []string, room string) (tool.Values, bool) {
	for _, phrase := range s.Phrases {
		if entities, ok := phrase.Match(words); ok {
			if _, wanted := s.Entities.Find(roomEntity); wanted && !phrase.fills(roomEntity) {
				entities[roomEntity] = room
			}
			return entities, true
		}
	}
	return nil, false
}

// Secures reports whether these words, which match the skill, work a lock or an alarm.
func (s *Skill) Secures(words []string) bool {
	guarded := func(word string) bool { return slices.Contains([]string{"lock", "unlock", "arm", "disarm"}, word) }
	return s.service == home.Security || slices.ContainsFunc(words, guarded)
}

// Reply is what to say once the skill has answered. The result's fields win over entities of the same name.
func (s *Skill) Reply(entities tool.Values, result tool.Result) string {
	var output tool.Values
	_ = json.Unmarshal(result.Parts().Structured, &output)
	if output["success"] == false { // as when some of a room's lights are offline
		return "That did not work, or only in part."
	}
	return slotPattern.ReplaceAllStringFunc(s.reply, func(slot string) string {
		name := slotPattern.FindStringSubmatch(slot)[1]
		value, given := output[name]
		if !given {
			value = entities[name]
		}
		switch value := value.(type) {
		case nil:
			return "unknown"
		case float64:
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
		return strings.ReplaceAll(fmt.Sprint(value), "_", " ")
	})
}

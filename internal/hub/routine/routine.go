// Package routine runs a tool, a skill or a prompt at a time of day or on a room's event. Start at [Runner.Run].
package routine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/service/operation"
)

// Limits on the routines section.
const (
	maxRoutines = 100
	maxPrompt   = 4 << 10 // bytes
	minCooldown = time.Second
)

// The cooldown of a routine that gives none.
const (
	defaultCooldown = time.Minute
	buttonCooldown  = time.Second
)

var (
	namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
	placeholder = regexp.MustCompile(`\{\s*([A-Za-z_]+)\s*\}`)

	// detailed are the events whose detail is a name that the owner chose. What people say never reaches an action.
	detailed = []string{terminal.Arrived, terminal.Left, terminal.Button}
	named    = append([]string{terminal.TimerRang}, detailed...)
	triggers = append([]string{terminal.WakeWord, terminal.StopWord, terminal.Slept, terminal.Woke, terminal.Online, terminal.Offline},
		named...)
)

// A Routine is one entry of the routines section.
type Routine struct {
	At yamlfile.At

	Times    yamlfile.Names `yaml:"at"`
	Days     yamlfile.Names `yaml:"days"`
	On       string         `yaml:"on"`
	Only     yamlfile.Names `yaml:"only"`
	Except   yamlfile.Names `yaml:"except"`
	Cooldown time.Duration  `yaml:"cooldown"`

	Room  string         `yaml:"room"`
	User  string         `yaml:"user"`
	Agent string         `yaml:"agent"`
	Rooms yamlfile.Names `yaml:"rooms"`
	Allow yamlfile.Names `yaml:"allow"`

	Tool      string                         `yaml:"tool"`
	Skill     string                         `yaml:"skill"`
	Prompt    string                         `yaml:"prompt"`
	Arguments yamlfile.Entries[yamlfile.Raw] `yaml:"arguments"`

	Name     string
	schedule schedule
	skill    *skill.Skill
	texts    map[string]string          // the arguments that are single values, as typed
	nested   map[string]json.RawMessage // the others
}

// Load checks the section and reports its mistakes. Agent and Allow are left to the caller, who knows the providers.
func Load(section yamlfile.Entries[Routine], skills []*skill.Skill) (routines []*Routine) {
	for i, entry := range section {
		r := &section[i].Value
		r.Name = word(entry.Key)
		switch {
		case i == maxRoutines:
			entry.At.Errorf("", "there may be up to %d routines; remove some", maxRoutines)
			return routines
		case !namePattern.MatchString(r.Name):
			entry.At.Errorf("", "%.64q cannot name a routine; use up to 40 of a-z, 0-9, - and _", entry.Key)
		case find(routines, r.Name) != nil:
			entry.At.Errorf("", "the routine %s is here twice; rename one", r.Name)
		}
		r.checkTrigger()
		r.checkAction(skills)
		r.checkAccess()
		r.checkLoop()
		routines = append(routines, r)
	}
	return routines
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func find(routines []*Routine, name string) *Routine {
	if i := slices.IndexFunc(routines, func(r *Routine) bool { return r.Name == name }); i >= 0 {
		return routines[i]
	}
	return nil
}

func (r *Routine) checkTrigger() {
	switch {
	case r.At.Has("at") == r.At.Has("on"):
		r.At.Errorf("on", "a routine needs one trigger: `at: 07:30` or `on: person_arrived`")
	case r.At.Has("at"):
		r.refuse("goes with `on`, not `at`", "only", "except", "cooldown")
		r.schedule = readSchedule(r.At, r.Times, r.Days)
	default:
		r.refuse("goes with `at`, not `on`", "days")
		r.checkEvent()
	}
}

func (r *Routine) refuse(why string, keys ...string) {
	for _, key := range keys {
		if r.At.Has(key) {
			r.At.Errorf(key, "%s %s; remove it", key, why)
		}
	}
}

func (r *Routine) checkEvent() {
	r.On = strings.NewReplacer(" ", "_", "-", "_").Replace(word(r.On))
	if !slices.Contains(triggers, r.On) {
		r.At.Errorf("on", "on takes one of %s", strings.Join(triggers, ", "))
	} else if !slices.Contains(named, r.On) {
		r.refuse("goes with "+strings.Join(named, ", "), "only", "except")
	}
	if r.At.Has("only") && len(r.Only) == 0 {
		r.At.Errorf("only", "only takes one or more names; for all, remove it")
	}
	for _, names := range [][]string{r.Only, r.Except} {
		for i, name := range names {
			names[i] = word(name)
		}
	}
	switch {
	case r.At.Has("cooldown") && r.Cooldown < minCooldown:
		r.At.Errorf("cooldown", "cooldown takes at least %s", minCooldown)
	case r.On == terminal.Button:
		r.Cooldown = cmp.Or(r.Cooldown, buttonCooldown)
	default:
		r.Cooldown = cmp.Or(r.Cooldown, defaultCooldown)
	}
}

func (r *Routine) checkAction(skills []*skill.Skill) {
	r.Tool, r.Skill, r.Prompt = strings.TrimSpace(r.Tool), strings.TrimSpace(r.Skill), strings.TrimSpace(r.Prompt)
	given := slices.DeleteFunc([]string{r.Tool, r.Skill, r.Prompt}, func(text string) bool { return text == "" })
	switch {
	case len(given) != 1:
		r.At.Errorf("", "a routine needs one action: tool, skill or prompt")
	case len(r.Prompt) > maxPrompt:
		r.At.Errorf("prompt", "a prompt has up to %d bytes; put the rest in its agent's system_prompt", maxPrompt)
	case r.Prompt != "":
		r.refuse("goes with a tool or a skill", "arguments")
		r.checkPlaceholders(r.At, "prompt", r.Prompt)
	default:
		r.readArguments()
		if r.Skill != "" {
			r.findSkill(skills)
		}
	}
}

func (r *Routine) readArguments() {
	r.texts, r.nested = map[string]string{}, map[string]json.RawMessage{}
	for _, entry := range r.Arguments {
		if entry.Key == operation.KeyArgument || entry.Key == operation.RepeatArgument {
			entry.At.Errorf("", "each firing gets a key of its own; remove %s", entry.Key)
		} else if text, single := entry.Value.Text(); single {
			r.texts[entry.Key] = text
			r.checkPlaceholders(entry.At, "", text)
		} else if value, ok := entry.Value.JSON(); ok {
			r.nested[entry.Key] = value
		} else {
			entry.At.Errorf("", "%.64s takes a value that JSON can hold; put text that starts with { in quotes", entry.Key)
		}
	}
}

func (r *Routine) checkPlaceholders(at yamlfile.At, key, text string) {
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		switch name := word(match[1]); {
		case name == "detail" && !slices.Contains(detailed, r.On):
			at.Errorf(key, "only %s have a {detail}; remove it", strings.Join(detailed, ", "))
		case name != "detail" && name != "room" && name != "user":
			at.Warnf(key, "%.64s stays as it is; only {detail}, {room} and {user} are filled in", match[0])
		}
	}
}

func (r *Routine) findSkill(skills []*skill.Skill) {
	var names []string
	for _, s := range skills {
		names = append(names, s.Name)
		if strings.EqualFold(s.Name, r.Skill) {
			r.skill = s
		}
	}
	if r.skill == nil {
		r.At.Errorf("skill", "there is no skill %.64q; the skills folder beside this file has %v", r.Skill, names)
		return
	}
	for _, entry := range r.Arguments {
		if _, known := r.skill.Entities.Find(entry.Key); !known {
			entry.At.Errorf("", "%s has no entity %.64q; it takes %v", r.skill.Name, entry.Key, r.skill.Entities.Names())
		}
	}
	for _, entity := range r.skill.Entities {
		_, given := r.texts[entity.Name]
		if entity.Required && !given && (entity.Name != "room" || r.Room == "") {
			r.At.Errorf("skill", "%s needs %s; give it under arguments", r.skill.Name, entity.Name)
		}
	}
}

// checkLoop refuses a routine that could never do as it says: a chain would stop it the second time.
func (r *Routine) checkLoop() {
	if r.Tool == "timer_set" && r.matches(event{room: r.Room, kind: terminal.TimerRang, detail: word(r.texts["name"])}) {
		r.At.Errorf("tool", "the timer that it sets would fire it again; name that timer, and list the name under except")
	}
}

func (r *Routine) checkAccess() {
	var err error
	if !r.At.Has("user") {
		r.At.Errorf("user", "a routine needs a user, whose access it has, such as `user: ada`")
	} else if r.User, err = caller.UserID(r.User); err != nil {
		r.At.Errorf("user", "%s", err)
	}
	if r.At.Has("room") {
		r.Room = r.roomKey("room", r.Room)
	} else if r.inRoom() {
		r.At.Errorf("room", "a routine with `on` or `prompt` needs a room, such as `room: kitchen`")
	}
	for i, name := range r.Rooms {
		r.Rooms[i] = r.roomKey("rooms", name)
	}
	if r.At.Has("rooms") && len(r.Rooms) == 0 {
		r.At.Errorf("rooms", "rooms takes one or more rooms; for all, remove it")
	} else if r.Room != "" && !r.caller().Reaches(r.Room) {
		r.At.Errorf("rooms", "rooms leaves out the routine's own room; add %s", r.Room)
	}
}

func (r *Routine) roomKey(key, name string) string {
	room, err := caller.CheckRoom(strings.TrimSpace(name))
	if err != nil {
		r.At.Errorf(key, "%s", err)
	}
	return room
}

// inRoom reports whether anyone in the room can start the routine or hear its answer. It then has only a spoken turn's access.
func (r *Routine) inRoom() bool { return r.On != "" || r.Prompt != "" }

func (r *Routine) caller() caller.Caller {
	who := caller.Caller{
		Token: tokenPrefix + r.Name, User: r.User, Guest: caller.Anonymous(r.User), Agent: r.Agent, Rooms: r.Rooms, Allow: r.Allow,
	}
	if r.inRoom() {
		who.Here = r.Room
	}
	return who
}

// trigger says when the routine fires, in words.
func (r *Routine) trigger() string {
	if r.On == "" {
		return r.schedule.String()
	}
	text := "on " + r.On
	if len(r.Only) > 0 {
		text += " for " + strings.Join(r.Only, ", ")
	}
	if len(r.Except) > 0 {
		text += " except " + strings.Join(r.Except, ", ")
	}
	return text
}

// action leaves out the arguments, which may be secret.
func (r *Routine) action() string {
	switch {
	case r.Tool != "":
		return "tool " + r.Tool
	case r.Skill != "":
		return "skill " + r.Skill
	}
	return "prompt for " + r.Agent
}

// String gives the name and the trigger.
func (r *Routine) String() string { return fmt.Sprintf("%s (%s)", r.Name, r.trigger()) }

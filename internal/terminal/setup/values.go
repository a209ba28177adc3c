package setup

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"comstar/display"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/wake"
)

// Values are the settings, as the parts take them.
type Values struct {
	Speaker, Mic string // empty for the best there is
	Wake         wake.Config
	Rotate       int
	Brightness   float64
	Quiet        room.QuietHours
	Zone         *time.Location // nil for the hub's
}

// ZoneName is empty for the hub's.
func (v Values) ZoneName() string {
	if v.Zone == nil {
		return ""
	}
	return v.Zone.String()
}

// A setting is one of the Values. What text gives, parse takes.
type setting struct {
	name  string
	text  func(Values) string
	parse func(v *Values, text string) error
	// use makes the value take effect, whether or not it works, and says why it does not. It is nil if the room's state is all there is to it.
	use func(*Keeper, context.Context, Values) error
}

// settings are tried in this order, since the microphone needs the speaker, and the wake word the microphone.
var settings = []setting{
	{terminal.SpeakerSetting, func(v Values) string { return cmp.Or(v.Speaker, terminal.Auto) }, parseSpeaker, (*Keeper).useSpeaker},
	{terminal.MicSetting, func(v Values) string { return cmp.Or(v.Mic, terminal.Auto) }, parseMic, (*Keeper).useMic},
	{terminal.WakeWordSetting, func(v Values) string { return v.Wake.Choice() }, parseWake, (*Keeper).useWake},
	{terminal.RotationSetting, func(v Values) string { return strconv.Itoa(v.Rotate) }, parseRotation, (*Keeper).useRotation},
	{terminal.BrightnessSetting, func(v Values) string { return percent(v.Brightness) }, parseBrightness, nil},
	{terminal.QuietSetting, quietText, parseQuiet, nil},
	{terminal.ZoneSetting, func(v Values) string { return cmp.Or(v.ZoneName(), terminal.Auto) }, parseZone, nil},
}

// named takes a name in any case, with hyphens or spaces for underscores, or as the configuration file has it.
func named(name string) (setting, error) {
	plain := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(name)))
	aliases := map[string]string{"mic": terminal.MicSetting, "rotate": terminal.RotationSetting, "timezone": terminal.ZoneSetting}
	var names []string
	for _, s := range settings {
		if s.name == plain || s.name == aliases[plain] {
			return s, nil
		}
		names = append(names, s.name)
	}
	return setting{}, hint.Add(fmt.Errorf("there is no setting %.40q", name), "the settings are %s", strings.Join(names, ", "))
}

// take parses what a person typed.
func (s setting) take(v *Values, text string) error {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return hint.New("it has no value", "give one, or reset it")
	case len(text) > terminal.MaxSetting || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("a value is one line of at most %d bytes", terminal.MaxSetting)
	}
	return s.parse(v, text)
}

func unlessAuto(text string) string {
	if strings.EqualFold(text, terminal.Auto) {
		return ""
	}
	return text
}

func parseSpeaker(v *Values, text string) error {
	v.Speaker = unlessAuto(text)
	return nil
}

func parseMic(v *Values, text string) error {
	v.Mic = unlessAuto(text)
	return nil
}

func parseWake(v *Values, text string) (err error) {
	v.Wake, err = v.Wake.Choose(text)
	return err
}

func parseRotation(v *Values, text string) error {
	degrees, err := strconv.Atoi(strings.TrimSuffix(text, "°"))
	if err != nil || !slices.Contains([]int{0, 90, 180, 270}, degrees) {
		return hint.Add(fmt.Errorf("the screen cannot turn by %q", text), "give 0, 90, 180 or 270, clockwise")
	}
	v.Rotate = degrees
	return nil
}

func percent(share float64) string { return fmt.Sprintf("%g%%", math.Round(share*1000)/10) }

// parseBrightness takes a bare number up to 1 for a share, as the configuration and screen_set do.
func parseBrightness(v *Values, text string) error {
	digits, isPercent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if isPercent || share > 1 {
		share /= 100
	}
	if inRange := share >= display.MinBrightness && share <= 1; err != nil || !inRange {
		return hint.Add(fmt.Errorf("%q is not a brightness", text), "give %s to 100%%", percent(display.MinBrightness))
	}
	v.Brightness = share
	return nil
}

func quietText(v Values) string {
	from, to := v.Quiet.Span()
	if from == to {
		return terminal.Off
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", from/60, from%60, to/60, to%60)
}

func parseQuiet(v *Values, text string) error {
	if strings.EqualFold(text, terminal.Off) {
		v.Quiet.SetSpan(0, 0)
		return nil
	}
	first, last, _ := strings.Cut(strings.NewReplacer("–", "-", "to", "-", " ", "").Replace(text), "-")
	from, fromErr := time.Parse("15:04", first)
	to, toErr := time.Parse("15:04", last)
	if fromErr != nil || toErr != nil || from.Equal(to) {
		return hint.Add(fmt.Errorf("%q is not a part of the day", text), "give two times on the 24-hour clock, such as 22:00-07:00, or off")
	}
	v.Quiet.SetSpan(from.Hour()*60+from.Minute(), to.Hour()*60+to.Minute())
	return nil
}

func parseZone(v *Values, text string) error {
	if unlessAuto(text) == "" {
		v.Zone = nil
		return nil
	}
	zone, err := time.LoadLocation(strings.ReplaceAll(text, " ", "_"))
	if err != nil || zone == time.Local {
		return hint.Add(fmt.Errorf("there is no time zone %q", text), "give a name such as Europe/Berlin, with its capitals, or auto")
	}
	v.Zone = zone
	return nil
}

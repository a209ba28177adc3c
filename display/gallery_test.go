package display

import (
	"flag"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

var gallery = flag.String("gallery", "", "write pictures of every state to this folder")

const (
	scripts = "Tiếng Việt, Ελληνικά, Русский, ქართული\n你好，世界。こんにちは 안녕하세요\nनमस्ते, क्षत्रिय हिन्दी किताब · বাংলা · தமிழ்\n" +
		"สวัสดี น้ำที่นี่ · مرحبا بالعالم\n👍🏽 👩‍👩‍👧 🇯🇵 ❤️ 1️⃣ ✅ ☀"
	recipe = "For **four**, in *twenty minutes*. From [the blue book](https://example.com/a_(b)).\n\n## You need\n" +
		"- 250 g flour\n- 500 ml milk\n  - or oat milk\n- [x] 3 eggs\n- [ ] ~~Margarine~~ Butter\n\n## Method\n" +
		"1. Whisk the flour, the eggs and half of the milk until there are no lumps, then whisk in the rest.\n" +
		"2. Rest it for **ten minutes**.\n3. Fry thinly, at setting `7`, for a minute on each side.\n\n---\n" +
		"> The first one always fails.\n```\nif hungry:\n    repeat()\n```"
	forecast = "| Day | Sky | High |\n|---|---|--:|\n| Monday | ☀️ Sunny | 21 °C |\n" +
		"| Tuesday | 🌧️ Rain from noon, and **gales** on the coast | 9 °C |\n| Wednesday | ⛅ Cloudy | 14 °C |"
)

func showing(card Card) func(*Scene) { return func(s *Scene) { s.Mode, s.Card = CardMode, &card } }

// TestEveryStateLooksDifferent also draws the scenes of `make pictures`.
func TestEveryStateLooksDifferent(t *testing.T) {
	states := []struct {
		name   string
		change func(*Scene)
		act    func(*Screen)
	}{
		{name: "avatar"},
		{name: "clock", change: func(s *Scene) { s.Mode, s.WakeWord = Clock, "Okay Nabu" }},
		{name: "ack", act: func(s *Screen) { s.React("ack") }},
		{name: "error", act: func(s *Screen) { s.React("error") }},
		{name: "attention", act: func(s *Screen) { s.React("attention") }},
		{name: "asleep", change: func(s *Scene) { s.Asleep, s.MicMuted = true, true }},
		{name: "volume", act: func(s *Screen) { s.FlashVolume(65, false) }},
		{name: "unpaired", change: func(s *Scene) {
			s.Link, s.Notice = Unpaired, "This terminal has no hub yet. Make a ticket on the hub, then pair with it."
		}},
		{name: "code", change: func(s *Scene) {
			s.Mode, s.Link, s.Code = CodeMode, Unpaired, "482-915-307"
			s.Notice = "To pair this terminal, run `comstar approve 482-915-307 ROOM` on the hub, or enter the code in its console."
		}},
		{name: "no hub", change: func(s *Scene) {
			s.Mode, s.Link, s.TimeKnown, s.Room = Clock, Unpaired, false, ""
			s.Notice = "No hub found on this network yet. Start one and run `comstar approve 482-915-307 ROOM`, " +
				"or use a ticket from `comstar invite ROOM`."
		}},
		{name: "crowded", change: func(s *Scene) {
			s.Mode, s.Link, s.MicMuted, s.SpeakerMuted, s.CameraInUse, s.Hour12 = Clock, Offline, true, true, true, true
			s.TimeOffset, s.Notice = 12*time.Hour+57*time.Minute, "The hub does not answer. Check that it is running."
		}},
		{name: "no time", change: func(s *Scene) { s.Mode, s.TimeKnown = Clock, false }},
		{name: "night", change: func(s *Scene) { s.Mode, s.Asleep, s.TimeOffset = Clock, true, 17*time.Hour+39*time.Minute }},
		{name: "alert", change: func(s *Scene) { s.Alert, s.MicMuted = "Smoke in the garage. Leave the house now.", true }},
		{name: "listening", change: func(s *Scene) { s.Listening = true }},
		{name: "listening, blank", change: func(s *Scene) { s.Mode, s.Listening = Blank, true }},
		{name: "speaking", act: func(s *Screen) { s.Speak(hum(2), 8000) }},
		{name: "heard", change: func(s *Scene) { s.Heard = "is it going to rain this afternoon" }},
		{name: "answered", act: func(s *Screen) { s.Speak(hum(2), 8000) }, change: func(s *Scene) {
			s.Heard, s.Said = "is it going to rain this afternoon", "Yes, from about three o'clock, so take a coat if you go out after lunch."
		}},
		{name: "announced", change: func(s *Scene) { s.Mode, s.Said = Clock, "Dinner is ready." }},
		{name: "wake word", change: func(s *Scene) { s.WakeWord = "Okay Nabu" }},
		{name: "card", change: func(s *Scene) {
			s.Mode, s.Card = CardMode, &Card{Title: "Crème brûlée",
				Text: "• 4 egg yolks\n• 500 ml of cream\n• Sugar, and more to burn on top"}
		}},
		{name: "card with a picture", change: func(s *Scene) {
			s.Mode, s.Listening = CardMode, true
			s.Card = &Card{Title: "Front door", Text: "A parcel came at ten past nine. It is behind the blue pot.", Image: swatch(640, 480)}
		}},
		{name: "timer", change: func(s *Scene) { s.Mode, s.WakeWord, s.Timers = Clock, "Okay Nabu", TimersOf(countdown("pasta", 425)) }},
		{name: "timers and music", change: func(s *Scene) {
			s.Mode, s.Link, s.Playing = Clock, Offline, "Radio Three · Gymnopédie No. 1"
			s.Timers = TimersOf(countdown("", 42), countdown("the slow roast in the lower oven", 5400), wakeUp(), wakeUp())
		}},
		{name: "timer by voice", change: func(s *Scene) {
			s.Heard, s.Said, s.Timers = "set a timer for ten minutes", "Ten minutes, starting now.", TimersOf(countdown("", 600))
		}},
		{name: "timer under a card", change: func(s *Scene) {
			s.Mode, s.Card, s.Timers = CardMode, &Card{Title: "Pasta", Text: "Salt the water well."}, TimersOf(countdown("pasta", 425))
		}},
		{name: "missed alarm", change: func(s *Scene) {
			missed := wakeUp()
			missed.Missed, missed.Note = true, "Came due while the terminal was off"
			s.Mode, s.Hour12, s.Timers = Clock, true, TimersOf(missed)
		}},
		{name: "ringing", change: func(s *Scene) {
			s.Mode, s.Timers = TimerMode, TimersOf(Timer{Name: "pasta", Length: time.Minute, Ringing: true})
		}},
		{name: "ringing late", change: func(s *Scene) {
			late := wakeUp()
			late.Ringing, late.Note = true, "Came due while the terminal was off"
			s.Mode, s.Link, s.Timers = TimerMode, Offline, TimersOf(late)
		}},
		{name: "photo", change: func(s *Scene) { s.Mode, s.Photo, s.MicMuted, s.Hour12 = Clock, swatch(800, 480), true, true }},
		{name: "photo and music", change: func(s *Scene) {
			s.Mode, s.Photo, s.Playing = Clock, swatch(360, 480), "Radio Three · Gymnopédie No. 1"
		}},
		{name: "scripts", change: showing(Card{Title: "שלום 12 עולם", Text: scripts})},
		{name: "right to left", change: showing(Card{Title: "قائمة التسوق 🛒", Text: "- **حليب** (2 لتر)\n- خُبْز من Lidl\n- שָׁלוֹם, 12.5 ק״ג"})},
		{name: "recipe", change: showing(Card{Title: "Pancakes 🥞", Text: recipe})},
		{name: "dragged", change: showing(Card{Text: recipe + "\n" + recipe}), act: func(s *Screen) { s.Drag(0, -9) }},
		{name: "table", change: showing(Card{Title: "This week", Text: forecast})},
		{name: "question", change: showing(Card{Title: "Shall I lock the door?", Choices: []string{"Yes", "No"}})},
		{name: "six choices", change: showing(Card{Title: "What is for dinner?", Choices: []string{
			"Pizza 🍕", "Soup", "Whatever is left from yesterday", "寿司", "Salad", "Nothing"}})},
	}
	sizes := []image.Point{{320, 240}}
	if *gallery != "" {
		sizes = append(sizes, image.Pt(800, 480), image.Pt(480, 800), image.Pt(1920, 1080))
	}
	for _, size := range sizes {
		seen := map[string]string{}
		for _, state := range states {
			synctest.Test(t, func(t *testing.T) {
				s, scene := openVirtual(t, Config{Width: size.X, Height: size.Y}), ordinary(Avatar)
				if state.change != nil {
					state.change(&scene)
				}
				show(t, s, scene)
				if state.act != nil {
					state.act(s)
				}
				pass(1200 * time.Millisecond)
				img := canvas(s)
				if scene.light() < 1 { // only a screenshot is dimmed
					img = screenshot(t, s)
				}
				if other, ok := seen[string(img.Pix)]; ok {
					t.Errorf("%s looks the same as %s", state.name, other)
				}
				seen[string(img.Pix)] = state.name
				save(t, state.name, img)
			})
		}
	}
}

func save(t *testing.T, name string, img image.Image) {
	if *gallery == "" {
		return
	}
	dir := filepath.Join(*gallery, fmt.Sprintf("scenes-%dx%d", img.Bounds().Dx(), img.Bounds().Dy()))
	must.Succeed(t, os.MkdirAll(dir, 0o755))
	f, err := os.Create(filepath.Join(dir, name+".png"))
	must.Succeed(t, err)
	must.Succeed(t, png.Encode(f, img))
	must.Succeed(t, f.Close())
}

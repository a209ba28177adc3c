package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
)

// A show goes through the everyday jobs. Its timer is cancelled before it is due, since the bell overrides a muted speaker.
type show struct {
	*home
	agent agent
	pause time.Duration // for looking at each scene
}

func (s show) run(ctx context.Context) error {
	fmt.Fprint(s.out, "\nThe show: a photo, a timer, music, a card and a question.\n\n")
	err := s.scenes(ctx)
	for _, c := range []call{
		{Tool: "media_stop", Arguments: `{}`},
		{Tool: "timer_cancel", Arguments: `{"name":"pasta"}`},
	} {
		_, failed := s.agent.report(ctx, s.out, c)
		err = errors.Join(err, failed)
	}
	return err
}

func (s show) scenes(ctx context.Context) error {
	for _, c := range []call{
		{Tool: "show", Arguments: `{"image":"http://` + s.site + `/photo.jpg"}`},
		{Tool: "set_display", Arguments: `{"mode":"clock"}`},
		{Tool: "timer_set", Arguments: `{"seconds":600,"name":"pasta"}`},
		{Tool: "media_play", Arguments: `{"station":"Music box"}`},
		{Tool: "show", Arguments: `{"title":"Pasta","text":"1. Boil **2 litres** of water\n2. Add salt\n3. Stir *once*"}`},
	} {
		if _, err := s.agent.report(ctx, s.out, c); err != nil {
			return err
		}
		wakeup.Sleep(ctx, s.pause)
	}
	return s.ask(ctx)
}

// ask leaves some time to answer aloud, and then taps the second choice.
func (s show) ask(ctx context.Context) error {
	finger := time.AfterFunc(2*time.Second+2*s.pause, func() { _ = s.panel.tap(75, 60) }) // a lost tap shows as no answer
	defer finger.Stop()
	question := call{Tool: "ask", Arguments: `{"question":"Tomato or pesto?","choices":["Tomato","Pesto"],"timeout_ms":20000}`}
	answer, err := s.agent.report(ctx, s.out, question)
	if err == nil && strings.Contains(answer, `"outcome":"no_answer"`) {
		return errors.New("call ask: the tap did not answer it")
	}
	return err
}

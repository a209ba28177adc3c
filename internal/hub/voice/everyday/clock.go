package everyday

import (
	"context"
	"fmt"
)

func clockIntents() []intent {
	return []intent{
		{do: tellTime, patterns: []string{
			"what time is it [{here}]",
			"(<whatis>|tell me|do you have|have you got) the [current] time",
			"(tell me|do you know) what (time it is|the time is)",
			"[the] time",
		}},
		{do: tellDate, patterns: []string{
			"what (day|date|day of the week|month|year) is (it|it today|today)",
			"(<whatis>|tell me) (the date|the day|today's date) [today]",
			"(tell me|do you know) what (day it is|the date is) [today]",
		}},
	}
}

func tellTime(_ context.Context, r Request) (string, error) {
	if r.Now.Minute() == 0 {
		return r.Now.Format("It is 3 PM."), nil
	}
	return r.Now.Format("It is 3:04 PM."), nil
}

func tellDate(_ context.Context, r Request) (string, error) {
	year, month, day := r.Now.Date()
	suffix := "th"
	switch day {
	case 1, 21, 31:
		suffix = "st"
	case 2, 22:
		suffix = "nd"
	case 3, 23:
		suffix = "rd"
	}
	return fmt.Sprintf("It is %s, the %d%s of %s %d.", r.Now.Weekday(), day, suffix, month, year), nil
}

package doctor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"comstar/internal/platform/cli"
	"comstar/internal/protocol/health"
)

// Report runs check, saying so while it is slow, and prints what it found. It fails if a part did.
func Report(env *cli.Env, listing cli.Listing, check func() []health.Finding) (err error) {
	done := make(chan []health.Finding)
	go func() { done <- check() }()
	found := await(env, done)
	if env.Ctx.Err() != nil {
		return fmt.Errorf("stopped before the checks ended: %w", env.Ctx.Err())
	}
	if listing.JSON {
		err = cli.PrintJSON(env.Out, found)
	} else {
		_, err = io.WriteString(env.Out, table(found))
	}
	var failed []string
	for _, f := range found {
		if f.State == health.Failed {
			failed = append(failed, cli.Printable(strings.TrimPrefix(f.Room+": "+f.Part, ": ")))
		}
	}
	if err != nil || failed == nil {
		return err
	}
	return fmt.Errorf("%d of %d checks failed: %.200s", len(failed), len(found), strings.Join(slices.Compact(failed), ", "))
}

func await(env *cli.Env, done <-chan []health.Finding) []health.Finding {
	for began, pause := time.Now(), 2*time.Second; ; pause = 5 * time.Second {
		select {
		case found := <-done:
			return found
		case <-time.After(pause):
			env.Hintf("Still checking after %s; a part that does not answer is given up on.", time.Since(began).Round(time.Second))
		}
	}
}

// table has a heading for each room, and each fix and log beneath its finding.
func table(found []health.Finding) string {
	var text strings.Builder
	width, room := 0, ""
	for _, f := range found {
		width = max(width, min(utf8.RuneCountInString(f.Part), 24))
	}
	for _, f := range found {
		if f.Room != room {
			room = f.Room
			fmt.Fprintf(&text, "\n%s\n", cli.Printable(cmp.Or(room, "hub")))
		}
		state := string(f.State)
		if f.State == health.Failed {
			state = "FAILED"
		}
		if !f.Since.IsZero() {
			f.Detail += " (since " + f.Since.Local().Format(time.DateTime) + ")"
		}
		fmt.Fprintf(&text, "  %-7s  %-*s  %s\n", state, width, cli.Printable(f.Part), cli.Printable(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(&text, "  %-7s  %-*s  fix: %s\n", "", width, "", cli.Printable(f.Fix))
		}
		for line := range strings.Lines(f.Log) {
			fmt.Fprintf(&text, "  %-7s  | %s\n", "", cli.Printable(strings.TrimSuffix(line, "\n")))
		}
	}
	return text.String()
}

// Package cli is what the two programs' command lines share: exit codes, logs and lists.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"
)

// Env is what a command runs in. Results go to Out; logs and hints go to Err.
type Env struct {
	Ctx      context.Context
	In       io.Reader
	Out, Err io.Writer
	Log      *slog.Logger
}

// Hintf writes one line for the person at the keyboard.
func (e *Env) Hintf(format string, args ...any) { fmt.Fprintf(e.Err, format+"\n", args...) }

// A UsageError ends the program with status 2.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Main runs a program, and returns its exit status. SIGINT or SIGTERM ends
// its context; a second one ends the program.
func Main(name string, run func(env *Env, args []string) error) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	err := run(&Env{Ctx: ctx, In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Log: log}, os.Args[1:])
	if err == nil {
		return 0
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, err)
	if _, usage := errors.AsType[UsageError](err); usage {
		return 2
	}
	return 1
}

// DefaultData is the packaged service's folder where there is one, else the user's own.
func DefaultData(name string) string {
	packaged := filepath.Join("/var/lib", name)
	home, err := os.UserHomeDir()
	if _, missing := os.Stat(packaged); missing == nil || err != nil {
		return packaged
	}
	return filepath.Join(home, ".local", "share", name)
}

// Listing is the flag of a command that lists.
type Listing struct {
	JSON bool `help:"Print one JSON array."`
}

// List prints items as JSON, or as a table whose heading is split at tabs.
func List[T any](env *Env, flag Listing, items []T, heading string, row func(T) []string) error {
	if flag.JSON {
		return PrintJSON(env.Out, append([]T{}, items...))
	}
	table := tabwriter.NewWriter(env.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// Printable keeps someone else's text from steering the user's terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// PrintJSON prints a value, indented.
func PrintJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

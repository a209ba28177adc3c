package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"comstar/internal/build"
	"comstar/internal/platform/cli"
)

// The hub's parser, kong, is not used here: it finds methods by name, which
// stops the linker from dropping unused ones, and that costs a terminal 3.6 MB.

type action func(*cli.Env) error

type command struct {
	name, argument, help string
	// declare adds the command's flags, and returns what runs once they are parsed.
	declare func(*pflag.FlagSet) action
}

func dispatch(env *cli.Env, args []string) error {
	name := append(args, "")[0]
	switch name {
	case "--version":
		_, err := fmt.Fprintln(env.Out, build.Version)
		return err
	case "help", "--help", "-h":
		fmt.Fprintf(env.Out, "Usage: %s <command> [flags]\n\nGives an AI agent a body in a room: the terminal.\n\nFlags:\n", program)
		fmt.Fprint(env.Out, "  -h, --help       Show help.\n      --version    Print the version.\n\nCommands:\n")
		for _, c := range commands() {
			fmt.Fprintf(env.Out, "  %-10s %s\n", c.name, c.help)
		}
		return nil
	}
	for _, c := range commands() {
		if c.name == name {
			return c.run(env, args[1:])
		}
	}
	return cli.UsageError("the first argument must be a command; see `" + program + " --help`")
}

func (c command) run(env *cli.Env, args []string) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := c.declare(flags)
	usage := strings.TrimSpace(program + " " + c.name + " " + c.argument)
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		_, err = fmt.Fprintf(env.Out, "Usage: %s [flags]\n\n%s\n\nFlags:\n%s", usage, c.help, flags.FlagUsages())
		return err
	case err != nil:
		return cli.UsageError(fmt.Sprintf("%s; see `%s %s --help`", err, program, c.name))
	case flags.NArg() != len(strings.Fields(c.argument)):
		return cli.UsageError("the usage is `" + usage + " [flags]`")
	}
	return act(env)
}

// choice declares a flag that takes one of a few words. Left out, it is empty, which means the first.
func choice(flags *pflag.FlagSet, name, help string, words ...string) *string {
	chosen, list := new(string), strings.Join(words, ", ")
	flags.Func(name, fmt.Sprintf("%s, one `WORD` of %s; the default is %s.", help, list, words[0]), func(word string) error {
		*chosen = word
		if !slices.Contains(words, word) {
			return errors.New("it takes one of " + list)
		}
		return nil
	})
	return chosen
}

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/tool"
)

type toolsCommand struct {
	dataFlag
	cli.Listing
}

func (c *toolsCommand) Run(env *cli.Env) error {
	tools, err := operator.Tools.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	return cli.List(env, c.Listing, tools, "TOOL\tARGUMENTS\tDOES", func(l tool.Listing) []string {
		input := l.Input()
		arguments := slices.Clone(input.Required)
		for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
			if !slices.Contains(input.Required, name) {
				arguments = append(arguments, "["+name+"]")
			}
		}
		summary, _, _ := strings.Cut(l.Description(), ". ")
		return []string{l.Name, strings.Join(arguments, " "), fmt.Sprintf("%.140s", strings.TrimSuffix(summary, "."))}
	})
}

type callCommand struct {
	dataFlag
	Tool      string   `arg:"" help:"A name from 'comstar tools'."`
	Arguments []string `arg:"" optional:"" help:"Arguments, as name=value."`
}

func (c *callCommand) Run(env *cli.Env) error {
	return sendCall(env, operator.Call, c.Data, c.Tool, c.Arguments)
}

func sendCall(env *cli.Env, command operator.Command[admin.ToolCall, json.RawMessage], data, name string, arguments []string) error {
	call := admin.ToolCall{Tool: name, Arguments: map[string]string{}}
	for i, argument := range arguments {
		name, value, ok := strings.Cut(argument, "=")
		if _, twice := call.Arguments[name]; !ok || name == "" || twice {
			return cli.UsageError(fmt.Sprintf("argument %d must be name=value, with each name given once", i+1))
		}
		call.Arguments[name] = value
	}
	result, err := command.Send(env.Ctx, data, call)
	if err != nil {
		return err
	}
	return printResult(env, result)
}

// printResult prints the object of one of comstar's own answers, and the whole of any other.
func printResult(env *cli.Env, whole json.RawMessage) error {
	shown, result := whole, tool.Result(whole).Parts()
	if result.Structured != nil {
		shown = result.Structured
		for _, note := range result.Content[min(1, len(result.Content)):] {
			if note.Text != "" {
				env.Hintf("%s", cli.Printable(note.Text))
			}
		}
	} else if len(result.Content) == 1 && strings.HasPrefix(result.Content[0].Text, "{") && json.Valid([]byte(result.Content[0].Text)) {
		shown = json.RawMessage(result.Content[0].Text)
	}
	if err := cli.PrintJSON(env.Out, shown); err != nil {
		return err
	}
	if fault := result.Fault(); fault != nil {
		return errors.New(cli.Printable(fault.Error()))
	}
	return nil
}

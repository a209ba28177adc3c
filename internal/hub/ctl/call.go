package ctl

import (
	"encoding/json"
	"fmt"
	"strings"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// Call sends operator.Call or operator.RunSkill, with arguments written name=value, and prints the result.
func (h Hub) Call(command operator.Command[admin.ToolCall, json.RawMessage], name string, arguments []string) error {
	call := admin.ToolCall{Tool: name, Arguments: map[string]string{}}
	for i, argument := range arguments {
		name, value, ok := strings.Cut(argument, "=")
		if _, twice := call.Arguments[name]; !ok || name == "" || twice {
			return cli.UsageError(fmt.Sprintf("argument %d must be name=value, with each name given once", i+1))
		}
		call.Arguments[name] = value
	}
	if file, ok := strings.CutPrefix(call.Arguments["image"], "@"); ok && name == terminal.Show.Name {
		picture, err := h.readPicture(file)
		if err != nil {
			return err
		}
		call.Arguments["image"] = picture
	}
	result, err := command.Send(h.Ctx, h.Data, call)
	if err != nil {
		return err
	}
	return h.printResult(result)
}

// printResult prints the object of one of comstar's own answers, and the whole of any other.
func (h Hub) printResult(whole json.RawMessage) error {
	shown, result := whole, tool.Result(whole).Parts()
	if result.Structured != nil {
		shown = result.Structured
		for _, note := range result.Content[min(1, len(result.Content)):] {
			if note.Text != "" {
				h.Hintf("%s", cli.Printable(note.Text))
			}
		}
	} else if len(result.Content) == 1 && strings.HasPrefix(result.Content[0].Text, "{") && json.Valid([]byte(result.Content[0].Text)) {
		shown = json.RawMessage(result.Content[0].Text)
	}
	if err := cli.PrintJSON(h.Out, shown); err != nil {
		return err
	}
	if fault := result.Fault(); fault != nil {
		return printable(fault)
	}
	return nil
}

package ctl

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"comstar/internal/hub/secrets"
	"comstar/internal/platform/cli"
)

var errNoAnswer = errors.New("nothing came on standard input")

// An asker takes secrets from a person without showing them, or else from standard input, a line each.
type asker struct {
	*cli.Env
	lines *bufio.Reader
}

func newAsker(env *cli.Env) asker {
	return asker{env, bufio.NewReader(io.LimitReader(env.In, 64*secrets.MaxLength))}
}

func (a asker) ask(what string) (string, error) {
	read := func() ([]byte, error) { return a.lines.ReadBytes('\n') }
	if in, ok := a.In.(*os.File); ok {
		fd := int(in.Fd()) // taken here, since the read may outlive the file
		if state, err := term.GetState(fd); err == nil {
			defer func() { _ = term.Restore(fd, state) }() // an interrupt would leave the echo off
			read = func() ([]byte, error) { return term.ReadPassword(fd) }
			a.Hintf("Type %s, which is not shown, and press Enter:", what)
		}
	}
	var line []byte
	ended := make(chan error, 1)
	go func() { // a read from a terminal cannot be interrupted; it ends with the program
		var err error
		line, err = read()
		ended <- err
	}()
	select {
	case err := <-ended:
		if err != nil && len(line) == 0 {
			return "", errNoAnswer
		}
		return strings.TrimRight(strings.TrimPrefix(string(line), "\uFEFF"), "\r\n"), nil
	case <-a.Ctx.Done():
		return "", a.Ctx.Err()
	}
}

// secret asks for the value of a variable, which may not be empty.
func (a asker) secret(name, what string) (string, error) {
	value, err := a.ask(what)
	value = strings.TrimSpace(value)
	if errors.Is(err, errNoAnswer) || err == nil && value == "" {
		return "", errors.New("no secret was given; type " + what + " when asked, or give it on standard input")
	} else if err != nil {
		return "", err
	}
	return value, secrets.Check(name, value)
}
